import * as z from "zod";
import { portableSchema } from "./schema.ts";

/** A file's content in JSON, as `decodeContent` takes it. */
export const contentSchema = z.union([z.string(), z.object({ base64: z.string() })]);

const listedFile = z.object({
  path: z.string().describe("Relative to the working directory."),
  text: z.string().optional(),
  base64: z.string().optional().describe("In place of text, for a binary file."),
});

function toMap(given: unknown, context: z.RefinementCtx): unknown {
  if (!Array.isArray(given)) return given;
  const files = new Map<string, unknown>();
  for (const file of given) {
    const { path, text, base64 } = file ?? {};
    if (typeof path !== "string" || files.has(path) || (text && base64) || (text ?? base64) == null) {
      context.addIssue("Each file needs a path of its own, and either text or base64.");
    }
    files.set(path, base64 ? { base64 } : (text ?? ""));
  }
  return Object.fromEntries(files);
}

/**
 * A call's files. Models are shown a list, because neither Gemini nor OpenAI's strict mode takes an object with free
 * keys. A map from path to content is understood too, and is what both become.
 */
export const filesInput = z.preprocess(
  toMap,
  z.record(z.string(), contentSchema).meta({ type: "array", items: portableSchema(listedFile) }),
);
