/**
 * A session in its folder of `--state-dir`. It is a stored format:
 *
 *   head-<lease>-<bytes>    JSON: the session, its state's manifest, and the names of that state's chunks. The one
 *                           with the highest number counts. `bytes` is what it and its chunks count for on disk.
 *   chunk-<lease>-<index>   One piece, as in a saved state. It never changes, so a step writes only its new ones.
 *   lease-<number>          See `lease.ts`.
 */

import { readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { concat } from "../../files/bytes.ts";
import type { Chunk } from "../../states/chunks.ts";
import { packPiece, unpackPiece } from "../../states/container.ts";
import { Counted } from "../../states/counted.ts";
import { assemble, describe, readManifest } from "../../states/manifest.ts";
import { type Home, StateHandle } from "../../states/state.ts";
import { type Lease, lastLease } from "./lease.ts";
import { contentsOf, type Session } from "./session.ts";

const VERSION = 1;
/** A file takes about this much of a disk, however small it is. */
const BLOCK_BYTES = 4096;
const PRIVATE = { mode: 0o600 };

const strings = z.array(z.string());
const versions = z.array(z.tuple([z.string(), z.string()]));
const head = z.object({
  ledger: z.object({
    folders: z.array(z.tuple([z.string(), versions])),
    made: versions,
    unsaved: strings,
    secrets: strings,
    literal: strings,
  }),
  shell: z
    .object({
      cwd: z.string(),
      status: z.number(),
      variables: z.array(z.tuple([z.string(), z.string().nullable()])),
      exported: strings,
    })
    .optional(),
  skills: strings,
  activatedMs: z.number(),
  state: z.object({ manifest: z.unknown(), chunks: z.array(z.string().regex(/^chunk-\d+-\d+$/)) }).optional(),
});

/** What a process knows of the files of a session that it has in memory. */
export interface OnDisk {
  /** The name of the head that it came from, or was written to. */
  head: string;
  chunks: Map<Chunk, string>;
}

/** The head that counts, among the names in a session's folder. */
export function headIn(names: readonly string[]): { name: string; bytes: number } | undefined {
  const heads = names.flatMap((name) => {
    const [, lease, bytes] = /^head-(\d+)-(\d+)$/.exec(name) ?? [];
    return lease ? { name, lease: Number(lease), bytes: Number(bytes) } : [];
  });
  return heads.sort((a, b) => a.lease - b.lease).at(-1);
}

/** It reads only the chunks that are not `known`, which the caller still holds. Throws an `Error` that says what is wrong. */
export async function readSession(
  folder: string,
  name: string,
  known: OnDisk | undefined,
  { home, caller }: { home: Home; caller: string },
): Promise<[Session, OnDisk]> {
  const { state, ledger, ...rest } = parseHead(await readFile(join(folder, name), "utf8"));
  // A state that has been rebuilt since has freed some.
  const live = [...(known?.chunks ?? [])].filter(([chunk]) => chunk.held ?? chunk.spilled);
  const held = new Map(live.map(([chunk, file]) => [file, chunk]));
  const chunks = new Map<Chunk, string>();
  const holder = new Counted().retain();
  try {
    for (const file of state?.chunks ?? []) {
      const read = async (): Promise<Uint8Array> => unpackPiece(await readFile(join(folder, file)), home);
      chunks.set(held.get(file) ?? home.store.add(await read(), caller, holder), file);
    }
    const contents = state && assemble(readManifest(state.manifest), [...chunks.keys()], home.store.limits, holder);
    const session: Session = {
      ...rest,
      state: contents && new StateHandle(contents, home),
      ledger: {
        folders: new Map(ledger.folders.map(([path, shown]) => [path, new Map(shown)])),
        made: new Map(ledger.made),
        unsaved: new Set(ledger.unsaved),
        secrets: new Set(ledger.secrets),
        literal: new Set(ledger.literal),
      },
    };
    return [session, { head: name, chunks }];
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "ENOENT" ? new Error("it is damaged: a file is missing") : error;
  } finally {
    holder.release();
  }
}

function parseHead(text: string): z.output<typeof head> {
  let json: { version?: unknown } | undefined;
  try {
    json = JSON.parse(text);
  } catch {
    // It is refused below.
  }
  if (typeof json?.version === "number" && json.version !== VERSION) {
    throw new Error(`it has version ${json.version} of the format, which needs a newer skillcell`);
  }
  const { data } = head.safeParse(json);
  if (data) return data;
  throw new Error("it is damaged");
}

/** A process that has stalled for the length of a lease may find that another has gone on without it. */
export class LeaseLost extends Error {}

/** Makes a session the one that counts, in one step. `makeRoom` is told what it will take, and may throw. */
export async function writeSession(
  lease: Lease,
  { state, ledger, ...rest }: Session,
  known: OnDisk | undefined,
  { home, makeRoom }: { home: Home; makeRoom(bytes: number): Promise<void> },
): Promise<OnDisk> {
  const { folder, number } = lease;
  const { manifest, chunks: all = [] } = state ? describe(contentsOf(state)) : {};
  const chunks = new Map(all.map((chunk, index) => [chunk, known?.chunks.get(chunk) ?? `chunk-${number}-${index}`]));
  const json = JSON.stringify(
    { version: VERSION, ...rest, ledger, state: state && { manifest, chunks: [...chunks.values()] } },
    (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value),
  );
  const bytes = all.reduce((sum, { size }) => sum + size + BLOCK_BYTES, Buffer.byteLength(json) + 2 * BLOCK_BYTES);
  await makeRoom(bytes);

  const [draft, name] = [`draft-${number}`, `head-${number}-${bytes}`];
  const added = [...chunks].filter(([chunk]) => !known?.chunks.has(chunk));
  const remove = (names: string[]) => Promise.allSettled(names.map((file) => rm(join(folder, file))));
  try {
    for (const [chunk, file] of added) {
      await writeFile(join(folder, file), concat(await packPiece(chunk.bytes, home.gzip)), PRIVATE);
    }
    await writeFile(join(folder, draft), json, PRIVATE);
    await rename(join(folder, draft), join(folder, name));
  } catch (error) {
    await remove([draft, ...added.map(([, file]) => file)]);
    throw error;
  }
  // Whoever takes the lease after this look will find the new head.
  const names = await readdir(folder);
  if (lastLease(names) !== number) throw new LeaseLost();
  const needed = new Set([name, `lease-${number}`, ...chunks.values()]);
  await remove(names.filter((file) => !needed.has(file)));
  return { head: name, chunks };
}
