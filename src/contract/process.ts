/** What an interpreter has outside its memory, as plain data. It names files only by their paths in the sandbox. */

/**
 * Something that is open: a standard stream, a path, a pipe, or a file that has no name any more. The last two give an
 * index into `contents`.
 */
export type SavedNode = { stream: number } | { path: string } | (({ pipe: number } | { unnamed: number }) & Nameless);

/** What no path leads to has its attributes here. `modified` is in whole nanoseconds. */
type Nameless = { inode: number; mode: number; modified: string };

/** An open file. Descriptors made by `dup` share one. */
export interface SavedDescription {
  /** An index into `nodes`. */
  node: number;
  flags: number;
  position: number;
  /** The last name that was read of a folder. */
  lastListed?: string | undefined;
  locks: { family: "record" | "flock"; exclusive: boolean; start: number; end: number }[];
  descriptors: [fd: number, closeOnExec: boolean][];
}

export interface SavedProcess {
  nodes: SavedNode[];
  contents: Uint8Array[];
  /** The paths of each file that has several. */
  hardLinks: string[][];
  descriptions: SavedDescription[];
  /** Shared mappings of files, each of which is a copy in the interpreter's memory. */
  mappings: { node: number; offset: number; pointer: number; length: number; writable: boolean }[];
  /** An index into `nodes`. */
  cwd: number;
  umask: number;
  /** The monotonic time at which SIGALRM is due, as a whole number of nanoseconds. */
  alarm?: string | undefined;
}
