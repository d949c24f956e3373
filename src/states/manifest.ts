/** A state as plain JSON and a list of chunks, which the JSON names by index. It is a stored format. */

import * as z from "zod/mini";
import type { Paused } from "../contract/cell.ts";
import type { Limits } from "../contract/limits.ts";
import { newWorkspaceId } from "../files/kept.ts";
import { isText } from "../files/paths.ts";
import { Chunk } from "./chunks.ts";
import type { Counted } from "./counted.ts";
import { type Edit, type Edits, type Entry, Files, NO_BYTES } from "./files.ts";
import { Step, stepsOf } from "./history.ts";
import { checkJsonSize } from "./json.ts";
import { BLOCK_BYTES, OutsideFile } from "./outside.ts";
import { Contents, type Memory } from "./state.ts";

const MAX_DESCRIPTORS = 1024;
/** Of edits before one cell. It has three at most, and a rebuild copies the list of files for each. */
const MAX_BATCHES = 8;

const count = z.int().check(z.gte(0));
const text = z.string().check(z.maxLength(4095), z.refine(isText));
const longText = z.string().check(z.maxLength(65_536));
/** Any that a cell can make, which is more than a request may name: `C:\a` is one. */
const path = z.string().check(
  z.maxLength(4096),
  z.refine((value) => isText(value) && !/^$|^\/|\/\/|(^|\/)\.\.?(\/|$)/.test(value)),
);
const nanoseconds = z.string().check(z.regex(/^\d{1,40}$/));
const [mode, mtimeMs] = [count.check(z.lte(0o7777)), z.number().check(z.gte(-1e40), z.lte(1e40))];

/** It stops at the first bad item. `z.array` keeps an issue for each, and millions of those would fill the heap. */
function list<T extends z.ZodMiniType>(item: T, most = Number.POSITIVE_INFINITY): z.ZodMiniType<z.output<T>[]> {
  return z.pipe(
    z.custom<unknown[]>((items) => Array.isArray(items) && items.length <= most),
    z.transform((items, { issues }) => {
      const parsed: z.output<T>[] = [];
      for (const input of items) {
        const { data, error } = item.safeParse(input);
        if (error) issues.push({ code: "custom", input, path: [parsed.length, ...(error.issues[0]?.path ?? [])] });
        if (error) break;
        parsed.push(data);
      }
      return parsed;
    }),
  );
}

const entry = z.union([
  z.strictObject({ link: text.check(z.minLength(1)) }),
  z.strictObject({
    mode,
    mtimeMs,
    inode: z.optional(count),
    unlisted: z.optional(z.boolean()),
    /** A file has one of these two. */
    chunk: z.optional(count),
    outside: z.optional(count),
  }),
]);
const edit = z.tuple([path, z.nullable(entry)]);
const edits = z.object({ files: list(edit), tmpFiles: list(edit) });

const manifest = z.object({
  files: edits,
  withheld: list(text, 10_000),
  outside: list(z.object({ path, size: count, version: text, blocks: list(z.tuple([count, count])) })),
  history: list(
    z.object({ record: count, stdin: z.optional(count), edits: list(edits, MAX_BATCHES), readBytes: count }),
  ),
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
  lastListed: z.optional(text),
  locks: list(lock, 1000),
  descriptors: list(z.tuple([count, z.boolean()]), MAX_DESCRIPTORS),
});
const nameless = { inode: count, mode, modified: z.string().check(z.regex(/^-?\d{1,40}$/)) };
const node = z.union([
  z.strictObject({ stream: count }),
  z.strictObject({ path: longText }),
  z.strictObject({ pipe: count, ...nameless }),
  z.strictObject({ unnamed: count, ...nameless }),
]);
const memory = z.object({
  paused: z.object({
    base: z.object({ modules: list(text, 100), fingerprint: text }),
    process: z.object({
      nodes: list(node, 2 * MAX_DESCRIPTORS),
      hardLinks: list(list(longText)),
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
    return [path, { mode, mtimeMs, inode, unlisted, ...content }];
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
export function assemble(given: Manifest, chunks: Chunk[], limits: Limits, holder: Counted): Contents {
  const at = <T>(items: T[], index: number): T => {
    if (index < items.length) return items[index] as T;
    throw new Error("its manifest names a part that it lacks");
  };
  // The sizes of these count against the limits only as pieces, and each mention could cost a copy.
  const taken = new Set<number>();
  const take = (index: number): Chunk => {
    if (taken.has(index)) throw new Error("its manifest names a part twice");
    taken.add(index);
    return at(chunks, index);
  };
  const outside = given.outside.map(({ path, size, version, blocks }) => {
    const file = holder.hold(new OutsideFile(path, size, version));
    for (const [index, chunk] of blocks) {
      const isWhole = at(chunks, chunk).size === Math.min(BLOCK_BYTES, size - index * BLOCK_BYTES);
      if (!isWhole || file.blocks.has(index)) throw new Error(`a part of ${JSON.stringify(path)} is out of place`);
      file.keep(index, take(chunk));
    }
    return file;
  });
  const entryOf = (path: string, found: z.infer<typeof entry>): Entry => {
    const isFile = !("link" in found) && (found.chunk ?? found.outside) !== undefined;
    if (path.endsWith("/") === (isFile || "link" in found)) throw new Error(`${JSON.stringify(path)} is of two kinds`);
    if ("link" in found) return found;
    const { chunk, outside: index, unlisted, ...attributes } = found;
    if (!isFile) return { ...attributes, unlisted, data: NO_BYTES };
    if (chunk !== undefined) return { ...attributes, lazy: at(chunks, chunk) };
    const lazy = at(outside, index as number);
    if (lazy.path !== path) throw new Error(`${JSON.stringify(path)} is out of place`);
    return { ...attributes, lazy };
  };
  const editOf = ([path, found]: z.infer<typeof edit>): Edit => [path, found ? entryOf(path, found) : undefined];
  const editsOf = ({ files, tmpFiles }: Manifest["files"]): Edits => ({
    files: files.map(editOf),
    tmpFiles: tmpFiles.map(editOf),
  });

  let history: Step | undefined;
  for (const { record, stdin, edits, readBytes } of given.history) {
    const input = stdin === undefined ? undefined : at(chunks, stdin);
    history = holder.hold(new Step(history, take(record), input, edits.map(editsOf), readBytes));
  }
  if (history && history.bytes > limits.historyBytes) history = undefined;
  const files = holder.hold(new Files().with(editsOf(given.files)));
  const cached = memory.safeParse(given.memory).data;
  const known: Memory | undefined = cached && {
    ...cached,
    paused: { ...cached.paused, process: { ...cached.paused.process, contents: [] } } satisfies Paused,
    parts: cached.parts.map(take),
    buffers: cached.buffers.map(take),
  };
  // Each starts with JSON, which a worker parses.
  for (const part of known?.parts ?? []) checkJsonSize(part.bytes);
  return holder.hold(
    new Contents({ lineage: newWorkspaceId(), memory: known, files, withheld: given.withheld, history }),
  );
}
