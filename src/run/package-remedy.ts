/** Words how to get the modules that a run lacked. It is loaded only when one did. */

import type { Source } from "../files/source.ts";
import { requiredModules } from "../packages/declared.ts";
import { distributionOf } from "../packages/known.ts";
import { shellWord } from "../packages/shell-word.ts";

export interface PackageRemedy {
  sentences: string[];
  /** Whether all of them are well known, so that `packages add` is the thing to try, and no process need be offered. */
  enough: boolean;
}

export interface Setting {
  /** Completes `skillcell packages` for the runner's folder. A browser has none. */
  command: ((words: string) => string) | undefined;
  /** Unless code ran, which has no requirements. `dir` is set for a skill on disk. */
  skill: { source: Source; dir: string | undefined } | undefined;
}

/** A name that is not well known is never put in a command: the script chose it, and anyone may have published it. */
export function packageRemedy(modules: readonly string[], { command, skill }: Setting): PackageRemedy {
  const required = skill?.dir ? requiredModules(skill.source, modules) : [];
  const setup = required.length > 0 && skill?.dir ? `skillcell setup ${shellWord(skill.dir)}` : undefined;
  const rest = modules.filter((module) => !required.includes(module));
  const names = [...new Set(rest.flatMap((module) => distributionOf(module) ?? []))];
  const enough = modules.every(distributionOf);
  if (!command) {
    const what = enough ? names.join(", ") : "its package";
    return { sentences: [`Give the runner the wheels of ${what}, and of what that needs, in "packages".`], enough };
  }
  const words = [...names, ...(setup ? ["--for", shellWord(skill?.dir as string)] : [])];
  const exact = words.length > 0 ? [`Add it: \`${command(`add ${words.join(" ")}`)}\`.`] : [];
  const unnamed = rest.every(distributionOf)
    ? []
    : [`If you know a module's package, add that: \`${command("add NAME")}\`.`];
  const venv =
    setup && !enough ? [`If it has no wheel for the sandbox, a process needs the skill's venv: \`${setup}\`.`] : [];
  return { sentences: [...exact, ...unnamed, ...venv], enough };
}
