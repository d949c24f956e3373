export type Entry =
  | { kind: "file" | "folder" }
  /** `target` is the real path of something in the same source. */
  | { kind: "link"; target: string };

/**
 * A read-only tree of files, such as a skill's folder. Paths are relative, with `/` between names, and `""` is the
 * top. A source is only ever asked about a path whose every name came from its own `list`, and never through a link.
 */
export interface Source {
  list(folder: string): ReadonlyMap<string, Entry>;
  size(file: string): number;
  /** Text that differs once the file does, if the source can tell that more cheaply than it can read. */
  version?(file: string): string | undefined;
  /** The caller does not change the bytes. */
  read(file: string): Uint8Array;
  /** For a source that can read a file by offset. The result gives exactly the bytes that are asked for, or fails. */
  open?(file: string): ((offset: number, length: number) => Uint8Array) | undefined;
  /** The first few links that it does not show, because they lead out of it. */
  outwardLinks?(): string[];
}

export const LINK_LEADS_OUT = "A link that leads out of a skill's folder is not followed. Put the file itself there.";

export const FILE: Entry = { kind: "file" };
export const FOLDER: Entry = { kind: "folder" };

export const joinPath = (folder: string, name: string): string => (folder === "" ? name : `${folder}/${name}`);

/** Follows a relative path through a source and its links, to a real path. */
export function findIn(source: Source, path: string): { kind: "file" | "folder"; path: string } | undefined {
  let found: { kind: "file" | "folder"; path: string } | undefined = { kind: "folder", path: "" };
  for (const name of path === "" ? [] : path.split("/")) {
    const entry: Entry | undefined = found?.kind === "folder" ? source.list(found.path).get(name) : undefined;
    if (!found || !entry) return undefined;
    found =
      entry.kind === "link" ? findIn(source, entry.target) : { kind: entry.kind, path: joinPath(found.path, name) };
  }
  return found;
}

/** Lists the folders of the tree that has these normalised relative paths. */
export function listerOf(paths: Iterable<string>): Source["list"] {
  const folders = new Map<string, Map<string, Entry>>();
  for (const path of paths) {
    let folder = "";
    path.split("/").forEach((name, index, names) => {
      const entries = folders.get(folder) ?? new Map<string, Entry>();
      folders.set(folder, entries);
      if (name !== "") entries.set(name, index === names.length - 1 ? FILE : FOLDER);
      folder = joinPath(folder, name);
    });
  }
  return (folder) => folders.get(folder) ?? new Map();
}

/** A source over files in memory, by normalised relative path. */
export function memorySource(files: ReadonlyMap<string, Uint8Array>): Source {
  const read = (file: string): Uint8Array => files.get(file) as Uint8Array;
  return { list: listerOf(files.keys()), size: (file) => read(file).length, read };
}
