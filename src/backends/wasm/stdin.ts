import type { Answer } from "../../contract/job.ts";
import { concat } from "../../files/bytes.ts";

/** Reads a stream to its end, or until `signal` fires. */
export async function drain(stream: AsyncIterable<Uint8Array>, maxBytes: number, signal: AbortSignal): Promise<Answer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      if (signal.aborted) return { kind: "aborted" };
      // A copy, since the source may fill the same buffer again.
      const bytes =
        typeof chunk === "string" ? new TextEncoder().encode(chunk) : Uint8Array.prototype.slice.call(chunk);
      size += bytes.length;
      if (size > maxBytes) return { kind: "limit", limit: "inputBytes" };
      chunks.push(bytes);
    }
    return concat(chunks);
  } catch (error) {
    return { kind: "crashed", cause: "stdin", detail: (error as Error).message };
  }
}
