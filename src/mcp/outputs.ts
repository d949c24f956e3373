/** Output that is too long for a result stays here for a while, to be read by a tool or as a resource. */

import { randomBytes } from "node:crypto";
import { type McpServer, ResourceNotFoundError, ResourceTemplate } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import type { Limits } from "../contract/limits.ts";
import type { Content } from "../run/serialize.ts";
import { defineTool, READ_ONLY, type Tool } from "../tools/tool.ts";
import { imageOf, mediaType, offsetInput, pageOf } from "./reading.ts";

/** By run id, then by part: `stdout`, `stderr`, `index`, `files/<path>`. */
export type OutputStore = LRUCache<string, ReadonlyMap<string, Content>>;

const HOUR_MS = 3_600_000;
/** The SDK's stdio client hangs up on a message of more than 10 MiB. */
const MAX_RESOURCE_BYTES = 10_000_000;

export const lengthOf = (content: Content): number => (typeof content === "string" ? content : content.base64).length;

/** Clients share the store and cannot list it, so an id must be unguessable. */
export const newRunId = (): string => randomBytes(16).toString("hex");

export const outputUri = (run: string, part: string): string => `skillcell://runs/${run}/${encodeURIComponent(part)}`;

export function createOutputStore({ outputBytes, fileBytes }: Limits): OutputStore {
  return new LRUCache({
    max: 1000,
    ttl: HOUR_MS,
    ttlAutopurge: true,
    // The largest run fits, in base64.
    maxSize: 3 * outputBytes + 2 * fileBytes + 2 ** 24,
    sizeCalculation: (parts) => [...parts].reduce((sum, [name, content]) => sum + name.length + lengthOf(content), 1),
  });
}

function find(store: OutputStore, run: string, part: string): Content {
  const parts = store.get(run);
  if (!parts) throw new Error("This server keeps no output of that run, or no longer. Run the script again.");
  const content = parts.get(part) ?? parts.get(`files/${part}`);
  if (content === undefined) throw new Error(`The run has no part ${JSON.stringify(part)}. "index" lists its files.`);
  return content;
}

const input = z.strictObject({
  run: z.string().describe("The id that the result gave."),
  part: z.string().optional().describe('"stdout" (the default), "stderr", "files/<path>", or "index" for a list.'),
  offset: offsetInput,
});

export function readOutputTool(store: OutputStore): Tool {
  return defineTool({
    name: "read_run_output",
    title: "Read a run's output",
    description: "Reads output that the result of a run cut or left out, a page at a time.",
    hints: READ_ONLY,
    input,
    run({ run, part, offset }) {
      const content = find(store, run, part || "stdout");
      if (typeof content === "string") return pageOf(content, offset);
      const image = offset ? undefined : imageOf(part ?? "", content.base64);
      return image ?? pageOf(content.base64, offset, "[This is base64.]");
    },
  });
}

const template = new ResourceTemplate("skillcell://runs/{run}/{part}", { list: undefined });

export function serveOutputs(server: McpServer, store: OutputStore): void {
  server.registerResource("run-output", template, { description: "A stream or file of a run." }, ({ href }, names) => {
    try {
      const part = decodeURIComponent(String(names.part));
      const content = find(store, String(names.run), part);
      const isText = typeof content === "string";
      const item = {
        uri: href,
        mimeType: mediaType(part, isText),
        ...(isText ? { text: content } : { blob: content.base64 }),
      };
      if (Buffer.byteLength(JSON.stringify(item)) <= MAX_RESOURCE_BYTES) return { contents: [item] };
      throw new Error("It is too large for one message. Read it with read_run_output.");
    } catch (error) {
      throw new ResourceNotFoundError(href, (error as Error).message);
    }
  });
}
