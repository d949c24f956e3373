/** The run that carries out a program. */

import { languageOf } from "../../contract/languages.ts";
import type { Runner, RunRequest } from "../../contract/types.ts";
import { resolvePath, valueOfArgument, WORK } from "../../files/paths.ts";
import { remarkOnFallback } from "../../run/remarks.ts";
import type { FileView, Mount } from "../view.ts";
import type { Program } from "./programs.ts";
import { CommandFailure } from "./state.ts";
import type { Streams } from "./steps.ts";

export interface Setting {
  view: FileView;
  runner: Pick<Runner, "confinedPackages" | "packagesCommand">;
  cwd: string;
  env: Record<string, string>;
  streams: Streams;
  /** The file that stdout is redirected to. */
  outputFile: string | undefined;
  /** Tells the model what a shell's output would not. */
  note(text: string): void;
}

/** What `main` of `_skillcell/commands/__init__.py` is given. */
interface CommandCall {
  commands: string[][];
  cwd: string;
  /** Only find out whether the commands are supported. */
  isRehearsal?: boolean;
  /** The folder of the skill that the command sees, and where the words lead that name its files in another way. */
  skill?: string;
  aliases?: Record<string, string>;
  /** The files that stdin and stdout are redirected to. */
  inputFile?: string;
  outputFile?: string;
  /** Whether stderr goes where stdout does, so that their order counts. */
  joinsStreams?: boolean;
  /** For pip: the packages that a confined process has, and the command that adds one, with `{}` for its name. */
  confinedPackages?: string[];
  addCommand?: string;
}

/** No file of the workspace or of a skill may stand in for a module. */
const COMMAND = `import sys
sys.path[:] = [folder for folder in sys.path if folder and not folder.startswith("/skills/")]
from _skillcell.commands import main
main()`;

/** A run sees one skill: the one that its words or its folder name, or else the active one. */
export function skillFor(words: readonly string[], { view, cwd }: Pick<Setting, "view" | "cwd">): Mount | undefined {
  for (const text of [...words, cwd]) {
    for (const [path] of text.matchAll(/\/(?:skills\/[\w.:-]+|plugins\/[\w.-]+)/g)) {
      const found = view.inSkill(path);
      if (found) return found.mount;
    }
  }
  return view.current;
}

function textOf(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new CommandFailure("python: the code on stdin is not UTF-8");
  }
}

/** A skill's script wins over a file at the same path of the workspace: instructions mean that one. */
export function findScript(path: string, { view, cwd, note }: Pick<Setting, "view" | "cwd" | "note">): string {
  const here = resolvePath(path, cwd);
  const isHere = view.kindOf(here) === "file";
  const skill = view.inSkill(cwd)?.mount ?? view.current;
  const own = skill && resolvePath(path, skill.baseDir);
  if (own && own !== here && cwd === WORK && view.inSkill(own) && view.kindOf(own) === "file") {
    if (isHere) note(`That was the skill's ${path}. The workspace's is ${here}.`);
    return own;
  }
  if (isHere) return here;
  // The last is what a variable for the skill's folder leaves, where nothing has set it.
  const places = skill
    ? [own, view.installed(path), `${skill.baseDir}/scripts/${path}`, `${skill.baseDir}/${path}`]
    : [];
  for (const place of places) {
    const found = place && resolvePath(place);
    // `..` must not lead where the rules, which read the path as written, did not expect.
    if (found && (place === own || !path.split("/").includes("..")) && view.kindOf(found) === "file") return found;
  }
  const why = view.whyAbsent(own ?? here) ?? view.describe();
  throw new CommandFailure(
    `${languageOf(path) === "python" ? "python: " : ""}can't open file ${JSON.stringify(path)}: there is no such file. ${why}`,
    2,
  );
}

export function skillWithModule(name: string, { view, cwd }: Pick<Setting, "view" | "cwd">): Mount | undefined {
  const skill = view.inSkill(cwd)?.mount ?? view.current;
  const path = `${skill?.baseDir}/${name.replaceAll(".", "/")}`;
  return [`${path}.py`, `${path}/__main__.py`].some((file) => view.kindOf(file) === "file") ? skill : undefined;
}

/** Instructions name a skill's files by where it was installed, or as if from its own folder. */
function located(word: string, { view, cwd }: Setting, fromSkill: boolean): string {
  const flag = /^--?[\w-]+=/.exec(word)?.[0] ?? "";
  const path = word.slice(flag.length);
  if (!path.includes("/") || path.length > 1024 || view.kindOf(resolvePath(path, cwd))) return word;
  const own = view.current && fromSkill ? resolvePath(path, view.current.baseDir) : undefined;
  const found = [view.installed(path), own].find((place) => place && view.kindOf(place));
  return found ? flag + found : word;
}

function commandRequest(words: string[], setting: Setting): RunRequest {
  const { view, runner, cwd, env, streams, outputFile } = setting;
  const operands = ["echo", "printf"].includes(words[0] as string) ? [] : words.slice(1);
  // Only the command knows which of its words are files to read, and which are patterns or files to make.
  const aliases = new Map(
    operands.map((word) => [word, located(word, setting, false)] as const).filter(([word, path]) => word !== path),
  );
  // As in Claude Code, a rule against reading a file binds the file commands, and not what a script opens.
  const named = operands.map((word) => resolvePath(aliases.get(word) ?? word, cwd));
  const barred = named.find((path) => !view.mayRead(path) && view.kindOf(path) === "file");
  if (barred) throw new CommandFailure(`${words[0]}: the active skill disallows reading ${barred}`);
  const mount = skillFor([...words.map((word) => aliases.get(word) ?? word), streams.inputFile ?? ""], setting);
  const args: CommandCall = {
    commands: [words],
    cwd,
    skill: mount?.baseDir,
    aliases: Object.fromEntries(aliases),
    inputFile: streams.inputFile,
    outputFile,
    joinsStreams: streams[1] === streams[2],
    ...(words[0] === "pip" && {
      confinedPackages: runner.confinedPackages?.python,
      addCommand: runner.packagesCommand?.("add {}"),
    }),
  };
  const heeded = Object.entries(env).filter(([name]) => /^(?:TZ|TMPDIR|LANG|LC_(?:ALL|COLLATE|CTYPE))$/.test(name));
  return { skill: mount?.skill, code: COMMAND, args, stdin: streams[0], env: Object.fromEntries(heeded) };
}

/** A run without the workspace, in which each command stops as soon as it has understood its words. */
export function rehearsalOf(commands: string[][]): RunRequest {
  return { code: COMMAND, args: { commands, cwd: WORK, isRehearsal: true } satisfies CommandCall };
}

type Runnable = Exclude<Program, { kind: "built-in" | "nothing" }>;

export function requestFor(program: Runnable, setting: Setting): RunRequest {
  const request = buildRequest(program, setting);
  if (program.kind !== "command") {
    const { view } = setting;
    const own = view.mounts.find(({ skill }) => skill === request.skill);
    request.env = { ...view.variables(own), ...request.env };
  }
  const fellBack = (word: string, index: number): boolean => request.argv?.[index] !== located(word, setting, false);
  const own = program.kind === "command" ? [] : program.argv.filter(fellBack).map(valueOfArgument);
  if (own.length > 0) setting.note(remarkOnFallback(own));
  return request;
}

function buildRequest(program: Runnable, setting: Setting): RunRequest {
  if (program.kind === "command") return commandRequest(program.words, setting);
  const { view, cwd } = setting;
  const stdin = setting.streams[0];
  const argv = program.argv.map((word) => located(word, setting, true));
  // In the working directory itself, a skill's script gets a copy of what an argument names.
  const ownArgv = program.argv.map((word) => located(word, setting, cwd !== WORK));
  const common = { argv, env: setting.env, stdin, ...(cwd !== WORK && { cwd }) };
  const mount = skillFor(argv, setting);
  if (program.kind === "code") {
    const code = program.code ?? textOf(stdin);
    const fed = program.code === undefined ? { stdin: "" } : {};
    return { ...common, ...fed, skill: skillFor([code, ...argv], setting)?.skill, code };
  }
  if (program.kind === "module") {
    const { name } = program;
    const skill = skillWithModule(name, setting);
    if (skill) return { ...common, argv: ownArgv, skill: skill.skill, module: name };
    return { ...common, skill: mount?.skill, main: { module: name } };
  }
  const path = findScript(program.path, setting);
  const found = view.inSkill(path);
  if (found && (languageOf(path) ?? "python") !== program.language)
    throw new CommandFailure(`${path} is not a Python script`, 2);
  if (!found && program.language !== "python")
    throw new CommandFailure(`${path} is no skill's script, so it can only be Python`, 126);
  if (found)
    return { ...common, argv: ownArgv, skill: found.mount.skill, script: found.mount.isPlugin ? path : found.relative };
  return { ...common, skill: mount?.skill, main: { file: path } };
}
