/** One call of a session, from its turn to its result. `run_python` and `run_command` differ only in the middle. */

import * as z from "zod";
import { RebuildError } from "../../contract/rebuild-error.ts";
import { invalid, Refusal } from "../../contract/refusal.ts";
import type { FileValue, RunRequest, RunResult, State } from "../../contract/types.ts";
import { insidePath, isAtOrBelow } from "../../files/paths.ts";
import { quoted } from "../../files/quote.ts";
import { isAscii } from "../../files/spelling.ts";
import type { SkillRegistry } from "../../skills/registry.ts";
import { Chunk } from "../../states/chunks.ts";
import { contentOf, type Entry, NO_BYTES, type Tree } from "../../states/files.ts";
import { OUTSIDE } from "../../states/outside.ts";
import type { ToolResult } from "../../tools/tool.ts";
import { type Remarks, refused, toToolResult } from "../run-result.ts";
import type { RunToolOptions } from "../run-tool.ts";
import { type StepToSave, saveStep } from "./saving.ts";
import { contentsOf, filesOf, infoOf, type Session } from "./session.ts";
import type { Sessions, Turn } from "./sessions.ts";
import { WorkspaceView } from "./workspace-view.ts";

export interface SessionToolOptions extends RunToolOptions {
  sessions: Sessions;
  idleMs: number;
  registry: SkillRegistry;
  /** Whether the runner gives the same bytes on any day, so that files cannot have their own times. */
  isDeterministic: boolean;
}

export const sessionInput = z
  .string()
  .optional()
  .describe("The session that an earlier result named, to continue it. Without it the call starts afresh.");

export const sessionWorkspaceInput = {
  inputs: z.array(z.string()).optional().describe("Paths of the workspace: secrets to show, and files to overwrite."),
  overwrite: z.boolean().optional().describe("Lets the call replace the user's files that it names. Default false."),
};

/** What every call of a session gives. */
export interface Call {
  session?: string | undefined;
  inputs?: string[] | undefined;
  overwrite?: boolean | undefined;
  /** The code or the command line, and the paths that it may name. */
  text: string;
  mentioned: string[];
  /** The files that come with it. */
  files?: RunRequest["files"];
  /** Times that replace those on the disk, by path. */
  timeOf?: (path: string) => number | undefined;
  signal: AbortSignal | undefined;
}

/** A session's variables could not be made again on this server. Its message is for the model. */
class VariablesLost extends Refusal {
  constructor({ cell, message }: RebuildError) {
    const cause = /, and (.*?)[.\n]/s.exec(message)?.[1] ?? `cell ${cell} went another way`;
    super(
      "crashed",
      "This session's variables are lost, and the call was not carried out. The server's Python or packages have " +
        `changed, so the session had to be rebuilt, but ${cause}. Its files are kept. Go on with the same ` +
        '"session", and import and define again what you need.',
    );
  }
}

export class Step {
  readonly turn: Turn;
  readonly view: WorkspaceView;
  /** What the session will be after this call. Its `ledger` counts only once a cell has entered the view's edits. */
  next: Session;
  /** The call's `inputs`, as relative paths. */
  readonly inputs: string[];
  readonly startedMs: number = Date.now();
  readonly #call: Call;
  readonly #options: SessionToolOptions;

  /** Throws a `Refusal`. */
  constructor(turn: Turn, call: Call, options: SessionToolOptions) {
    const { workspace } = options;
    this.turn = turn;
    this.next = turn.session;
    this.#call = call;
    this.#options = options;
    this.view = new WorkspaceView(workspace?.source(), turn.session.ledger, call.timeOf ?? (() => undefined));
    if (!workspace && call.inputs?.length) invalid('"inputs" needs a server started with --workspace.');
    this.inputs = (call.inputs ?? []).map((input) => {
      const path = workspace?.pathOf(input);
      const exists =
        path !== undefined &&
        (path === "" || workspace?.find(path, this.view.source) || this.view.ledger.unsaved.has(path));
      return exists ? path : invalid(`${quoted([input])} is not in the workspace.`);
    });
    for (const path of this.inputs) this.view.reveal(path, true);
    for (const path of call.mentioned) if (path.includes("/") || !isAscii(path)) this.view.reveal(path, false);
    this.view.watch(this.#given());
  }

  get isContinued(): boolean {
    return Boolean(this.#call.session);
  }

  #given(): string[] {
    return Object.keys(this.#call.files ?? {}).flatMap((path) => insidePath(path) ?? []);
  }

  /** Runs a cell on the session's files, with the view's edits. If it leaves a state, `next` has that. */
  async runCell(request: RunRequest): Promise<RunResult> {
    const { state } = this.next;
    const result = await this.#run({ ...request, state, [OUTSIDE]: this.view } as RunRequest);
    const { cause } = (result.error ?? {}) as { cause?: unknown };
    if (cause instanceof RebuildError && state) {
      await this.#startOver(state);
      throw new VariablesLost(cause);
    }
    if (result.state === state) return result;
    this.#advance({ state: result.state, ledger: this.view.ledger });
    this.view.edits = [];
    return result;
  }

  #run(request: RunRequest): Promise<RunResult> {
    const { runner, caller } = this.#options;
    return runner.run({ ...request, caller, session: this.turn.name, signal: this.#call.signal });
  }

  #advance(change: Pick<Session, "state" | "ledger">): void {
    this.discard();
    this.next = { ...this.next, ...change };
  }

  /** Closes the state that this call has made. */
  discard(): void {
    if (this.next.state !== this.turn.session.state) this.next.state?.close();
  }

  /** Gives the session a fresh interpreter, with its own files. The workspace's enter again with the next call. */
  async #startOver(state: State): Promise<void> {
    const { files, tmpFiles } = filesOf(state);
    const ledger = structuredClone(this.next.ledger);
    const own = ownFiles(files);
    const staysOwn = (path: string): boolean => Object.hasOwn(own, path) && contentOf(files.get(path)) !== undefined;
    for (const [folder, shown] of ledger.folders) {
      for (const name of shown.keys()) if (!staysOwn(folder + name)) shown.delete(name);
    }
    const result = await this.#run({ cell: "", files: own, tmpFiles: ownFiles(tmpFiles) });
    if (result.error) throw new Refusal(result.error.code, result.error.message);
    this.#advance({ state: result.state, ledger });
  }

  /** Saves what the call wrote. `isKept` says whether the session has it too. */
  async save(result: RunResult, isKept: boolean): Promise<Remarks> {
    const { overwrite, text, mentioned, signal } = this.#call;
    const { workspace } = this.#options;
    if (!workspace || signal?.aborted) return {};
    const [named, given] = [new Set(mentioned), new Set(this.#given())];
    const mayReplace: StepToSave["mayReplace"] = (path) =>
      overwrite === true &&
      !given.has(path) &&
      (named.has(path) || this.inputs.some((input) => input === "" || isAtOrBelow(path, input)));
    const { state } = this.next;
    const { files, withheld = [] } = isKept && state ? contentsOf(state) : {};
    const view = isKept ? this.view : new WorkspaceView(this.view.source, this.view.ledger, () => undefined);
    const { startedMs } = this;
    const remarks = await saveStep(workspace, view, {
      result,
      text,
      tree: files?.files,
      withheld,
      startedMs,
      mayReplace,
    });
    // Of a step that the session does not have, only the files that it added count, so that the next try can finish them.
    if (!isKept && Object.keys({ ...result.files, ...result.tmpFiles }).length > 0) {
      this.next = { ...this.next, ledger: { ...this.next.ledger, made: view.ledger.made } };
    }
    return remarks;
  }
}

/** An entry of a state or of a workspace, as a request takes it. */
export const toFileValue = (entry: Entry, data: Uint8Array): FileValue =>
  "link" in entry ? { link: entry.link } : { data, ...infoOf(entry) };

/** Those of a tree that do not come from the workspace, and that a request can name. */
function ownFiles(tree: Tree): Record<string, FileValue> {
  const own = [...tree].flatMap(([path, entry]) => {
    const content = contentOf(entry);
    if (insidePath(path) !== path) return [];
    return !content || content instanceof Chunk ? [[path, toFileValue(entry, content?.bytes ?? NO_BYTES)]] : [];
  });
  return Object.fromEntries(own);
}

/** Takes the session's turn, lets `work` make the step, and keeps it before the call is answered. */
export async function callInSession(
  call: Call,
  options: SessionToolOptions,
  work: (step: Step) => Promise<[RunResult, Remarks]>,
): Promise<ToolResult> {
  let turn: Turn;
  try {
    turn = await options.sessions.begin(call.session || undefined, call.signal);
  } catch (error) {
    return toToolResult(refused(error), options, options.maxBytes);
  }
  let result: RunResult;
  let remarks: Remarks;
  let failure: string | undefined;
  let step: Step | undefined;
  try {
    try {
      step = new Step(turn, call, options);
      [result, remarks] = await work(step);
    } catch (error) {
      [result, remarks] = [refused(error), {}];
    }
    const next = step?.next ?? turn.session;
    // Nobody will see the answer to a cancelled call, so the session stays where its model thinks it is.
    if (call.signal?.aborted && remarks.savedIn === undefined) step?.discard();
    else if (next !== turn.session || !call.session) failure = await turn.keep(next);
    await step?.view.settle();
  } finally {
    await turn.end();
  }
  const notes = [...turn.notes, ...(remarks.notes ?? [])];
  const session = failure && !call.session ? undefined : turn.name;
  return toToolResult(result, options, options.maxBytes, {
    ...remarks,
    notes,
    session,
    failure: failure ?? remarks.failure,
  });
}
