import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll } from "vitest";
import { createRunner } from "../../../src/index.ts";
import { createMcpHandler } from "../../../src/mcp/index.ts";

/** Calls tools as a model does. The results are held to the output schemas. */
export async function toolsOf(client: Client) {
  await client.listTools();
  const call = async (name: string, input: object, options?: object) => {
    const result = await client.callTool({ name, arguments: { ...input } }, options);
    const [text, remark] = result.content.flatMap((block) => (block.type === "text" ? block.text : []));
    return { ...result, ...result.structuredContent, text, remark };
  };
  /** Its calls continue the session that the first one starts. */
  const conversation = (session?: string) => {
    const next = async (name: string, input: object, options?: object) => {
      const result = await call(name, { session, ...input }, options);
      session ??= result.session;
      return result;
    };
    return {
      python: (code: string, more = {}, options?: object) => next("run_python", { code, ...more }, options),
      shell: (command: string, more = {}) => next("run_command", { command, ...more }),
    };
  };
  return { client, call, conversation };
}

export async function useRunner(options = {}) {
  const runner = await createRunner({ workers: 1, ...options });
  afterAll(() => runner.close());
  return runner;
}

/** A server in this process. The function connects one of its callers. */
export function serve(runner, options = {}) {
  const handler = createMcpHandler(options);
  return async (workspace?: string, name: string | null = null) => {
    const fetch = (url, init) =>
      handler.fetch(new Request(new URL(url, "http://localhost"), init), { name, runner, workspace });
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
    return { ...(await toolsOf(client)), fetch };
  };
}
