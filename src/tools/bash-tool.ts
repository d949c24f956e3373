import type { ParsedScript } from "unbash";
import * as z from "zod";
import type { Runner } from "../contract/types.ts";
import { SESSION_HOME } from "../files/paths.ts";
import { canConfine, GRANT_BASH } from "../run/needs.ts";
import { describeConfined } from "./confined/description.ts";
import { runConfined } from "./confined/line.ts";
import { callsSkillScript, runsHostModule } from "./confined/route.ts";
import { presentDisplays } from "./displays.ts";
import { describeGrants } from "./grants.ts";
import { describePackages } from "./packages.ts";
import { Shell } from "./shell/line.ts";
import { canRehearse, checkCommand, FILE_COMMANDS } from "./shell/programs.ts";
import { NO_INPUT, Redirections } from "./shell/redirections.ts";
import { ShellState } from "./shell/state.ts";
import { type StepOptions, Steps } from "./shell/steps.ts";
import { parseLine } from "./shell/syntax.ts";
import { asProgress, clipBytes, defineTool, type OnProgress, type Tool } from "./tool.ts";
import type { FileView } from "./view.ts";

const SCOPE =
  "This shell runs Python (a skill's script, a script in the workspace, -c, -m, or a here-document), and " +
  `${FILE_COMMANDS.join(" ")}. It has pipes, redirections, cd, variables, set, $(...), for and if. ` +
  "It can start a skill's .sh or .js script, if the host allows that. There is no other program.";

export interface BashOptions extends Partial<Pick<StepOptions, "checkChanges">> {
  /** Whether rules bound which commands may run. Default: they do not. */
  isUnderRules?(): boolean;
  /** The current folder and the variables, which each call changes. Default: those of a new shell. */
  state?: ShellState;
}

export interface Line {
  command: string;
  timeoutMs: number | undefined;
  signal: AbortSignal | undefined;
  onProgress: OnProgress | undefined;
}

export interface LineResult {
  /** What it printed and showed. */
  steps: Steps;
  /** Absent if the line did not get to its end. */
  status?: number;
  /** Empty if it succeeded. */
  failure: string;
}

export const describeBash = (runner: Runner): string =>
  runner.allows?.bash
    ? describeConfined(runner)
    : `${SCOPE} It starts in /work. Files in /work and /tmp last, but each Python starts afresh. ${describePackages(runner)}${describeGrants(runner)}`;

/**
 * Runs a line in the built-in shell or, where the policy allows it and the line calls no skill's script, in real bash.
 * Throws if nothing was run.
 */
export async function runLine(
  { command, timeoutMs, signal, onProgress }: Line,
  view: FileView,
  runner: Runner,
  { checkChanges = async () => {}, isUnderRules, state = new ShellState() }: BashOptions,
): Promise<LineResult> {
  const hasBash = runner.allows?.bash !== undefined;
  // Real programs keep settings and caches there, which do not belong among the results.
  if (hasBash) view.home = SESSION_HOME;
  // Packages that have just been added are not listed until they are read. If they are damaged, a run says so.
  if (runner.packagesCommand && !runner.knownPackages) await runner.packages().catch(() => {});
  const isPackage = (name: string): boolean => runner.knownPackages?.some((one) => one.name === name) ?? false;

  /** The line as the built-in shell would run it, or why that cannot. */
  async function accept(command: string, steps: Steps): Promise<ParsedScript | string> {
    let script: ParsedScript;
    const commands: [words: string[], complete: boolean][] = [];
    try {
      script = parseLine(command, (words, complete) => {
        checkCommand(words, complete, isPackage);
        commands.push([words, complete]);
      });
    } catch (error) {
      return `Nothing was run, because ${(error as Error).message}. ${SCOPE}`;
    }
    if (hasBash && !callsSkillScript(script, view, state)) return "It calls no script of a skill.";
    if (hasBash && commands.some(([words]) => runsHostModule(words, runner))) return "The sandbox lacks its module.";
    // A command that stands alone is refused by its own run.
    const doubtful = commands.length > 1 ? commands.filter((one) => canRehearse(...one)) : [];
    const refusal = doubtful.length > 0 && (await steps.findRefusal(doubtful.map(([words]) => words)));
    return refusal ? `Nothing was run. ${refusal}` : script;
  }

  function runBuiltIn(script: ParsedScript, steps: Steps): Promise<number> {
    const shell = new Shell(state, { steps, view, runner, isPackage, redirections: new Redirections(view, steps) });
    state.options.clear();
    return shell.run(script.commands, [NO_INPUT, steps.output, steps.output]);
  }

  const steps = new Steps({ runner, view, checkChanges, timeoutMs, signal, listener: asProgress(onProgress) });
  const accepted = await accept(command, steps);
  if (typeof accepted === "string" && !hasBash) {
    const mayHaveBash = canConfine() && (!runner.allows || runner.allows.code);
    throw new Error(mayHaveBash ? `${accepted.trimEnd()} ${GRANT_BASH}` : accepted);
  }
  view.makeFolders(command);
  const running =
    typeof accepted === "string"
      ? runConfined(command, { view, state, steps, isUnderRules: isUnderRules?.() ?? false })
      : runBuiltIn(accepted, steps);
  return running.then(
    (status) => {
      const failure = status !== 0 ? `Exit code ${status}` : steps.refused ? "The sandbox refused a step." : "";
      return { steps, status, failure };
    },
    (error: Error) => ({ steps, failure: error.message }),
  );
}

export function bashTool(
  view: FileView,
  runner: Runner,
  { state = new ShellState(), ...options }: BashOptions = {},
): Tool {
  const { maxTimeoutMs } = runner.limits;
  return defineTool({
    name: "Bash",
    description: () => describeBash(runner),
    input: z.object({
      command: z.string().describe("The command line."),
      timeout: z.int().min(1).optional().describe(`Milliseconds for the whole line, at most ${maxTimeoutMs}.`),
    }),
    async run({ command, timeout }, signal, onProgress) {
      const timeoutMs = timeout && Math.min(timeout, maxTimeoutMs);
      const line = { command, timeoutMs, signal, onProgress };
      const { steps, failure } = await runLine(line, view, runner, { ...options, state });
      const output = clipBytes(Buffer.concat(steps.output), "Redirect to a file, then use Read or Grep.").trimEnd();
      const shown = presentDisplays(steps);
      return {
        ...shown,
        text: [output, shown.text, failure].filter(Boolean).join("\n") || "[No output.]",
        isError: failure !== "",
      };
    },
  });
}
