/** A state as plain JSON and a list of chunks, which the JSON names by index. It is a stored format. */

import * as z from "zod/mini";
import type { Paused } from "../contract/cell.ts";
import { newWorkspaceId } from "../files/kept.ts";
import { insidePath, isText } from "../files/paths.ts";
import { clampTime } from "../files/times.ts";
import { Chunk } from "./chunks.ts";
import type { Counted } from "./counted.ts";
import { type Edit, type Edits, type Entry, Files, NO_BYTES } from "./files.ts";
import { Step, stepsOf } from "./history.ts";
import { BLOCK_BYTES, OutsideFile } from "./outside.ts";
import { Contents, type Memory } from "./state.ts";

const MAX_DESCRIPTORS = 1024;

const count = z.int().check(z.gte(0));
const text = z.string().check(z.maxLength(4095), z.refine(isText));
const path = text.check(z.refine((value) => value !== "" && insidePath(value) === value));
const list = <T extends z.ZodMiniType>(item: T, most: number): z.ZodMiniArray<T> =>
  z.array(item).check(z.maxLength(most));
const nanoseconds = z.string().check(z.regex(/^\d{1,19}$/));

const entry = z.union([
  z.strictObject({ link: text.check(z.minLength(1)) }),
  z.strictObject({
    mode: count.check(z.lte(0o777)),
    mtimeMs: z.number().check(z.refine((time) => Math.abs(clampTime(time) - time) < 1)),
    inode: z.optional(count),
    unlisted: z.optional(z.boolean()),
    /** A file has one of these two. */
    chunk: z.optional(count),
    outside: z.optional(count),
  }),
]);
const edit = z.tuple([path, z.nullable(entry)]);
const edits = z.object({ files: z.array(edit), tmpFiles: z.array(edit) });

const manifest = z.object({
  files: edits,
  withheld: list(text, 10_000),
  outside: z.array(z.object({ path, size: count, version: text, blocks: z.array(z.tuple([count, count])) })),
  history: z.array(z.object({ record: count, stdin: z.optional(count), edits: z.array(edits), readBytes: count })),
  /** It is a cache, so another version may write it in another way. */
  memory: z.optional(z.unknown()),
});
export type Manifest = z.infer<typeof manifest>;

const lock = z.object({
  family: z.enum(["record", "flock"]),
  exclusive: z.boolean(),
  start: z.number(),
  end: z.number(),
});
const description = z.object({
  node: count,
  flags: z.int32(),
  position: count,
  locks: list(lock, 1000),
  descriptors: list(z.tuple([count, z.boolean()]), MAX_DESCRIPTORS),
});
const node = z.union([
  z.strictObject({ stream: count }),
  z.strictObject({ path: z.string().check(z.maxLength(65_536)) }),
  z.strictObject({ pipe: count }),
  z.strictObject({ unnamed: count }),
]);
const memory = z.object({
  paused: z.object({
    base: z.object({ modules: list(text, 100), fingerprint: text }),
    process: z.object({
      nodes: list(node, 2 * MAX_DESCRIPTORS),
      hardLinks: z.array(z.array(text)),
      descriptions: list(description, MAX_DESCRIPTORS),
      mappings: list(
        z.object({ node: count, offset: count, pointer: z.int(), length: count, writable: z.boolean() }),
        256,
      ),
      cwd: count,
      umask: count,
      alarm: z.optional(nanoseconds),
    }),
    times: z.object({ wall: nanoseconds, monotonic: nanoseconds, cpu: nanoseconds }),
    draws: count.check(z.lte(2 ** 48)),
    inodes: count.check(z.lte(2 ** 48)),
  }),
  parts: list(count, 64),
  buffers: list(count, 2 * MAX_DESCRIPTORS),
  wheels: list(text, 10_000),
  baseWheels: list(text, 10_000),
});

export function describe(contents: Contents): { manifest: Manifest; chunks: Chunk[] } {
  const indexing = <T>(known: Map<T, number>) => {
    return (item: T): number => known.get(item) ?? known.set(item, known.size).size - 1;
  };
  const [chunks, outside] = [new Map<Chunk, number>(), new Map<OutsideFile, number>()];
  const [chunkAt, outsideAt] = [indexing(chunks), indexing(outside)];
  const describeEdit = ([path, entry]: Edit): z.infer<typeof edit> => {
    if (!entry || "link" in entry) return [path, entry ? { link: entry.link } : null];
    const { mode, mtimeMs, inode, unlisted } = entry;
    const lazy = "lazy" in entry ? entry.lazy : undefined;
    const content = lazy instanceof Chunk ? { chunk: chunkAt(lazy) } : lazy && { outside: outsideAt(lazy) };
    return [
      path,
      {
        mode,
        mtimeMs: Math.abs(clampTime(mtimeMs) - mtimeMs) < 1 ? mtimeMs : clampTime(mtimeMs),
        inode,
        unlisted,
        ...content,
      },
    ];
  };
  const describeEdits = (all: Record<keyof Edits, Iterable<Edit>>): Manifest["files"] => ({
    files: Array.from(all.files, describeEdit),
    tmpFiles: Array.from(all.tmpFiles, describeEdit),
  });
  const { memory } = contents;
  const manifest: Manifest = {
    files: describeEdits(contents.files),
    withheld: [...contents.withheld],
    history: stepsOf(contents.history).map(({ record, stdin, edits, readBytes }) => ({
      record: chunkAt(record),
      stdin: stdin && chunkAt(stdin),
      edits: edits.map(describeEdits),
      readBytes,
    })),
    outside: Array.from(outside.keys(), ({ path, size, version, blocks }) => ({
      ...{ path, size, version },
      blocks: Array.from(blocks, ([index, block]) => [index, chunkAt(block)]),
    })),
    memory: memory && { ...memory, parts: memory.parts.map(chunkAt), buffers: memory.buffers.map(chunkAt) },
  };
  return { manifest, chunks: [...chunks.keys()] };
}

/** Checks the form of what may be hostile, or throws an `Error` that says what is wrong. */
export function readManifest(json: unknown): Manifest {
  const { data, error } = manifest.safeParse(json);
  if (data) return data;
  throw new Error(`its manifest is not valid at ${error.issues[0]?.path.join(".").slice(0, 100) || "the top"}`);
}

/** `holder` keeps what is made on the way, should this throw. */
export function assemble(given: Manifest, chunks: Chunk[], holder: Counted): Contents {
  const at = <T>(items: T[], index: number): T => {
    if (index < items.length) return items[index] as T;
    throw new Error("its manifest names a part that it lacks");
  };
  const outside = given.outside.map(({ path, size, version, blocks }) => {
    const file = holder.hold(new OutsideFile(path, size, version));
    for (const [index, chunk] of blocks) {
      const isWhole = at(chunks, chunk).size === Math.min(BLOCK_BYTES, size - index * BLOCK_BYTES);
      if (!isWhole || file.blocks.has(index)) throw new Error(`a part of ${JSON.stringify(path)} is out of place`);
      file.keep(index, at(chunks, chunk));
    }
    return file;
  });
  const entryOf = (path: string, found: z.infer<typeof entry>): Entry => {
    const isFile = !("link" in found) && (found.chunk ?? found.outside) !== undefined;
    if (path.endsWith("/") === (isFile || "link" in found)) throw new Error(`${JSON.stringify(path)} is of two kinds`);
    if ("link" in found) return found;
    const { chunk, outside: index, unlisted, ...attributes } = found;
    if (!isFile) return { ...attributes, unlisted, data: NO_BYTES };
    return { ...attributes, lazy: chunk === undefined ? at(outside, index as number) : at(chunks, chunk) };
  };
  const editOf = ([path, found]: z.infer<typeof edit>): Edit => [path, found ? entryOf(path, found) : undefined];
  const editsOf = ({ files, tmpFiles }: Manifest["files"]): Edits => ({
    files: files.map(editOf),
    tmpFiles: tmpFiles.map(editOf),
  });

  let history: Step | undefined;
  for (const { record, stdin, edits, readBytes } of given.history) {
    const input = stdin === undefined ? undefined : at(chunks, stdin);
    history = holder.hold(new Step(history, at(chunks, record), input, edits.map(editsOf), readBytes));
  }
  const files = holder.hold(new Files().with(editsOf(given.files)));
  const cached = memory.safeParse(given.memory).data;
  const known: Memory | undefined = cached && {
    ...cached,
    paused: { ...cached.paused, process: { ...cached.paused.process, contents: [] } } satisfies Paused,
    parts: cached.parts.map((index) => at(chunks, index)),
    buffers: cached.buffers.map((index) => at(chunks, index)),
  };
  if (known && new Set(known.parts).size < known.parts.length) throw new Error("it has a part of its memory twice");
  return holder.hold(
    new Contents({ lineage: newWorkspaceId(), memory: known, files, withheld: given.withheld, history }),
  );
}
