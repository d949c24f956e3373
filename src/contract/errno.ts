/** Emscripten's error numbers, which are WASI's. */
export const E = {
  ACCES: 2,
  AGAIN: 6,
  BADF: 8,
  BUSY: 10,
  DEADLK: 16,
  EXIST: 20,
  FAULT: 21,
  ILSEQ: 25,
  INTR: 27,
  INVAL: 28,
  IO: 29,
  ISDIR: 31,
  LOOP: 32,
  MFILE: 33,
  NAMETOOLONG: 37,
  NODEV: 43,
  NOENT: 44,
  NOLCK: 46,
  NOMEM: 48,
  NOSPC: 51,
  NOSYS: 52,
  NOTDIR: 54,
  NOTEMPTY: 55,
  NOTSOCK: 57,
  NOTTY: 59,
  PERM: 63,
  PIPE: 64,
  RANGE: 68,
  ROFS: 69,
  SPIPE: 70,
  STALE: 72,
  XDEV: 75,
} as const;

/** Ends a system call with an error number. It is no `Error`: failed lookups are common, and stack traces are slow. */
export class Errno {
  readonly code: number;

  constructor(code: number) {
    this.code = code;
  }
}

export function fail(code: number): never {
  throw new Errno(code);
}
