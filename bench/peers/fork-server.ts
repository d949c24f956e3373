import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { packagePath } from "../../src/paths.ts";
import { python } from "../harness.ts";

export interface ForkServer {
  /** Gives the one line that the script prints. */
  run(args: string): Promise<string>;
  close(): void;
}

/** It imports `modules` once, before it serves. */
export function startForkServer(script: string, modules: string[] = [], program: string = python): ForkServer {
  const server = spawn(program, [packagePath("bench/peers/fork_server.py"), script, ...modules], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  return {
    async run(args) {
      server.stdin.write(`${args}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error("The fork server stopped.");
      return value;
    },
    close: () => void server.stdin.end(),
  };
}
