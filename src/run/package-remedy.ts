/** Words how to get the modules that a run lacked. It is loaded only when one may have. */

import type { Outcome } from "../contract/backend.ts";
import { normalName, type Packages } from "../contract/packages.ts";
import type { Source } from "../files/source.ts";
import { sitePackages } from "../files/venv.ts";
import { requiredModules } from "../packages/declared.ts";
import { distributionOf, isWellKnown, mayNeedHost } from "../packages/known.ts";
import { modulesOf } from "../packages/names.ts";
import { shellWord } from "../packages/shell-word.ts";
import { RESERVED_MODULES } from "../packages/stdlib-names.ts";
import { canConfine } from "./needs.ts";

export interface PackageRemedy {
  sentences: string[];
  /** Whether `packages add` is all that it takes, so that no process need be offered. */
  enough: boolean;
  /** The module that ended a confined run. */
  absent?: string;
}

export interface Setting {
  /** Completes `skillcell packages` for the runner's folder. A browser has none. */
  command: ((words: string) => string) | undefined;
  /** Unless code ran, which has no requirements. `dir` is set for a skill on disk. */
  skill: { source: Source; dir: string | undefined } | undefined;
  packages: Packages | undefined;
  /** With real bash, code can use what the folder has for confined processes too. */
  hasBash?: boolean;
}

const namesOf = (modules: readonly string[]): string[] => [
  ...new Set(modules.flatMap((module) => distributionOf(module) ?? [])),
];

/**
 * Completes `add`, which ends in its flags. A name that is not well known is never put in a command: the script chose
 * it, and anyone may have published it.
 */
function addSentences(modules: readonly string[], add: (words: string) => string, skill: Setting["skill"]): string[] {
  const required = skill?.dir ? requiredModules(skill.source, modules) : [];
  const rest = modules.filter((module) => !required.includes(module));
  const words = [...namesOf(rest), ...(required.length > 0 ? ["--for", shellWord(skill?.dir as string)] : [])];
  return [
    ...(words.length > 0 ? [`Add it: \`${add(words.join(" "))}\`.`] : []),
    ...(rest.every(distributionOf) ? [] : [`If you know a module's package, add that: \`${add("NAME")}\`.`]),
  ];
}

/** For a run in the sandbox. */
export function packageRemedy(
  modules: readonly string[],
  { command, skill, packages, hasBash }: Setting,
): PackageRemedy {
  const isNative = (module: string): boolean =>
    packages?.native?.wheels.some((wheel) => modulesOf(wheel).includes(module)) ?? false;
  const enough = modules.every((module) => distributionOf(module) && !mayNeedHost(module));
  if (!command) {
    const what = enough ? namesOf(modules).join(", ") : "its package";
    return { sentences: [`Give the runner the wheels of ${what}, and of what that needs, in "packages".`], enough };
  }
  if (enough) {
    // What the folder has only for the host may have been out of the sandbox's reach.
    return {
      sentences: addSentences(modules, (words) => command(`add ${words}`), skill),
      enough: !modules.some(isNative),
    };
  }
  if (modules.every(isNative))
    return { sentences: ["The package folder has it for confined processes, and not for the sandbox."], enough };
  // Code has no process without real bash, which is worth granting for a package that may need the host.
  if ((skill ? skill.dir : hasBash || modules.some(mayNeedHost)) && canConfine()) {
    const sentences = addSentences(modules, (words) => command(`add --native ${words}`), skill);
    return {
      sentences: [...sentences, "Where the sandbox has no wheel, that gets one for a confined process."],
      enough,
    };
  }
  const possible = modules.filter((module) => !mayNeedHost(module));
  const sentences = addSentences(possible, (words) => command(`add ${words}`), skill);
  if (skill?.dir)
    sentences.push(
      `If it has no wheel for the sandbox, declare it, and a process can have it from the skill's venv: \`skillcell setup ${shellWord(skill.dir)}\`.`,
    );
  else if (possible.length < modules.length) sentences.push("It is not known to work in the sandbox.");
  return { sentences, enough };
}

/** How Node, a Python that a script started, and a shell say that something is not installed. */
const NODE_LACKS = /^Error(?: \[\w+\])?: Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)(?:\/[^']*)?'/m;
const PYTHON_LACKS = /^(?:ModuleNotFoundError|\S*python[\d.]*): No module named '?(\w+)'?$/m;
const SHELL_LACKS = /: (\w+): (?:command )?not found$/m;
/** How pip and npm say that they cannot get a package, offline. */
const PIP_LACKS = /^ERROR: No matching distribution found for (\w[\w.-]*)/m;
const NPM_LACKS = /^npm \S+ request to \S+?\/((?:@[\w.-]+%2f)?\w[\w.-]*) failed: cache mode is 'only-if-cached'/m;
const LAST_BYTES = 16_384;

function addByName(absent: string, isKnown: boolean, add: (name: string) => string): PackageRemedy {
  const sentence = isKnown
    ? `Add it: \`${add(absent)}\`.`
    : `If you trust the package of that name, add it: \`${add("NAME")}\`.`;
  return { sentences: [sentence], enough: true, absent };
}

/** For a confined run. `lacked` are the modules that its own Python is known to have missed. */
export function confinedRemedy(
  { stdout, stderr, ending, bash }: Pick<Outcome, "stderr" | "ending"> & Partial<Pick<Outcome, "stdout" | "bash">>,
  lacked: readonly string[],
  { command, skill, packages }: Setting,
): PackageRemedy | undefined {
  if (!command) return undefined;
  const hasFailed = ending.kind === "exit" && ending.code !== 0;
  const said = hasFailed ? new TextDecoder().decode((bash ? stdout : stderr)?.subarray(-LAST_BYTES)) : "";
  const forNode = NODE_LACKS.exec(said)?.[1] ?? NPM_LACKS.exec(said)?.[1]?.replace("%2f", "/");
  if (lacked.length === 0 && forNode && !packages?.npm?.some(({ path }) => path === `node_modules/${forNode}`)) {
    return addByName(forNode, isWellKnown(`npm:${forNode}`), (name) => command(`add npm:${name}`));
  }
  const forPip = PIP_LACKS.exec(said)?.[1];
  if (lacked.length === 0 && forPip)
    return addByName(forPip, isWellKnown(normalName(forPip)), (name) => command(`add --native ${name}`));
  const program = SHELL_LACKS.exec(said)?.[1];
  const inChild = PYTHON_LACKS.exec(said)?.[1] ?? (program && mayNeedHost(program) ? program : undefined);
  const modules = lacked.length === 0 && inChild && !RESERVED_MODULES.has(inChild) ? [inChild] : lacked;
  // A skill's venv may be of another Python than the one that native wheels are chosen for.
  if (modules.length === 0 || (skill && sitePackages(skill.source))) return undefined;
  const sentences = addSentences(modules, (words) => command(`add --native ${words}`), skill);
  return { sentences, enough: true, absent: modules[0] };
}
