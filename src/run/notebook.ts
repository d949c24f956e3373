/** Runs cells, and loads states. Each cell is an ordinary run, with the runner's policy, limits and log. */

import { RebuildError } from "../contract/rebuild-error.ts";
import { Refusal } from "../contract/refusal.ts";
import type { LoadOptions, RunRequest, RunResult, State } from "../contract/types.ts";
import { Counted } from "../states/counted.ts";
import { type Contents, type Home, StateHandle } from "../states/state.ts";
import { type CellOptions, CellRun } from "./cell.ts";
import { notStarted } from "./result.ts";

/** Carries out a request as a cell. */
export type CarryOut = (request: RunRequest, cell: CellRun) => Promise<RunResult>;

export class Notebook {
  readonly #home: Home;
  readonly #carryOut: CarryOut;

  constructor(home: Home, carryOut: CarryOut) {
    this.#home = home;
    this.#carryOut = carryOut;
  }

  /** Always resolves. */
  async run(request: RunRequest, mayRebuild = true): Promise<RunResult> {
    const given = request.state instanceof StateHandle ? request.state : undefined;
    let result: RunResult;
    try {
      const [first, cell] = await this.#attempt(request, { from: given && StateHandle.contentsOf(given) });
      if (cell.left) first.state = new StateHandle(cell.left, this.#home);
      cell.release();
      if (cell.misfit && given && mayRebuild) {
        await this.#rebuild(given, { signal: request.signal, caller: request.caller });
        return await this.run(request, false);
      }
      result = first;
    } catch (error) {
      const code = request.signal?.aborted ? "aborted" : error instanceof Refusal ? error.code : "invalid_request";
      result = notStarted({ code, message: (error as Error).message });
      if (error instanceof RebuildError) Object.defineProperty(result.error, "cause", { value: error });
    }
    if (given) result.state ??= given;
    return result;
  }

  async load(bytes: Uint8Array, options: LoadOptions = {}): Promise<State> {
    const state = await readState(bytes, this.#home, options);
    try {
      const { signal, caller } = options;
      const from = StateHandle.contentsOf(state);
      const [{ error }, cell] = await this.#attempt({ cell: "", signal, caller }, { from, probe: true });
      cell.release();
      if (cell.misfit) await this.#rebuild(state, options);
      else if (error) throw new Error(`The state cannot be loaded. ${error.message}`);
      return state;
    } catch (error) {
      state.close();
      options.signal?.throwIfAborted();
      throw error;
    }
  }

  /** The caller releases the cell. */
  async #attempt(request: RunRequest, options: CellOptions): Promise<[RunResult, CellRun]> {
    const cell = new CellRun(options).retain();
    return [await this.#carryOut(request, cell), cell];
  }

  async #rebuild(state: StateHandle, options: LoadOptions): Promise<void> {
    const holder = new Counted([StateHandle.contentsOf(state)]).retain();
    try {
      const contents: Contents = StateHandle.contentsOf(state);
      const { rebuild } = await import("./rebuild.ts");
      const attempt = this.#attempt.bind(this);
      StateHandle.renew(state, await rebuild(contents, this.#home.store.limits, options, attempt, holder));
    } finally {
      holder.release();
    }
  }
}

/** A state as its bytes have it. Whether its memory fits shows when a cell starts from it. */
export async function readState(bytes: Uint8Array, home: Home, options: LoadOptions = {}): Promise<StateHandle> {
  if (!(bytes instanceof Uint8Array)) throw new TypeError("loadState takes the Uint8Array that save() gave.");
  const holder = new Counted().retain();
  try {
    const { unpack } = await import("../states/container.ts");
    return new StateHandle(await unpack(bytes, home, options, holder), home);
  } finally {
    holder.release();
  }
}
