/** A session's tools, or any others, in the form of an agent framework. None of the frameworks is imported. */

import { strictDefinition } from "./schema.ts";
import type { Session } from "./session.ts";
import {
  callTool,
  type Picture,
  type Tool,
  type ToolDefinition,
  type ToolResult,
  wholeText,
  withImages,
} from "./tool.ts";

export type Tools = Pick<Session, "tools"> | readonly Tool[];
type Schema = ToolDefinition["inputSchema"];

/** Model APIs refuse two tools with one name, so the later one stays: a host's `run_python` after a session's. */
function listOf(tools: Tools): readonly Tool[] {
  const all = "tools" in tools ? tools.tools() : tools;
  return [...new Map(all.map((tool) => [tool.definition.name, tool])).values()];
}

const dataUrl = ({ mimeType, base64 }: Picture): string => `data:${mimeType};base64,${base64}`;

type TextPart = { type: "text"; text: string };

/** A result's text or, if it has pictures, a list of parts. Model APIs refuse a part whose text is empty. */
function contentOf<Part>(given: ToolResult, partOf: (picture: Picture) => Part): string | (TextPart | Part)[] {
  const result = withImages(given);
  const text = wholeText(result);
  if (result.images.length === 0) return text;
  return [...(text ? [{ type: "text" as const, text }] : []), ...result.images.map(partOf)];
}

export interface AiSdkTool {
  description: string;
  /** A Standard Schema that passes everything: the tool checks its own input, and words the error for a model. */
  inputSchema: {
    "~standard": {
      version: 1;
      vendor: string;
      validate(value: unknown): { value: unknown };
      jsonSchema: { input(): Schema; output(): Schema };
    };
  };
  execute(input: unknown, options: { abortSignal?: AbortSignal }): Promise<ToolResult>;
  toModelOutput(call: {
    output: ToolResult;
  }):
    | { type: "text"; value: string }
    | { type: "error-text"; value: string }
    | { type: "content"; value: (TextPart | { type: "image-data"; data: string; mediaType: string })[] };
}

/** The `tools` of the Vercel AI SDK, version 6 or later. */
export function aiSdkTools(tools: Tools): Record<string, AiSdkTool> {
  const entries = listOf(tools).map((tool): [string, AiSdkTool] => {
    const { name, description, inputSchema } = tool.definition;
    // The SDK edits the schema that it is given.
    const copy = (): Schema => structuredClone(inputSchema);
    const jsonSchema = { input: copy, output: copy };
    return [
      name,
      {
        description,
        inputSchema: { "~standard": { version: 1, vendor: "skillcell", validate: (value) => ({ value }), jsonSchema } },
        execute: (input, { abortSignal }) => callTool(tool, input, abortSignal),
        toModelOutput({ output }) {
          const value = contentOf(output, ({ base64, mimeType }) => ({
            type: "image-data" as const,
            data: base64,
            mediaType: mimeType,
          }));
          if (typeof value !== "string") return { type: "content", value };
          return { type: output.isError ? "error-text" : "text", value };
        },
      },
    ];
  });
  return Object.fromEntries(entries);
}

export interface OpenAiAgentsTool {
  type: "function";
  name: string;
  description: string;
  parameters: { type: "object"; properties: Record<string, never>; required: string[]; additionalProperties: false };
  strict: boolean;
  invoke(
    context: unknown,
    input: string,
    details?: { signal?: AbortSignal },
  ): Promise<string | (TextPart | { type: "image"; image: string })[]>;
  needsApproval(): Promise<boolean>;
  isEnabled(): Promise<boolean>;
}

/** A host's own tool may have a schema that strict mode cannot express. */
function strictIfPossible(definition: ToolDefinition): ToolDefinition & { strict: boolean } {
  try {
    return { ...strictDefinition(definition), strict: true };
  } catch {
    return { ...definition, strict: false };
  }
}

/** The `tools` of an `Agent` of the OpenAI Agents SDK, in strict mode. */
export function openAiAgentsTools(tools: Tools): OpenAiAgentsTool[] {
  return listOf(tools).map((tool) => {
    const { inputSchema, ...named } = strictIfPossible(tool.definition);
    return {
      type: "function",
      ...named,
      parameters: inputSchema as OpenAiAgentsTool["parameters"],
      async invoke(_context, json, details) {
        let input: unknown;
        try {
          input = JSON.parse(json);
        } catch (error) {
          return `The input is not JSON: ${(error as Error).message}`;
        }
        const result = await callTool(tool, input, details?.signal);
        return contentOf(result, (picture) => ({ type: "image" as const, image: dataUrl(picture) }));
      },
      needsApproval: async () => false,
      isEnabled: async () => true,
    };
  });
}

/** LangChain's `tool` function. Its tools must be instances of its own class. */
export type MakeLangChainTool<Made> = (
  run: (input: unknown, config: { signal?: AbortSignal }) => Promise<unknown>,
  fields: { name: string; description: string; schema: { type: "object" } },
) => Made;

export interface LangChainOptions {
  /**
   * The form of a result's pictures, which LangChain passes on as it is. `"image_url"`, the default, suits Anthropic.
   * OpenAI's Responses API needs `"input_image"`, and its Chat Completions API, which takes none, `"none"`.
   */
  images?: "image_url" | "input_image" | "none";
}

function langChainContent(result: ToolResult, { images = "image_url" }: LangChainOptions): unknown {
  const content = contentOf(result, (picture) => ({
    type: "image_url" as const,
    image_url: { url: dataUrl(picture) },
  }));
  if (typeof content === "string" || images === "image_url") return content;
  if (images === "none") return `${wholeText(result)}\n[Pictures cannot be sent to this model.]`.trimStart();
  return content.map((part) =>
    part.type === "text" ? { ...part, type: "input_text" } : { type: "input_image", image_url: part.image_url.url },
  );
}

/** The `tools` of a LangChain agent: `langChainTools(session, tool)`, with the `tool` that LangChain exports. */
export function langChainTools<Made>(
  tools: Tools,
  make: MakeLangChainTool<Made>,
  options: LangChainOptions = {},
): Made[] {
  return listOf(tools).map((tool) => {
    const { name, description, inputSchema } = tool.definition;
    const run = async (input: unknown, { signal }: { signal?: AbortSignal }): Promise<unknown> =>
      langChainContent(await callTool(tool, input, signal), options);
    return make(run, { name, description, schema: structuredClone(inputSchema) });
  });
}
