/** One conversation's cells: each starts from the variables that the last one left, and from a workspace's files. */

import type { Runner, RunRequest, RunResult, State } from "../contract/types.ts";
import { quoted } from "../files/quote.ts";
import type { Changes, Workspace } from "../files/workspace.ts";
import { remarksOn } from "../run/remarks.ts";
import { presentDisplays } from "./displays.ts";
import { resultText } from "./run-skill-script.ts";
import { clip, clipBytes, type ToolResult } from "./tool.ts";

const ADVICE = "Print less, or write to a file.";
const UNDONE = "The call was undone: variables and files are as they were before it.";

/** What a model must know about what a cell left. `isKept` says whether the next cell starts from its state. */
export function remarksOnCell({ unsaved, replay }: RunResult, isKept: boolean): string[] {
  // Without a replay it never started.
  if (!isKept) return replay ? [UNDONE] : [];
  if (!unsaved) return [];
  return [`${quoted(unsaved)} is in an open transaction, so its changes are not saved yet. Commit to save them.`];
}

export class Cells {
  /** What the next cell starts from. It is closed when another takes its place. */
  state: State | undefined;
  readonly #runner: Runner;
  readonly #workspace: Workspace;
  readonly #checkChanges: ((changes: Changes) => Promise<void>) | undefined;

  /** `checkChanges` throws if the rules do not let these files change. */
  constructor(runner: Runner, workspace: Workspace, checkChanges?: (changes: Changes) => Promise<void>) {
    this.#runner = runner;
    this.#workspace = workspace;
    this.#checkChanges = checkChanges;
  }

  /** Keeps all that a cell did to variables and files, or none of it. One cell must end before the next starts. */
  async run(request: RunRequest, restart = false): Promise<ToolResult> {
    const state = restart ? undefined : this.state;
    const { result, notes, failure } = await this.#workspace.step(
      (files) => this.#runner.run({ ...request, state, ...files }),
      this.#checkChanges,
    );
    const left = result.state === state ? undefined : result.state;
    const isKept = left !== undefined && failure === undefined;
    (isKept ? this.state : left)?.close();
    if (isKept) this.state = left;

    const withStdout = result.ok && result.displays.length > 0;
    const shown = presentDisplays(result, withStdout ? { withStdout, advice: ADVICE } : {});
    const printed = (bytes: Uint8Array): string => clipBytes(bytes, ADVICE).trim();
    const output = result.ok
      ? [withStdout ? shown.text : printed(result.stdoutBytes), printed(result.stderrBytes)]
      : [resultText(result), shown.text];
    const value = clip(result.value ?? "", "Look at a part of it.");
    const remarks = [...remarksOn(result), ...notes, failure, ...remarksOnCell(result, isKept)];
    const written = isKept ? Object.keys(result.files) : [];
    return {
      ...shown,
      text: [...output, value, ...remarks].filter(Boolean).join("\n"),
      isError: !result.ok || failure !== undefined,
      ...(written.length > 0 && { remark: `Wrote ${quoted(written)}.` }),
    };
  }

  /** Frees the variables. A later cell starts afresh. */
  close(): void {
    this.state?.close();
    this.state = undefined;
  }
}
