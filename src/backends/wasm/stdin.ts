import type { Ending, Job } from "../../contract/backend.ts";
import type { Limits } from "../../contract/limits.ts";

/** Reads a stream to its end, within the job's time and input limits. */
export async function drain(
  stream: AsyncIterable<Uint8Array>,
  job: Job,
  limits: Limits,
  signal: AbortSignal | undefined,
): Promise<Uint8Array | Ending> {
  let ended = false;
  const read = async (): Promise<Uint8Array | Ending> => {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of stream) {
      size += chunk.length;
      if (ended || size > limits.inputBytes) return { kind: "limit", limit: "inputBytes" };
      chunks.push(chunk);
    }
    return new Uint8Array(await new Blob(chunks as BlobPart[]).arrayBuffer());
  };
  let interrupt!: (ending: Ending) => void;
  const interrupted = new Promise<Ending>((resolve) => {
    interrupt = resolve;
  });
  const onAbort = (): void => interrupt({ kind: "aborted" });
  const timer = setTimeout(interrupt, job.timeoutMs, { kind: "timeout" });
  signal?.addEventListener("abort", onAbort);
  if (signal?.aborted) onAbort();
  try {
    return await Promise.race([read(), interrupted]);
  } catch (error) {
    return { kind: "crashed", detail: `Reading stdin failed: ${(error as Error).message}` };
  } finally {
    ended = true;
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  }
}
