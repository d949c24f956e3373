/** States cross the queue as bytes, so any worker can continue one, and none keeps anything between jobs. */

import { emptyOutcome } from "../contract/backend.ts";
import { RebuildError } from "../contract/rebuild-error.ts";
import type { LoadOptions, Runner, RunRequest, RunResult, State } from "../contract/types.ts";
import { readState } from "../run/notebook.ts";
import { rebuildError } from "../run/rebuild.ts";
import { notStarted, resultOf } from "../run/result.ts";
import { type Home, StateHandle } from "../states/state.ts";
import type { Reply, Work } from "./protocol.ts";

const ANY = { portable: false };

/** The worker's end. `run` carries out the request, with the state that the job has brought. */
export async function serveCell(
  runner: Runner,
  { state: sent, onlyLoad }: Work,
  { signal, caller, timeoutMs }: RunRequest,
  run: (state: State | undefined) => Promise<RunResult>,
): Promise<Reply> {
  let given: State | undefined;
  let left: State | undefined;
  try {
    const options = { signal, caller, ...(onlyLoad && { timeoutMs }) };
    given = sent === undefined ? undefined : await runner.loadState(Buffer.from(sent, "base64"), options);
    const result = onlyLoad ? resultOf(emptyOutcome({ kind: "closed" }), "sandbox", 0, undefined) : await run(given);
    left = onlyLoad ? given : result.state;
    const isNew = left !== given || (onlyLoad && given?.rebuilt);
    return Object.assign(result, { state: undefined, stateBytes: isNew ? await left?.save(ANY) : undefined });
  } catch (error) {
    const failure = notStarted({
      code: signal?.aborted ? "aborted" : "invalid_request",
      message: (error as Error).message,
    });
    return Object.assign(failure, error instanceof RebuildError && { differsAt: error.cell ?? 0 });
  } finally {
    given?.close();
    left?.close();
  }
}

export const encodeState = async (state: State): Promise<string> =>
  Buffer.from(await state.save(ANY)).toString("base64");

/** The client's end: a cell's reply as its result. */
export async function withState(reply: Reply, request: RunRequest, home: Home): Promise<RunResult> {
  const { stateBytes } = reply;
  delete reply.stateBytes;
  delete reply.differsAt;
  let result: RunResult = reply;
  try {
    if (stateBytes) result.state = await readState(stateBytes, home, { caller: request.caller });
  } catch (error) {
    result = notStarted({ code: "memory_limit", message: (error as Error).message });
  }
  if (request.state instanceof StateHandle) result.state ??= request.state;
  return result;
}

/** Only a worker can tell whether a state fits. `ask` has one load it. */
export async function loadOnWorker(
  bytes: Uint8Array,
  home: Home,
  options: LoadOptions,
  ask: (state: State) => Promise<Reply>,
): Promise<State> {
  const state = await readState(bytes, home, options);
  try {
    const { error, differsAt, stateBytes } = await ask(state);
    options.signal?.throwIfAborted();
    if (error && differsAt !== undefined) {
      throw rebuildError(StateHandle.contentsOf(state), error.message, differsAt || undefined);
    }
    if (error) throw new Error(error.message);
    if (!stateBytes) return state;
    const rebuilt = await readState(stateBytes, home, options);
    state.close();
    return Object.assign(rebuilt, { rebuilt: true });
  } catch (error) {
    state.close();
    throw error;
  }
}
