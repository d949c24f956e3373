import { Console } from "node:console";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { LocalRunner } from "../run/create.ts";
import { createServer } from "./server.ts";
import { Service, type ServiceOptions, type Serving } from "./service.ts";

/** Serves one client until it closes stdin. Runs that are still going are then aborted. */
export function serveOverStdio(runner: LocalRunner, options: ServiceOptions, workspace: string | undefined): Serving {
  const caller = new Service(runner, options).caller(undefined, workspace);
  const { maxMessageBytes, warn } = caller.service;
  // stdout is the protocol's, whatever a library may log.
  globalThis.console = new Console(process.stderr) as typeof console;
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: maxMessageBytes });
  const handle = serveStdio(() => createServer(caller), { transport, onerror: ({ message }) => warn(message) });
  const stopped = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      process.stdin.destroy();
      resolve();
    };
  });
  return { stop: () => void handle.close(), stopped };
}
