/** The record of a run, for a log. It holds no arguments, output, entropy or secret. */

import type { RunEvent } from "../contract/events.ts";
import type { Refused, RunRequest, RunResult } from "../contract/types.ts";
import { freshEntropy } from "./replay.ts";

const nameIn = (value: unknown): string => (typeof value === "string" ? value.slice(0, 200) : "");

/** `found` is what the runner learnt on the way. The request itself may be malformed. */
export function recordOf(
  request: RunRequest,
  result: RunResult,
  found: Partial<RunEvent>,
  durationMs: number,
  digest: (bytes: Uint8Array) => string,
): RunEvent {
  const digestOf = (text: string): string => digest(new TextEncoder().encode(text));
  const { code, cell, session }: Partial<Record<"code" | "cell" | "session", unknown>> = request ?? {};
  const source = code ?? cell ?? request?.bash?.line;
  return {
    runId: freshEntropy().slice(0, 32),
    ...(typeof request?.caller === "string" && { caller: request.caller.slice(0, MAX_CALLER) }),
    ...(typeof session === "string" && { sessionDigest: digestOf(session) }),
    ...(typeof source === "string" && { codeDigest: digestOf(source) }),
    skill: nameIn(request?.skill),
    script: nameIn(request?.script ?? request?.module),
    backend: result.backend,
    outcome: result.error?.code ?? "ok",
    exitCode: result.exitCode,
    durationMs,
    replayed: request?.journal !== undefined,
    packages: [],
    used: [],
    requests: [],
    denied: [...result.denied],
    refused: result.refused.map((one): Refused => ({ ...one })),
    ...found,
  };
}

export const MAX_CALLER = 1024;
