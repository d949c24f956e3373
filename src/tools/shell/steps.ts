/** The runs of one Bash line. Each is fresh, and only the workspace and the pipes pass between them. */

import { setImmediate as nextTurn } from "node:timers/promises";
import type { Display, OutputListener, Runner, RunRequest, RunResult } from "../../contract/types.ts";
import type { Changes } from "../../files/workspace.ts";
import { sizeOfDisplays } from "../../run/displays.ts";
import { remarksOn } from "../../run/remarks.ts";
import type { FileView } from "../view.ts";
import { layoutRemedy } from "./layout-remedy.ts";
import type { Program } from "./programs.ts";
import { rehearsalOf } from "./requests.ts";

export type Sink = Uint8Array[];

/** What a command reads, and where it prints. */
export interface Streams {
  0: Uint8Array;
  1: Sink;
  2: Sink;
  /** The file that stdin is redirected from. */
  inputFile?: string;
}

export interface StepOptions {
  runner: Runner;
  view: FileView;
  /** Throws if the rules do not let these files change. */
  checkChanges(changes: Changes): Promise<void>;
  /** For the whole line. */
  timeoutMs: number | undefined;
  signal: AbortSignal | undefined;
  /** Gets what goes to the terminal, as it comes. */
  listener: OutputListener | undefined;
}

/** As on the command line. */
const REFUSED = 126;
/** What a file command exits with when GNU's would have done something that it cannot. Its stderr says what. */
const UNSUPPORTED = 254;
const SLICE_MS = 20;

/** How long a `sleep` that succeeded has taken. In the sandbox that time passes at once. */
function sleptMs([name, ...lengths]: readonly string[]): number {
  const seconds = (length: string): number =>
    (Number.parseFloat(length) || 0) * ({ m: 60, h: 3600, d: 86_400 }[length.slice(-1)] ?? 1);
  return name === "sleep" ? Math.ceil(1000 * lengths.reduce((sum, length) => sum + seconds(length), 0)) : 0;
}

export class Steps {
  /** What a terminal would have shown. */
  readonly output: Sink = [];
  /** What the runs showed. No pipe or redirection takes it. */
  readonly displays: Display[] = [];
  /** Whether a run was refused something, which no `||` or `;` may hide. */
  refused = false;
  readonly #options: StepOptions;
  readonly #deadline: number;
  #printed = 0;
  #sliceEnd = performance.now() + SLICE_MS;

  constructor(options: StepOptions) {
    this.#options = options;
    this.#deadline = performance.now() + (options.timeoutMs ?? options.runner.limits.maxTimeoutMs);
  }

  note(text: string): void {
    const last = this.output.findLast(({ length }) => length > 0);
    this.output.push(Buffer.from(`${last && last.at(-1) !== 10 ? "\n" : ""}[${text}]\n`));
  }

  /** Throws when the line must end. A loop that starts no run must still let the host's event loop turn. */
  async check(): Promise<void> {
    if (performance.now() > this.#sliceEnd) {
      await nextTurn();
      this.#sliceEnd = performance.now() + SLICE_MS;
    }
    this.#options.signal?.throwIfAborted();
    if (performance.now() > this.#deadline) throw new Error("The command was stopped: its time is up.");
    const { outputBytes, fileBytes } = this.#options.runner.limits;
    if (this.#printed > outputBytes + fileBytes) throw new Error("The command was stopped: it printed too much.");
  }

  /** Makes all of the changes or, with an error that ends the line, none. */
  async commit(changes: Changes): Promise<void> {
    await this.#options.checkChanges(changes);
    this.#options.view.workspace.apply(changes);
  }

  /** Why one of these file commands would be refused, whatever files there are. */
  async findRefusal(commands: string[][]): Promise<string | undefined> {
    const { runner, signal } = this.#options;
    const { exitCode, stderr } = await runner.run({ ...rehearsalOf(commands), signal });
    return exitCode === UNSUPPORTED ? stderr : undefined;
  }

  /** The exit code. Throws when the line cannot go on. */
  async run(request: RunRequest, streams: Streams, program: Program): Promise<number> {
    const { exitCode, error } = await this.carryOut(request, streams, program.kind === "command");
    if (program.kind === "command" && exitCode === 0) this.#options.view.workspace.passTime(sleptMs(program.words));
    const isLacking =
      program.kind === "command" ? program.words[0] === "pip" && error : error?.code === "needs_process";
    if (isLacking && this.#options.runner.allows?.bash && !(request.script ?? request.module))
      this.note("Beside a skill's script, that ran in the sandbox. In a call of its own it gets real bash.");
    return exitCode || (error ? REFUSED : 0);
  }

  /** Makes a run on the workspace, and passes on what it printed. Throws when the line cannot go on. */
  async carryOut(request: RunRequest, streams: Streams, isFileCommand = false): Promise<RunResult> {
    const { runner, view, signal, listener, timeoutMs: given } = this.#options;
    const left = Math.max(1, Math.round(this.#deadline - performance.now()));
    const timeoutMs = given === undefined ? Math.min(left, runner.limits.timeoutMs) : left;
    const onOutput: OutputListener | undefined =
      listener && ((stream, bytes) => streams[stream === "stdout" ? 1 : 2] === this.output && listener(stream, bytes));
    const { result, notes, failure } = await view.workspace.step(async (files) => {
      const fallback = runner.allows?.bash && ("confined" as const);
      const result = await runner.run({ ...request, ...files, fallback, timeoutMs, signal, onOutput });
      // No `||` or pipe may take this for the command's answer, and none of its changes are kept.
      if (isFileCommand && result.exitCode === UNSUPPORTED) throw new Error(result.stderr);
      return result;
    }, this.#options.checkChanges);
    const { error, exitCode, stdoutBytes, stderrBytes } = result;
    this.#printed += stdoutBytes.length + stderrBytes.length + sizeOfDisplays(result.displays);
    for (const display of result.displays) this.displays.push(display);
    if (exitCode === null || failure) {
      // The workspace is as it was, and the line ends. What was printed is shown, wherever it was meant to go.
      this.output.push(stdoutBytes, stderrBytes);
      throw new Error(failure ?? error?.summary ?? error?.message);
    }
    streams[1].push(stdoutBytes);
    streams[2].push(stderrBytes);
    const remedy = layoutRemedy(request, result, view, runner);
    for (const note of [error?.summary, ...remarksOn(result), remedy, ...notes]) if (note) this.note(note);
    // A failed import is often just a test of whether a package is there, and then it is no secret.
    this.refused ||= error?.code === "needs_process" && (exitCode === 0 || result.refused.length > 0);
    return result;
  }
}
