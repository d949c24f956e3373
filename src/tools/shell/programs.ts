/** What a command's words ask for. Nothing here looks at a file, so a line can be checked before it runs. */

import { type Language, languageOf } from "../../contract/languages.ts";
import { BUILT_INS, checkBuiltIn } from "./built-ins.ts";
import { refuse } from "./syntax.ts";

/** `_skillcell/commands/__init__.py` has the same names. */
export const FILE_COMMANDS: readonly string[] = (
  "[ base64 basename cat chmod cp cut date diff dirname du echo false find grep head ls md5sum mkdir mktemp mv " +
  "printf pwd realpath rm rmdir sed seq sha256sum sleep sort tail tar tee test touch tr true uniq unzip wc xargs zip"
).split(" ");

export type Program =
  | { kind: "built-in"; name: string; argv: string[] }
  | { kind: "command"; words: string[] }
  | { kind: "script"; language: Language; path: string; argv: string[] }
  | { kind: "module"; name: string; argv: string[] }
  /** Without `code`, it is on stdin. */
  | { kind: "code"; code?: string; argv: string[] }
  /** Making or entering an environment, of which the sandbox has just one. */
  | { kind: "nothing" };

export interface Invocation {
  program: Program;
  /** Arguments of a `pip install` that must succeed first. */
  needs?: string[];
  /** Whether Python was told, by `-E` or `-I`, to ignore its variables. */
  isIsolated?: boolean;
}

/** `python3`, or a venv's interpreter. The sandbox has one Python, whichever is named. */
const PYTHON = /^(?:\S*\/)?(?:py|python(?:3(?:\.\d+)?)?)$/;
const INTERPRETER = /^(?:\S*\/)?(bash|sh|node)$/;
const PIP = /^(?:\S*\/)?pip3?$/;
const UV_SWITCHES =
  /^(?:-q|-s|--(?:quiet|script|active|isolated|frozen|locked|offline|all-extras|all-groups|no-(?:config|project|sync|cache|dev|progress)))$/;
const UV_VALUES = /^(?:-p|--(?:python|project|extra|group|index|index-url|exclude-newer))$/;

/** Options of Python that change only what it reports on stderr, and so can be left out. */
const HARMLESS = /^(?:-W (?!e)|-X (?:utf8|dev|faulthandler|importtime|tracemalloc|frozen_modules|no_debug_ranges)\b)/;

/** A word that the command needs is not there, or is not known yet. */
class Incomplete extends Error {}

const needed = (word: string | undefined, what: string): string => {
  if (word === undefined) throw new Incomplete(`it names no ${what}`);
  return word;
};

function python(words: string[]): Program {
  const [first = "-", ...argv] = words;
  if (/^-[uBsEIq]+$/.test(first)) return python(argv);
  if (/^-[WX]/.test(first)) {
    const option = `${first.slice(0, 2)} ${first.slice(2) || needed(argv.shift(), `value for ${first}`)}`;
    return HARMLESS.test(option) ? python(argv) : refuse(`the option \`${option}\` is not supported`);
  }
  if (first === "-") return { kind: "code", argv };
  if (first === "-V" || first === "--version")
    return { kind: "code", code: 'import sys; print("Python", sys.version.split()[0])', argv };
  if (/^-[uB]*c$/.test(first)) return { kind: "code", code: needed(argv.shift(), "code"), argv };
  if (/^-[uB]*m$/.test(first)) {
    const name = needed(argv.shift(), "module");
    if (name === "pip") return { kind: "command", words: ["pip", ...argv] };
    return name === "venv" ? { kind: "nothing" } : { kind: "module", name, argv };
  }
  return first.startsWith("-")
    ? refuse(`the option \`${first}\` is not supported`)
    : { kind: "script", language: "python", path: first, argv };
}

/** A shell or Node runs only a skill's own file. What a model writes never becomes a process. */
function ofSkill(interpreter: string, [first, ...argv]: string[]): Program {
  const [path, language] = [needed(first, "script"), interpreter === "node" ? "javascript" : "shell"] as const;
  if (languageOf(path) === language) return { kind: "script", language, path, argv };
  return refuse(
    `\`${interpreter}\` is not available, except to run a skill's ${interpreter === "node" ? ".js" : ".sh"} script`,
  );
}

function uv([verb, ...words]: string[], isPackage: (name: string) => boolean): Invocation {
  if (verb === "pip") return { program: { kind: "command", words: ["pip", ...words] } };
  if (verb === "add") return { program: { kind: "command", words: ["pip", "install", ...words] } };
  if (verb === "venv" || verb === "sync") return { program: { kind: "nothing" } };
  if (needed(verb, "command of uv") !== "run") refuse(`\`uv ${verb}\` is not available`);
  const needs: string[] = [];
  while (/^-(?!m?$)/.test(words[0] ?? "")) {
    const [flag = "", attached] = (words.shift() as string).split(/=(.*)/s);
    if (flag === "--") break;
    if (UV_SWITCHES.test(flag)) continue;
    const isWith = flag === "--with" || flag === "-w";
    if (!isWith && flag !== "--with-requirements" && !UV_VALUES.test(flag))
      refuse(`\`uv run ${flag}\` is not supported`);
    const value = needed(attached ?? words.shift(), `value for ${flag}`);
    // A comma also parts the bounds of one version, and extras.
    if (isWith) needs.push(...value.split(/,(?=\s*[A-Za-z])(?![^[]*\])/));
    else if (flag === "--with-requirements") needs.push("-r", value);
  }
  const isPython = needed(words[0], "script").startsWith("-");
  return { program: isPython ? python(words) : invocationOf(words, isPackage).program, needs };
}

/** Throws, with the reason, for what cannot be run. A package that `isPackage` knows can be run by its name. */
export function invocationOf(words: readonly string[], isPackage: (name: string) => boolean): Invocation {
  const [name = "", ...argv] = words;
  if (name === "uv") return uv(argv, isPackage);
  const program = (): Program => {
    if (BUILT_INS.includes(name)) return { kind: "built-in", name, argv };
    if (FILE_COMMANDS.includes(name)) return { kind: "command", words: [...words] };
    if (PIP.test(name)) return { kind: "command", words: ["pip", ...argv] };
    if (PYTHON.test(name)) return python(argv);
    const interpreter = INTERPRETER.exec(name)?.[1];
    if (interpreter) return ofSkill(interpreter, argv);
    const language = /\.\w+$/.test(name) ? languageOf(name) : undefined;
    if (language) return { kind: "script", language, path: name, argv };
    const enters = (name === "source" || name === ".") && needed(argv[0], "file").endsWith("/activate");
    if (enters || name === "deactivate") return { kind: "nothing" };
    return isPackage(name)
      ? { kind: "module", name: name.replaceAll("-", "_"), argv }
      : refuse(`\`${name}\` is not available`);
  };
  const options = argv.slice(0, argv.findIndex((word) => !/^-[uBsEIq]+$/.test(word)) >>> 0);
  return { program: program(), isIsolated: PYTHON.test(name) && /[EI]/.test(options.join("")) };
}

/** Whether `which` finds a name. */
export function isProgram(name: string, isPackage: (name: string) => boolean): boolean {
  const isBare = !name.includes("/");
  return (
    isBare &&
    (["uv", "which", ...FILE_COMMANDS].includes(name) || PYTHON.test(name) || PIP.test(name) || isPackage(name))
  );
}

/** Checks a command of which the first words, or with `complete` all, are known. */
export function checkCommand(words: string[], complete: boolean, isPackage: (name: string) => boolean): void {
  try {
    const { program } = invocationOf(words, isPackage);
    if (program.kind === "built-in" && complete) checkBuiltIn(program.name, program.argv);
  } catch (error) {
    if (complete || !(error instanceof Incomplete)) throw error;
  }
}

/** Whether it is a file command that these words alone may show to be unsupported. */
export function canRehearse([name = ""]: string[], complete: boolean): boolean {
  const needsAll = ["[", "seq", "tar", "test", "zip"].includes(name);
  return FILE_COMMANDS.includes(name) && !["echo", "false", "true"].includes(name) && (complete || !needsAll);
}
