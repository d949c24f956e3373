import { hash, randomUUID } from "node:crypto";
import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { Store } from "../../sandbox/engine/store.ts";

const MAX_BYTES = 1024 * 1024 * 1024;
/** A file takes at least this much of a disk. */
const BLOCK_BYTES = 4096;

/**
 * A folder of files that any number of processes share, the least recently used of which are removed.
 *
 * Each is named by the hash of its key, starts with a checksum of that name and its content, and appears by one rename.
 * One that is damaged, or that cannot be read or written, is as one that is not there.
 */
export class DiskStore implements Store {
  readonly #folder: string;
  readonly #version: string;
  readonly #maxBytes: number;
  /** How much may be added before the folder is measured again. */
  #room = 0;

  /** What was stored under another `version` is never found. */
  constructor(folder: string, version: string, maxBytes = MAX_BYTES) {
    this.#folder = folder;
    this.#version = version;
    this.#maxBytes = maxBytes;
  }

  get(key: string): Uint8Array | undefined {
    const name = this.#nameOf(key);
    const path = join(this.#folder, name);
    let content: Uint8Array | undefined;
    try {
      const file = readFileSync(path);
      const rest = new Uint8Array(file.buffer, file.byteOffset + 4, file.length - 4);
      if (file.readUInt32LE() === checksum(name, rest)) content = rest;
      utimesSync(path, new Date(), new Date());
    } catch {}
    return content;
  }

  put(key: string, content: Uint8Array): void {
    if (content.length > this.#maxBytes / 2) return;
    const name = this.#nameOf(key);
    const partial = join(this.#folder, `${name}.${randomUUID()}`);
    try {
      this.#room -= content.length + BLOCK_BYTES;
      if (this.#room < 0) this.#makeRoom(content.length);
      const fd = openSync(partial, "wx", 0o600);
      try {
        writeFileSync(fd, new Uint8Array(Uint32Array.of(checksum(name, content)).buffer));
        writeFileSync(fd, content);
      } finally {
        closeSync(fd);
      }
      renameSync(partial, join(this.#folder, name));
    } catch {
      this.#room = 0;
      remove(partial);
    }
  }

  #nameOf(key: string): string {
    return hash("sha256", `${this.#version} ${key}`);
  }

  #makeRoom(needed: number): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const files = readdirSync(this.#folder).flatMap((name) => {
      const path = join(this.#folder, name);
      const stats = /^[\da-f]{64}/.test(name) && statSync(path, { throwIfNoEntry: false });
      return stats ? [{ path, size: stats.size + BLOCK_BYTES, used: stats.mtimeMs }] : [];
    });
    this.#room = this.#maxBytes / 64;
    let total = needed + this.#room;
    for (const { path, size } of files.sort((a, b) => b.used - a.used)) {
      total += size;
      if (total > this.#maxBytes) remove(path);
    }
  }
}

function checksum(name: string, content: Uint8Array): number {
  return content.length === 0 ? crc32(name) : crc32(content, crc32(name));
}

function remove(path: string): void {
  try {
    rmSync(path, { force: true });
  } catch {}
}
