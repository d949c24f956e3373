/** Output that is too long for a result stays here for a while, to be read by a tool or as a resource. */

import { randomBytes } from "node:crypto";
import { type McpServer, ResourceNotFoundError, ResourceTemplate } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import type { Limits } from "../contract/limits.ts";
import type { RunResult } from "../contract/types.ts";
import { eachInSlices } from "../files/slices.ts";
import { displayText, pictureIn, sizeOfDisplays } from "../run/displays.ts";
import { bufferOf, isText } from "../run/serialize.ts";
import { defineTool, READ_ONLY, type Tool } from "../tools/tool.ts";
import { base64PageOf, imageOf, mediaType, offsetInput, pageOf, textOf } from "./reading.ts";

/** What a run left, as it left it. A part is encoded only if somebody reads it. */
export type Kept = Pick<
  RunResult,
  "stdout" | "stderr" | "stdoutBytes" | "stderrBytes" | "value" | "displays" | "files" | "tmpFiles" | "deleted"
>;

/** By run id. */
export type OutputStore = LRUCache<string, Kept>;

export const HOUR_MS = 3_600_000;
/** The SDK's stdio client hangs up on a message of more than 10 MiB. */
const MAX_RESOURCE_BYTES = 10_000_000;
const TOO_LARGE = "It is too large for one message. Read it with read_run_output.";

/** Clients that are one caller share its store and cannot list it, so an id must be unguessable. */
export const newRunId = (): string => randomBytes(16).toString("hex");

export const outputUri = (run: string, part: string): string => `skillcell://runs/${run}/${encodeURIComponent(part)}`;

export function createOutputStore({ outputBytes, fileBytes }: Limits): OutputStore {
  return new LRUCache({
    max: 1000,
    ttl: HOUR_MS,
    ttlAutopurge: true,
    // The largest run fits.
    maxSize: 3 * outputBytes + 2 * fileBytes + 2 ** 24,
    sizeCalculation: ({ stdoutBytes, stderrBytes, value = "", displays, files, tmpFiles }) =>
      [...Object.entries(files), ...Object.entries(tmpFiles)].reduce(
        (sum, [name, bytes]) => sum + name.length + bytes.length,
        3 * (stdoutBytes.length + stderrBytes.length) + 2 * value.length + sizeOfDisplays(displays) + 1,
      ),
  });
}

const own = (files: Kept["files"], path: string): Uint8Array | undefined =>
  Object.hasOwn(files, path) ? files[path] : undefined;

async function indexOf({ files, tmpFiles, deleted }: Kept): Promise<string> {
  let text = "";
  await eachInSlices(Object.entries(files), ([path, { length }]) => {
    text += `wrote ${JSON.stringify(path)}, ${length} bytes\n`;
  });
  await eachInSlices(Object.entries(tmpFiles), ([path, { length }]) => {
    text += `left ${JSON.stringify(`/tmp/${path}`)}, ${length} bytes\n`;
  });
  await eachInSlices(deleted, (path) => {
    text += `removed ${JSON.stringify(path)}\n`;
  });
  return text.trimEnd();
}

/** Text, or the bytes of what is not text. The parts are `stdout`, `stdout.bin`, `index`, `files/<path>` and so on. */
async function find(store: OutputStore, run: string, part: string): Promise<string | Uint8Array> {
  const kept = store.get(run);
  if (!kept) throw new Error("This server keeps no output of that run, or no longer. Run the script again.");
  if (part === "stdout" || part === "stderr") return kept[part];
  if (part === "value" && kept.value !== undefined) return kept.value;
  if (part === "stdout.bin") return kept.stdoutBytes;
  if (part === "stderr.bin") return kept.stderrBytes;
  if (part === "index") return indexOf(kept);
  const display = kept.displays[Number(/^displays\/(\d+)$/.exec(part)?.[1]) - 1];
  if (display) return pictureIn(display) ?? displayText(display);
  const bytes = part.startsWith("/tmp/")
    ? own(kept.tmpFiles, part.slice("/tmp/".length))
    : (own(kept.files, part.replace(/^files\//, "")) ?? own(kept.files, part));
  if (!bytes) throw new Error(`The run has no part ${JSON.stringify(part)}. "index" lists its files.`);
  return isText(bytes) ? textOf(bytes) : bytes;
}

const input = z.strictObject({
  run: z.string().describe("The id that the result gave."),
  part: z
    .string()
    .optional()
    .describe(
      '"stdout" (the default), "stderr", "value", "files/<path>", "/tmp/<path>", "displays/<number>", or "index" for a list.',
    ),
  offset: offsetInput,
});

export function readOutputTool(store: OutputStore, maxBytes: number): Tool {
  return defineTool({
    name: "read_run_output",
    title: "Read a run's output",
    description: "Reads output that the result of a run cut or left out, a page at a time.",
    hints: READ_ONLY,
    input,
    async run({ run, part, offset }) {
      const content = await find(store, run, part || "stdout");
      if (typeof content === "string") return pageOf(content, maxBytes, offset);
      return (offset ? undefined : imageOf(content)) ?? base64PageOf(content, maxBytes, offset);
    },
  });
}

const template = new ResourceTemplate("skillcell://runs/{run}/{part}", { list: undefined });

export function serveOutputs(server: McpServer, store: OutputStore): void {
  server.registerResource(
    "run-output",
    template,
    { description: "A stream or file of a run." },
    async ({ href }, names) => {
      try {
        const part = decodeURIComponent(String(names.part));
        const content = await find(store, String(names.run), part);
        if (content.length > MAX_RESOURCE_BYTES) throw new Error(TOO_LARGE);
        const plain = typeof content === "string";
        const item = {
          uri: href,
          mimeType: mediaType(part, plain),
          ...(plain ? { text: content } : { blob: bufferOf(content).toString("base64") }),
        };
        if (Buffer.byteLength(JSON.stringify(item)) <= MAX_RESOURCE_BYTES) return { contents: [item] };
        throw new Error(TOO_LARGE);
      } catch (error) {
        throw new ResourceNotFoundError(href, (error as Error).message);
      }
    },
  );
}
