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
  close(): void {
    if (opened) process.stdin.destroy();
  },
};
