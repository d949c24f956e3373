/**
 * A state as bytes: the line `skillcell state 1`, and then pieces, each of which is its size, the length of its gzip
 * and that gzip. The numbers have 32 bits, least byte first. The first piece is the manifest, and the rest its chunks.
 */

import type { Limits } from "../contract/limits.ts";
import { concat } from "../files/bytes.ts";
import { type Chunk, NoRoom } from "./chunks.ts";
import type { Counted } from "./counted.ts";
import { readJson } from "./json.ts";
import { assemble, describe, readManifest } from "./manifest.ts";
import type { Contents, Gzip, Home } from "./state.ts";

const VERSION = 1;
const MAX_MANIFEST_BYTES = 64 * 1024 * 1024;
const SAMPLE_BYTES = 16 * 1024;
const SAMPLES = 16;
const TOO_LARGE = "it holds more than this runner's limits let a state have";
const encoder = new TextEncoder();

const maxChunkBytes = ({ memoryBytes, inputBytes, fileBytes, historyBytes }: Limits): number =>
  Math.max(1.1 * memoryBytes, inputBytes, fileBytes, historyBytes);

export async function pack(contents: Contents, gzip: Gzip): Promise<Uint8Array> {
  const { manifest, chunks } = describe(contents);
  const json = encoder.encode(JSON.stringify(manifest));
  if (json.length > MAX_MANIFEST_BYTES) throw new Error("The state has too many cells and files to be saved.");
  const parts: Uint8Array[] = [encoder.encode(`skillcell state ${VERSION}\n`)];
  for (const piece of [{ bytes: json }, ...chunks]) parts.push(...(await packPiece(piece.bytes, gzip)));
  return concat(parts);
}

/** The parts of one piece, in order. */
export async function packPiece(bytes: Uint8Array, gzip: Gzip): Promise<Uint8Array[]> {
  const packed = await gzip.compress(bytes, await isDense(bytes, gzip));
  const head = new DataView(new ArrayBuffer(8));
  head.setUint32(0, bytes.length, true);
  head.setUint32(4, packed.length, true);
  return [new Uint8Array(head.buffer), packed];
}

/** For a piece that is kept by itself. */
export async function unpackPiece(bytes: Uint8Array, { store, gzip }: Home): Promise<Uint8Array> {
  if (bytes.length <= 8) throw new Error("it is cut short");
  const size = new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  if (size > maxChunkBytes(store.limits)) throw new Error(TOO_LARGE);
  return open({ size, packed: bytes.subarray(8) }, gzip);
}

async function open({ size, packed }: Piece, gzip: Gzip): Promise<Uint8Array> {
  const content = await gzip.decompress(packed, size).catch(() => undefined);
  if (content?.length !== size) throw new Error("it is damaged");
  return content;
}

/** Whether large bytes, such as a table of measurements, would shrink too little to pay for the time. */
async function isDense(bytes: Uint8Array, gzip: Gzip): Promise<boolean> {
  const step = Math.floor(bytes.length / SAMPLES);
  if (step < 4 * SAMPLE_BYTES) return false;
  const sample = concat(
    Array.from({ length: SAMPLES }, (_, at) => bytes.subarray(at * step, at * step + SAMPLE_BYTES)),
  );
  return (await gzip.compress(sample, false)).length > 0.7 * sample.length;
}

interface Piece {
  size: number;
  packed: Uint8Array;
}

/** Finds the pieces, and refuses what would be too large before any of it is unpacked. */
function piecesOf(bytes: Uint8Array, limits: Limits): Piece[] {
  const [line, version] = /^skillcell state (\d{1,9})\n/.exec(new TextDecoder().decode(bytes.subarray(0, 32))) ?? [];
  if (!line) throw new Error("it does not start as one that save() gave");
  if (Number(version) !== VERSION) throw new Error(`it has version ${version} of the format. Upgrade skillcell`);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const pieces: Piece[] = [];
  // The parts of a memory can hold it twice over.
  let room = 2 * limits.memoryBytes + limits.inputBytes + limits.fileBytes + limits.historyBytes;
  for (let at = line.length; at < bytes.length || pieces.length === 0; ) {
    const end = at + 8 + (at + 8 <= bytes.length ? view.getUint32(at + 4, true) : 0);
    if (end > bytes.length || end === at + 8) throw new Error("it is cut short");
    const size = view.getUint32(at, true);
    room -= size;
    const most = pieces.length === 0 ? MAX_MANIFEST_BYTES : maxChunkBytes(limits);
    if (room < 0 || size > most) throw new Error(TOO_LARGE);
    pieces.push({ size, packed: bytes.subarray(at + 8, end) });
    at = end;
  }
  return pieces;
}

/** The bytes may be hostile. `holder` keeps the result, and what is made on the way. */
export async function unpack(
  bytes: Uint8Array,
  { store, gzip }: Home,
  { caller = "", signal }: { caller?: string; signal?: AbortSignal },
  holder: Counted,
): Promise<Contents> {
  try {
    const [first, ...pieces] = piecesOf(bytes, store.limits);
    const manifest = readManifest(readJson(await open(first as Piece, gzip)));
    const chunks: Chunk[] = [];
    for (const piece of pieces) {
      signal?.throwIfAborted();
      chunks.push(store.add(await open(piece, gzip), caller, holder));
    }
    const contents = assemble(manifest, chunks, store.limits, holder);
    if (contents.files.bytes > store.limits.inputBytes) throw new Error("its files are more than limits.inputBytes");
    return contents;
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof NoRoom) throw cause;
    throw new Error(`The state cannot be loaded: ${(cause as Error).message.replace(/\.$/, "")}.`, { cause });
  }
}
