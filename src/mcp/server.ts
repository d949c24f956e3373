import { posix } from "node:path";
import {
  type CallToolResult,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";
import manifest from "../../package.json" with { type: "json" };
import type { Runner } from "../contract/types.ts";
import { DiskSource } from "../files/disk.ts";
import { createRegistry } from "../policy/registry.ts";
import type { ProtectedOptions } from "../run/protected-paths.ts";
import { buildCatalog } from "../skills/catalog.ts";
import type { Skill } from "../skills/types.ts";
import { callTool, type Tool } from "../tools/tool.ts";
import { skillsExtension } from "./extension.ts";
import { DESCRIPTION_BYTES, type Host, hostOf } from "./hosts.ts";
import { createJournalStore } from "./journals.ts";
import { createOutputStore, readOutputTool, serveOutputs } from "./outputs.ts";
import { reportProgress } from "./progress.ts";
import { promptOf, typedArguments } from "./prompts.ts";
import { codeTool, runTool } from "./run-tool.ts";
import { activateTool, instructionsOf, readSkillFileTool } from "./skill-tools.ts";
import { toCallResult, toListed } from "./tool.ts";
import { openWorkspace } from "./workspace.ts";

export interface ServiceOptions extends ProtectedOptions {
  workspace?: string;
  /** The catalog's budget, in characters. */
  maxChars?: number;
  /** The size of a result. Default: what the host is known to take. */
  maxResultBytes?: number;
  warn(message: string): void;
}

/** What a transport serves. Everything costly is made once, because HTTP makes a server for each request. */
export interface Service {
  createServer(): McpServer;
  /** The longest message that can hold an input within the limits, in base64. */
  maxMessageBytes: number;
  maxRunMs: number;
  warn(message: string): void;
}

/** A transport at work. */
export interface Serving {
  /** Starts to shut down. A second call gives up on whatever the first is waiting for. */
  stop(): void;
  stopped: Promise<void>;
}

/** Hosts that load tools on demand choose by this text, so it names the skills. */
function introduce(skills: readonly Skill[], hasCode: boolean): string {
  const text =
    "Serves Agent Skills: instructions and scripts for particular tasks. When a task matches a skill, load it " +
    "with activate_skill, then run its scripts with run_skill_script" +
    (hasCode ? ", and Python of your own with run_python. Skills: " : ". Skills: ") +
    (buildCatalog(skills).listed.join(", ") || "none yet");
  const bytes = Buffer.from(text);
  if (bytes.length <= DESCRIPTION_BYTES) return text;
  return `${bytes.subarray(0, bytes.lastIndexOf(", ", DESCRIPTION_BYTES - 10))}, and more`;
}

async function serveCall(tool: Tool, input: Record<string, unknown>, context: ServerContext): Promise<CallToolResult> {
  const progress = reportProgress(context);
  const result = await callTool(tool, input, context.mcpReq.signal, progress?.onProgress);
  await progress?.end();
  return toCallResult(result);
}

/** `runner` must have been made with the same options. */
export function createService(runner: Runner, options: ServiceOptions): Service {
  const { warn, maxChars } = options;
  const { limits, allows } = runner;
  const registry = createRegistry(options);
  const { skills, diagnostics } = registry.discover();
  for (const { severity, file, message } of diagnostics) if (severity === "error") warn(`${file}: ${message}`);
  const hasGrants = Boolean(options.allowProcess?.length || allows?.unconfined);
  const code = allows ? allows.code : { network: [], functions: [] };
  const reachesOut = allows?.scriptsReachOut ?? false;
  const codeReachesOut = Boolean(code?.network.length || code?.functions.length);
  const workspace =
    options.workspace === undefined
      ? undefined
      : openWorkspace(options.workspace, options, limits, hasGrants || reachesOut);
  const outputs = createOutputStore(limits);
  const journals = createJournalStore(limits);
  const skillAt = (folder: string): DiskSource | undefined => {
    const found = registry.locate(posix.basename(folder));
    return found && new DiskSource(found.dir);
  };
  const makeTools = (maxBytes: number): Map<string, Tool> => {
    const shared = { runner, outputs, journals, workspace, skillAt, maxBytes };
    const tools = [
      activateTool(registry, maxChars, maxBytes),
      readSkillFileTool(registry, maxBytes),
      runTool({ ...shared, hasGrants, reachesOut }),
      ...(code ? [codeTool({ ...shared, hasGrants: false, reachesOut: codeReachesOut })] : []),
      readOutputTool(outputs, maxBytes),
    ];
    return new Map(tools.map((tool) => [tool.definition.name, tool]));
  };
  const bySize = new Map<number, Map<string, Tool>>();
  const toolsFor = (host: Host): Map<string, Tool> => {
    const size = options.maxResultBytes ?? host.resultBytes;
    const tools = bySize.get(size) ?? makeTools(size);
    bySize.set(size, tools);
    return tools;
  };
  const settings = {
    instructions: introduce(skills, code !== undefined),
    capabilities: { resources: { listChanged: false } },
    extensions: [skillsExtension(registry, warn)],
  };

  function createServer(): McpServer {
    const mcp = new McpServer({ name: manifest.name, version: manifest.version }, settings);
    serveOutputs(mcp, outputs);
    // The SDK's own tool and prompt tables are fixed when a server is made. These follow the disk.
    const { server } = mcp;
    server.registerCapabilities({ tools: {}, prompts: {} });
    // Over HTTP a client of 2025 names itself only once, to another server object.
    const hostIn = ({ http, mcpReq }: ServerContext): Host =>
      hostOf(JSON.stringify([mcpReq.envelope, server.getClientVersion(), http?.req?.headers.get("user-agent")]));
    server.setRequestHandler("tools/list", (_, context) => ({
      tools: [...toolsFor(hostIn(context)).values()].map(toListed),
    }));
    server.setRequestHandler("tools/call", ({ params }, context) => {
      const tool = toolsFor(hostIn(context)).get(params.name);
      if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${params.name}".`);
      return serveCall(tool, params.arguments ?? {}, context);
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
        const text = instructionsOf(skill, "user", typedArguments(params.arguments));
        return { description: skill.description, messages: [{ role: "user", content: { type: "text", text } }] };
      } catch (error) {
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, (error as Error).message);
      }
    });
    return mcp;
  }

  const maxMessageBytes = Math.ceil(limits.inputBytes * 1.5) + 2 ** 16;
  return { createServer, maxMessageBytes, maxRunMs: limits.maxTimeoutMs, warn };
}
