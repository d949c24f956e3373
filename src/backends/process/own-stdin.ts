import { createReadStream, fstatSync, readFileSync } from "node:fs";

let opened = false;

/**
 * This process's stdin, as a request's `stdin`. A child process inherits it, and the sandbox opens it only when a
 * script reads. Either way, a script that reads nothing leaves the input to whoever comes next.
 */
export const ownStdin = {
  [Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    opened = true;
    return process.stdin[Symbol.asyncIterator]();
  },
  /** A confined process inherits only a pipe. It could open a file again for writing, and must have no terminal. */
  isPipe: (): boolean => fstatSync(0).isFIFO(),
  /** For a confined process that cannot inherit it. A file is read without moving its position. */
  peek(): AsyncIterable<Uint8Array> {
    if (!fstatSync(0).isFile()) return ownStdin;
    const start = Number(/^pos:\s*(\d+)/.exec(readFileSync("/proc/self/fdinfo/0", "latin1"))?.[1]);
    return createReadStream("/proc/self/fd/0", { start });
  },
  close(): void {
    if (opened) process.stdin.destroy();
  },
};
