/** Carries out a line in real bash, on a session's files and with its shell's folder and variables. */

import { namesCode } from "../../backends/process/command.ts";
import { quoted } from "../../files/quote.ts";
import { NO_INPUT } from "../shell/redirections.ts";
import type { ShellState } from "../shell/state.ts";
import type { Steps } from "../shell/steps.ts";
import type { FileView } from "../view.ts";
import { withSkillPaths } from "./skill-paths.ts";

export interface ConfinedLine {
  view: FileView;
  state: ShellState;
  steps: Steps;
  /** Rules bound which commands may run, so no earlier line may choose what one of those loads. */
  isUnderRules: boolean;
}

/** The exit code. Throws if the line did not finish, or its changes were not kept. */
export async function runConfined(
  command: string,
  { view, state, steps, isUnderRules }: ConfinedLine,
): Promise<number> {
  const lasting = (env: Record<string, string>): [string, string][] =>
    Object.entries(env).filter(([name]) => !isUnderRules || !namesCode(name));
  const { skill, baseDir } = view.current ?? {};
  const given: Record<string, string> = {
    ...view.variables(),
    ...(baseDir && { CLAUDE_SKILL_DIR: baseDir, SKILL_DIR: baseDir }),
  };
  const bash = {
    // A line copied from a file with CRLF ends would hand its last argument a carriage return.
    line: withSkillPaths(command.replaceAll("\r\n", "\n"), view),
    skills: [...new Set(view.mounts.map((mount) => mount.skill))].filter((other) => other !== skill),
    hidden: view.unreadable(),
  };
  const env = Object.fromEntries(lasting({ ...given, ...state.env }));
  const result = await steps.carryOut({ bash, skill, cwd: state.cwd, env }, [NO_INPUT, steps.output, steps.output]);
  const { memory } = result.bash ?? {};
  if (memory) {
    const own = lasting(memory.env).filter(([name, value]) => given[name] !== value);
    state.adopt({ cwd: memory.cwd, env: Object.fromEntries(own) });
  } else steps.note("The current folder and the variables are as before: bash ended early, or they are too large.");
  if (result.missing)
    steps.note(`Only files, folders and links with UTF-8 names last, so not ${quoted(result.missing)}.`);
  state.status = result.exitCode ?? 0;
  return state.status;
}
