/** Which shell a line is for. Only the built-in one gives a skill's script that skill's grants. */

import { type Command, forEachChild, type ParsedScript, type SyntaxNode } from "unbash";
import type { Runner } from "../../contract/types.ts";
import { resolvePath } from "../../files/paths.ts";
import { provides } from "../../packages/known.ts";
import { invocationOf } from "../shell/programs.ts";
import { findScript, skillWithModule } from "../shell/requests.ts";
import type { ShellState } from "../shell/state.ts";
import type { FileView } from "../view.ts";

const VARIABLE = /\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})/g;

/**
 * Whether a line that the built-in shell accepts would start a skill's script. It follows plain assignments and `cd`,
 * but runs nothing. A wrong guess is safe: in real bash the script has only the grants of code.
 */
export function callsSkillScript(script: ParsedScript, view: FileView, state: ShellState): boolean {
  const assigned = new Map<string, string>();
  let { cwd } = state;
  const expand = (text = ""): string =>
    text.replace(VARIABLE, (_, bare, braced, otherwise = "") => {
      const name: string = bare ?? braced;
      return assigned.get(name) || state.get(name, view) || otherwise;
    });

  function isScript({ prefix, name, args }: Command): boolean {
    for (const item of [...prefix, ...args]) {
      if (item.type === "Assignment" && item.value.type === "Word") assigned.set(item.name, expand(item.value.value));
    }
    const words = [name, ...args].flatMap((word) => (word?.type === "Word" ? expand(word.value) : []));
    if (words[0] === "cd" && words[1]) {
      const folder = view.locate(words[1], cwd);
      cwd = (!view.kindOf(folder) && view.installed(words[1])) || resolvePath(folder);
    }
    const { program } = invocationOf(words, () => false);
    if (program.kind === "module") return skillWithModule(program.name, { view, cwd }) !== undefined;
    return program.kind === "script" && view.inSkill(findScript(program.path, { view, cwd, note() {} })) !== undefined;
  }

  let found = false;
  const visit = (node: SyntaxNode): void => {
    try {
      found ||= node.type === "Command" && isScript(node);
    } catch {
      // There is no such script, or only running the line can tell.
    }
    forEachChild(node, visit);
  };
  if (view.mounts.length > 0) visit(script);
  return found;
}

/** Whether a command is `python -m` for a package that only a confined process has, which makes it another program. */
export function runsHostModule(words: readonly string[], { knownPackages = [], confinedPackages }: Runner): boolean {
  const module = /^\S*python[\d.]* (?:-[uB] )*-m (\w+)/.exec(words.join(" "))?.[1];
  const isIn = (names: string[] = []): boolean => names.some((name) => module && provides(name, module));
  return isIn(confinedPackages?.python) && !isIn(knownPackages.map(({ name }) => name));
}
