import type { ParsedScript } from "unbash";
import * as z from "zod";
import type { Runner } from "../contract/types.ts";
import { presentDisplays } from "./displays.ts";
import { describeGrants } from "./grants.ts";
import { describePackages } from "./packages.ts";
import { Shell } from "./shell/line.ts";
import { canRehearse, checkCommand, FILE_COMMANDS } from "./shell/programs.ts";
import { NO_INPUT, Redirections } from "./shell/redirections.ts";
import { ShellState } from "./shell/state.ts";
import { type StepOptions, Steps } from "./shell/steps.ts";
import { parseLine } from "./shell/syntax.ts";
import { asProgress, clipBytes, defineTool, type Tool } from "./tool.ts";
import type { FileView } from "./view.ts";

const SCOPE =
  "This shell runs Python (a skill's script, a script in the workspace, -c, -m, or a here-document), and " +
  `${FILE_COMMANDS.join(" ")}. It has pipes, redirections, cd, variables, set, $(...), for and if. ` +
  "It can start a skill's .sh or .js script, if the host allows that. There is no other program.";

export function bashTool(view: FileView, runner: Runner, checkChanges: StepOptions["checkChanges"]): Tool {
  const state = new ShellState();
  const { maxTimeoutMs } = runner.limits;
  return defineTool({
    name: "Bash",
    description: () =>
      `${SCOPE} It starts in /work. Files in /work and /tmp last, but each Python starts afresh. ${describePackages(runner)}${describeGrants(runner)}`,
    input: z.object({
      command: z.string().describe("The command line."),
      timeout: z.int().min(1).optional().describe(`Milliseconds for the whole line, at most ${maxTimeoutMs}.`),
    }),
    async run({ command, timeout }, signal, onProgress) {
      const isPackage = (name: string): boolean => runner.knownPackages?.some((one) => one.name === name) ?? false;
      let script: ParsedScript;
      const commands: [words: string[], complete: boolean][] = [];
      try {
        script = parseLine(command, (words, complete) => {
          checkCommand(words, complete, isPackage);
          commands.push([words, complete]);
        });
      } catch (error) {
        throw new Error(`Nothing was run, because ${(error as Error).message}. ${SCOPE}`);
      }
      const timeoutMs = timeout && Math.min(timeout, maxTimeoutMs);
      const steps = new Steps({ runner, view, checkChanges, timeoutMs, signal, listener: asProgress(onProgress) });
      // A command that stands alone is refused by its own run.
      const doubtful = commands.length > 1 ? commands.filter((one) => canRehearse(...one)) : [];
      const refusal = doubtful.length > 0 && (await steps.findRefusal(doubtful.map(([words]) => words)));
      if (refusal) throw new Error(`Nothing was run. ${refusal}`);
      const shell = new Shell(state, { steps, view, isPackage, redirections: new Redirections(view, steps) });
      state.options.clear();
      const failure = await shell.run(script.commands, [NO_INPUT, steps.output, steps.output]).then(
        (status) => (status !== 0 ? `Exit code ${status}` : steps.refused ? "The sandbox refused a step." : ""),
        (error: Error) => error.message,
      );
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
