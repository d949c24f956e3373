import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { writeSkill } from "../support.ts";

export const REVISIONS = ["2025-11-25", "2026-07-28"];
export const command = (flags: string[]) => [packagePath("dist/cli.js"), "mcp", ...flags];

export const newClient = (revision: string, name = "test") =>
  new Client(
    { name, version: "1" },
    { versionNegotiation: { mode: revision === REVISIONS[0] ? "legacy" : { pin: revision } } },
  );

/** Starts a server on a free loopback port. */
export async function startHttp(flags: string[], env: object = {}) {
  const child = spawn(process.execPath, command(["--http", "--port", "0", ...flags]), {
    env: { ...process.env, ...env },
  });
  const exited = once(child, "exit");
  const url = await new Promise<URL>((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      if (line.includes("listening on")) resolve(new URL(line.split(" ").at(-1) as string));
    });
    exited.then(() => reject(new Error("The server exited.")));
  });
  const stop = () => {
    child.kill();
    return exited;
  };
  return { url, child, exited, stop };
}

export async function connectHttp(url: URL, revision: string, headers = {}) {
  const client = newClient(revision);
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));
  return client;
}

/** The `lab` skill runs the code that a call gives it on stdin. */
export const writeLab = (root: string) =>
  writeSkill(root, "lab", { "scripts/exec.py": "import sys\nexec(sys.stdin.read())" });

export const pythonCall = (code: string, more: object = {}) => ({
  name: "run_skill_script",
  arguments: { skill: "lab", script: "exec.py", stdin: code, ...more },
});

/** Request options that cancel a call as soon as it is known to be running. */
export function cancelOnceRunning() {
  const controller = new AbortController();
  return { signal: controller.signal, onprogress: () => controller.abort() };
}

/** A connected client of a new server, for the tests of the calling file or suite. */
export function useServer(flags: string[], transport = "stdio", revision = REVISIONS[1], name = "test") {
  let client: Client;
  let http: Awaited<ReturnType<typeof startHttp>> | undefined;
  beforeAll(async () => {
    if (transport === "http") {
      http = await startHttp(flags);
      client = await connectHttp(http.url, revision);
    } else {
      client = newClient(revision, name);
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args: command(flags), stderr: "ignore" }),
      );
    }
    // From here on, the client holds results to the output schema.
    await client.listTools();
  });
  afterAll(async () => {
    await client.close();
    await http?.stop();
  });
  const call = async (name: string, input: object, options?: object) => {
    const result = await client.callTool({ name, arguments: { ...input } }, options);
    const texts = result.content.flatMap((block) => (block.type === "text" ? block.text : []));
    return { ...result, text: texts[0], remark: texts.slice(1).join("\n"), output: result.structuredContent };
  };
  return {
    get client() {
      return client;
    },
    call,
    python: (code: string, more = {}, options?: object) =>
      call("run_skill_script", pythonCall(code, more).arguments, options),
    /** Follows a reading tool's pages to the end. */
    async pages(name: string, input: object, offset = 0) {
      const pages = [];
      while (!Number.isNaN(offset)) {
        const { text, remark } = await call(name, { ...input, offset });
        pages.push(text);
        offset = Number(/offset (\d+)/.exec(remark)?.[1]);
      }
      return pages;
    },
  };
}
