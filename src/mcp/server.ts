/** The protocol's methods, answered for one caller. */

import {
  type CallToolResult,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";
import manifest from "../../package.json" with { type: "json" };
import { callTool, type Tool } from "../tools/tool.ts";
import type { Caller } from "./caller.ts";
import { type Host, hostOf } from "./hosts.ts";
import { serveOutputs } from "./outputs.ts";
import { reportProgress } from "./progress.ts";
import { promptOf, typedArguments } from "./prompts.ts";
import { instructionsOf } from "./skill-tools.ts";
import { toCallResult, toListed } from "./tool.ts";

async function serveCall(tool: Tool, input: Record<string, unknown>, context: ServerContext): Promise<CallToolResult> {
  const progress = reportProgress(context);
  const result = await callTool(tool, input, context.mcpReq.signal, progress?.onProgress);
  await progress?.end();
  return toCallResult(result);
}

/** For one connection on stdio, or one request over HTTP. */
export function createServer(caller: Caller): McpServer {
  const { service } = caller;
  const { registry, instructions } = service;
  const mcp = new McpServer(
    { name: manifest.name, version: manifest.version },
    { instructions, capabilities: { resources: { listChanged: false } }, extensions: [caller.skills] },
  );
  serveOutputs(mcp, caller.outputs);
  // The SDK's own tool and prompt tables are fixed when a server is made. These follow the disk.
  const { server } = mcp;
  server.registerCapabilities({ tools: {}, prompts: {} });
  // Over HTTP a client of 2025 names itself only once, to another server object.
  const hostIn = ({ http, mcpReq }: ServerContext): Host =>
    hostOf(JSON.stringify([mcpReq.envelope, server.getClientVersion(), http?.req?.headers.get("user-agent")]));
  server.setRequestHandler("tools/list", (_, context) => ({
    tools: [...caller.toolsFor(hostIn(context)).values()].map(toListed),
  }));
  server.setRequestHandler("tools/call", ({ params }, context) => {
    const tool = caller.toolsFor(hostIn(context)).get(params.name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${params.name}".`);
    return serveCall(tool, params.arguments ?? {}, context).finally(() => service.trim());
  });
  server.setRequestHandler("prompts/list", (_, context) => {
    const host = hostIn(context);
    return {
      prompts: registry.discover().skills.flatMap((skill) => (skill.userInvocable ? promptOf(skill, host) : [])),
    };
  });
  server.setRequestHandler("prompts/get", ({ params }) => {
    try {
      const skill = registry.get(params.name);
      const text = instructionsOf(skill, "user", typedArguments(params.arguments), service.code !== undefined);
      caller.record({ event: "activation", skill: skill.name, invokedBy: "user" });
      return { description: skill.description, messages: [{ role: "user", content: { type: "text", text } }] };
    } catch (error) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, (error as Error).message);
    }
  });
  return mcp;
}
