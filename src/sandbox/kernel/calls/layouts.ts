/** Emscripten's structures: the size of each, and the offsets of its fields. */

export const IOVEC = { bytes: 8, base: 0, length: 4 };
export const POLLFD = { bytes: 8, fd: 0, wanted: 4, found: 6 };
export const FDSTAT = { bytes: 24, type: 0 };
export const FLOCK = { bytes: 32, type: 0, whence: 2, start: 8, length: 16, pid: 24 };
export const TIMESPEC = { bytes: 16, nanoseconds: 8 };
export const DIRENT = { bytes: 280, inode: 0, next: 8, length: 16, type: 18, name: 19 };
export const STAT = {
  ...{ bytes: 96, device: 0, mode: 4, links: 8, user: 12, group: 16, size: 24, blockSize: 32, blocks: 36 },
  ...{ accessed: 40, modified: 56, changed: 72, inode: 88 },
};
export const STATFS = {
  ...{ bytes: 68, blockSize: 4, blocks: 8, free: 16, available: 24 },
  ...{ files: 32, freeFiles: 40, nameMax: 56, fragmentSize: 60 },
};
export const TM = { bytes: 40, summer: 32 };

/** Sets fields of 32 bits. */
export function fill<T extends Record<string, number>>(out: DataView, layout: T, values: Partial<T>): DataView {
  for (const name in values) out.setInt32(layout[name] as number, values[name] as number, true);
  return out;
}

export function readTimespec(view: DataView, at: number): bigint {
  return view.getBigInt64(at, true) * 1_000_000_000n + BigInt(view.getInt32(at + TIMESPEC.nanoseconds, true));
}
