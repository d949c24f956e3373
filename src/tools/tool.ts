import * as z from "zod";
import { isMap } from "../contract/is-map.ts";
import type { OutputListener } from "../contract/types.ts";
import { portableSchema } from "./schema.ts";

/** A tool as model APIs take it. Anthropic calls the schema `input_schema`, OpenAI and Gemini `parameters`. */
export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: { type: "object"; [keyword: string]: unknown };
}

/** A PNG, JPEG, GIF or WebP. */
export interface Picture {
  base64: string;
  mimeType: string;
}

export interface ToolResult {
  /** What goes back to the model. */
  text: string;
  isError: boolean;
  /** What the model should know besides. It is apart so that `text` can stay exact; `wholeText` joins the two. */
  remark?: string;
  /** Pictures for the model, after the text. */
  images?: Picture[];
  /** @deprecated One picture, in place of `text`. Use `images`. */
  image?: Picture;
  /** The result as data, in the form of the tool's `outputSchema`. */
  structured?: Record<string, unknown>;
  /** Output that a client can fetch by itself. */
  links?: { uri: string; name: string; size: number }[];
}

/** What a call can do, for a host that asks its user first. The names are MCP's. */
export interface ToolHints {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

export const READ_ONLY: ToolHints = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

/** Gets a call's output while the call is at work. */
export type OnProgress = (text: string) => void;

/** A tool of a session, of the MCP server or of an agent framework. */
export interface Tool {
  /** Read it for each listing: a description can follow the skills on disk. */
  readonly definition: ToolDefinition;
  /** A name for people. */
  title?: string;
  hints?: ToolHints;
  outputSchema?: ToolDefinition["inputSchema"];
  /** May throw: `callTool` hands the message to the model as an error. */
  call(input: Record<string, unknown>, signal?: AbortSignal, onProgress?: OnProgress): Promise<ToolResult>;
  /** The text that the pattern in a `Name(pattern)` rule is matched against. Without it, only a bare rule allows. */
  subject?(input: Record<string, unknown>): string;
}

export const errorResult = (error: unknown): ToolResult => ({
  text: error instanceof Error ? error.message : String(error),
  isError: true,
});

/** Carries out a model's call. Always resolves. */
export async function callTool(
  tool: Tool,
  input: unknown,
  signal?: AbortSignal,
  onProgress?: OnProgress,
): Promise<ToolResult> {
  try {
    if (!isMap(input)) throw new Error("The input must be an object.");
    return await tool.call(input, signal, onProgress);
  } catch (error) {
    return errorResult(error);
  }
}

/** All that a result says, for a host that gives its model one text. */
export const wholeText = ({ text, remark }: ToolResult): string => [text, remark].filter(Boolean).join("\n");

/** A result with its `image`, if it has one, among its `images`. */
export const withImages = ({ image, images = [], ...rest }: ToolResult): ToolResult & { images: Picture[] } =>
  image ? { ...rest, text: "", images: [image, ...images] } : { ...rest, images };

const MAX_TEXT_LENGTH = 30_000;

export function toDefinition(name: string, description: string, input: z.ZodObject): ToolDefinition {
  return { name, description, inputSchema: portableSchema(input) };
}

/** Checks a model's input. Models often send `null` for a field that they mean to leave out. */
export function parseInput<Input extends z.ZodObject>(schema: Input, input: object): z.output<Input> {
  const parsed = schema.safeParse(Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)));
  if (parsed.success) return parsed.data;
  throw new Error(`The input is not valid:\n${z.prettifyError(parsed.error)}`);
}

export interface ToolSpec<Input extends z.ZodObject> extends Pick<Tool, "title" | "hints"> {
  name: string;
  /** A function is asked at each listing. */
  description: string | (() => string);
  input: Input;
  subject?(input: z.output<Input>): string;
  /** Returns the text for the model, or throws. */
  run(
    input: z.output<Input>,
    signal?: AbortSignal,
    onProgress?: OnProgress,
  ): string | ToolResult | Promise<string | ToolResult>;
}

/** Makes a tool from a zod schema. */
export function defineTool<Input extends z.ZodObject>(spec: ToolSpec<Input>): Tool {
  const { name, description, title, hints, subject } = spec;
  const fixed = toDefinition(name, "", spec.input);
  return {
    get definition() {
      return { ...fixed, description: typeof description === "string" ? description : description() };
    },
    title,
    hints,
    subject: subject && ((input) => subject(parseInput(spec.input, input))),
    async call(input, signal, onProgress) {
      const result = await spec.run(parseInput(spec.input, input), signal, onProgress);
      return typeof result === "string" ? { text: result, isError: false } : result;
    },
  };
}

/** Keeps both ends of a long text: errors and totals come last. */
export function clip(text: string, advice: string, maxLength = MAX_TEXT_LENGTH): string {
  if (text.length <= maxLength) return text;
  const head = text.slice(0, maxLength / 2).replace(/\p{Cs}$/u, "");
  const tail = text.slice(-maxLength / 2).replace(/^\p{Cs}/u, "");
  return `${head}\n[${text.length - head.length - tail.length} characters cut. ${advice}]\n${tail}`;
}

/** As `clip`, without decoding what it cuts. */
export function clipBytes(bytes: Uint8Array, advice: string, maxLength = MAX_TEXT_LENGTH): string {
  const decode = (part: Uint8Array): string => new TextDecoder("utf-8", { ignoreBOM: true }).decode(part);
  if (bytes.length <= 32 * maxLength) return clip(decode(bytes), advice, maxLength);
  const head = decode(bytes.subarray(0, 2 * maxLength))
    .slice(0, maxLength / 2)
    .replace(/\p{Cs}$/u, "");
  const tail = decode(bytes.subarray(-2 * maxLength))
    .slice(-maxLength / 2)
    .replace(/^\p{Cs}/u, "");
  return `${head}\n[${bytes.length - Buffer.byteLength(head + tail)} bytes cut. ${advice}]\n${tail}`;
}

/** Passes a run's output on as text. */
export function asProgress(onProgress: OnProgress | undefined): OutputListener | undefined {
  if (!onProgress) return undefined;
  const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  return (stream, bytes) => {
    const isLong = bytes.length > 32 * MAX_TEXT_LENGTH;
    onProgress(isLong ? clipBytes(bytes, "It is in the result.") : decoders[stream].decode(bytes, { stream: true }));
  };
}
