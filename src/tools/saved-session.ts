/**
 * A session as bytes, which is a stored format: the line `skillcell session 1`, and then three pieces, each after its
 * length in 32 bits, least byte first. They are the gzip of a JSON manifest, the gzip of the files' contents one after
 * another, and the saved state of `run_python`, which is empty if there is none.
 */

import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import * as z from "zod";
import type { Limits } from "../contract/limits.ts";
import type { SaveOptions, State } from "../contract/types.ts";
import { concat, sameBytes } from "../files/bytes.ts";
import { type KeptFiles, keptIn } from "../files/kept.ts";
import { isText, resolvePath, TMP, WORK } from "../files/paths.ts";
import { ObservedTime } from "../files/times.ts";
import type { FileTree } from "../files/tree.ts";
import type { Workspace, WorkspaceFile } from "../files/workspace.ts";
import { MAX_TEXT, type ShellState } from "./shell/state.ts";
import type { FileView } from "./view.ts";

const VERSION = 1;
const MAX_MANIFEST_BYTES = 64 * 1024 * 1024;
const MAX_SKILLS = 10_000;

const count = z.int().min(0);
const variable = z.string().regex(/^[^=\0]+$/);

const file = z.union([
  z.strictObject({ link: z.string() }),
  z.strictObject({
    mode: count,
    mtimeMs: count,
    /** Whether the time was read from a clock, and not chosen. */
    observed: z.boolean(),
    /** How many bytes of the contents are this file's. Absent if the state has the same bytes at the same path. */
    size: count.optional(),
  }),
]);

const manifest = z.object({
  /** By absolute path. A folder's ends in `/`. */
  files: z.array(z.tuple([z.string(), file])),
  /** How far `sleep` has put the clock forward. */
  clockLeadMs: count,
  shell: z.object({
    cwd: z.string().refine((path) => isText(path) && path.length < 4096 && resolvePath(path, "/") === path),
    status: z.int(),
    variables: z
      .array(z.tuple([variable, z.string().nullable()]))
      .refine((all) => all.reduce((sum, [name, value]) => sum + name.length + (value?.length ?? 0), 0) <= 8 * MAX_TEXT),
    exported: z.array(variable),
  }),
  /** Those that were activated, with the latest last. Only names are kept, so the rules are the loading host's. */
  skills: z.array(z.string()).max(MAX_SKILLS),
  /** The skill whose rules are in force. */
  active: z.string().optional(),
});
type Manifest = z.infer<typeof manifest>;

export interface SessionParts {
  view: FileView;
  shell: ShellState;
  state: State | undefined;
  active: string | undefined;
}

function stateHas(state: State | undefined, path: string, data: Uint8Array): boolean {
  try {
    return data.length > 0 && sameBytes(data, state?.readFile(path));
  } catch {
    return false;
  }
}

export async function packSession(
  { view, shell, state, active }: SessionParts,
  options?: SaveOptions,
): Promise<Uint8Array> {
  const { input } = view.workspace;
  const [files, contents]: [Manifest["files"], Uint8Array[]] = [[], []];
  for (const [top, tree] of Object.entries({ [WORK]: input.files, [TMP]: input.tmpFiles })) {
    for (const [relative, entry] of (keptIn(tree) as FileTree).all) {
      const path = `${top}/${relative}`;
      if ("link" in entry) {
        files.push([path, entry]);
        continue;
      }
      const { data, mode, mtimeMs, observed } = entry;
      const isShared = stateHas(state, path, data);
      if (!isShared) contents.push(data);
      files.push([path, { mode, mtimeMs, observed, size: isShared ? undefined : data.length }]);
    }
  }
  const earlier = view.mounts.filter(({ isPlugin, baseDir }) => !isPlugin && baseDir !== view.current?.baseDir);
  const described: Manifest = {
    files,
    clockLeadMs: Math.max(0, (keptIn(input.files) as KeptFiles).now() - Date.now()),
    shell: shell.toJSON(),
    skills: [...earlier, ...(view.current ? [view.current] : [])].map(({ skill }) => skill),
    active,
  };
  const pieces = await Promise.all([
    promisify(gzip)(JSON.stringify(described)),
    promisify(gzip)(concat(contents), { level: 1 }),
    state?.save(options) ?? new Uint8Array(),
  ]);
  const framed = pieces.flatMap((piece) => {
    const length = Buffer.alloc(4);
    length.writeUInt32LE(piece.length);
    return [length, piece];
  });
  return concat([Buffer.from(`skillcell session ${VERSION}\n`), ...framed]);
}

export interface SavedSession extends Manifest {
  contents: Uint8Array;
  state: Uint8Array | undefined;
}

function piecesOf(bytes: Uint8Array): [Buffer, Buffer, Buffer] {
  const all = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const [line, version] = /^skillcell session (\d{1,9})\n/.exec(all.toString("latin1", 0, 32)) ?? [];
  if (!line) throw new Error("it does not start as one that a session's save() gave");
  if (Number(version) !== VERSION) throw new Error(`it has version ${version} of the format. Upgrade skillcell`);
  let end = line.length;
  const next = (): Buffer => {
    const start = end + 4;
    end = start + (start <= all.length ? all.readUInt32LE(end) : 0);
    if (end > all.length) throw new Error("it is cut short");
    return all.subarray(start, end);
  };
  const pieces: [Buffer, Buffer, Buffer] = [next(), next(), next()];
  if (end < all.length) throw new Error("it has bytes after its end");
  return pieces;
}

const unzip = (packed: Uint8Array, maxBytes: number): Promise<Buffer> =>
  promisify(gunzip)(packed, { maxOutputLength: maxBytes || 1 }).catch(() => {
    throw new Error("it is damaged");
  });

/** The bytes may be hostile. What would be too large is refused before it is unpacked. */
export async function unpackSession(bytes: Uint8Array, limits: Limits): Promise<SavedSession> {
  const [json, packed, state] = piecesOf(bytes);
  const { data, error } = manifest.safeParse(JSON.parse(String(await unzip(json, MAX_MANIFEST_BYTES))));
  if (!data) throw new Error(`its manifest is not valid at ${error.issues[0]?.path.join(".") || "the top"}`);
  if (new Map(data.files).size < data.files.length) throw new Error("it has a file twice");
  const size = data.files.reduce((sum, [, entry]) => sum + (("size" in entry && entry.size) || 0), 0);
  if (size > limits.inputBytes) throw new Error("its files are more than limits.inputBytes");
  const contents = await unzip(packed, size);
  if (contents.length !== size) throw new Error("it is damaged");
  return { ...data, contents, state: state.length > 0 ? state : undefined };
}

/** The workspace checks them as it checks any host's files. `state` is the saved one, as its bytes have it. */
export function restoreFiles(workspace: Workspace, saved: SavedSession, state: State | undefined): void {
  const files: Record<string, WorkspaceFile> = Object.create(null);
  let [offset, total] = [0, 0];
  for (const [path, entry] of saved.files) {
    if ("link" in entry) {
      files[path] = entry;
      continue;
    }
    const { mode, mtimeMs, observed, size } = entry;
    const data = size === undefined ? state?.readFile(path) : saved.contents.subarray(offset, offset + size);
    if (!data) throw new Error("it lacks the state that holds its files");
    offset += size ?? 0;
    total += data.length;
    workspace.checkSize(total);
    files[path] = { data, mode, mtime: new (observed ? ObservedTime : Date)(mtimeMs) };
  }
  workspace.passTime(saved.clockLeadMs);
  workspace.update(files);
}
