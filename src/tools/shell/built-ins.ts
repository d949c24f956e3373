/** The commands that change the shell itself, and so cannot run in the sandbox. */

import { resolvePath } from "../../files/paths.ts";
import type { FileView } from "../view.ts";
import { CommandFailure, Exit, isName, type ShellOption, type ShellState } from "./state.ts";
import type { Streams } from "./steps.ts";
import { refuse } from "./syntax.ts";
import { followPath } from "./wildcards.ts";

export interface BuiltInContext {
  state: ShellState;
  view: FileView;
  streams: Streams;
  /** Whether a name is that of a program. */
  isProgram(name: string): boolean;
}

/** The letters of the options that each takes. `set` reads its own, and the others take none. */
const FLAGS: Readonly<Record<string, string>> = { cd: "LP", command: "v", export: "", unset: "vf", which: "a" };
export const BUILT_INS: readonly string[] = [":", "exit", "set", ...Object.keys(FLAGS)];
const BUILT_INTO_BASH = new Set(
  ": . [ cd command echo exit export false printf pwd set source test true unset".split(" "),
);

/** By letter and by name. Those without a value change nothing in a shell that has no functions, traps or history. */
const OPTIONS = new Map<string, ShellOption | undefined>();
for (const [letter, name] of Object.entries({
  a: "allexport",
  e: "errexit",
  C: "noclobber",
  f: "noglob",
  u: "nounset",
  x: "xtrace",
} as const)) {
  OPTIONS.set(letter, name).set(name, name);
}
OPTIONS.set("pipefail", "pipefail");
for (const name of ["E", "errtrace", "T", "functrace", "H", "histexpand", "h", "hashall", "history"])
  OPTIONS.set(name, undefined);

function optionsOfSet(argv: readonly string[]): [option: ShellOption | undefined, isOn: boolean][] {
  const words = [...argv];
  const changes: [ShellOption | undefined, boolean][] = [];
  do {
    const word = words.shift() ?? "";
    if (!/^[-+]\w+$/.test(word)) refuse("`set` is supported only with options");
    for (const letter of word.slice(1)) {
      const name = letter === "o" ? (words.shift() ?? "") : letter;
      if (!OPTIONS.has(name) || (letter === "o" && name.length < 2))
        refuse(`\`set ${word[0]}${letter === "o" ? `o ${name}` : letter}\` is not supported`);
      changes.push([OPTIONS.get(name), word.startsWith("-")]);
    }
  } while (words.length > 0);
  return changes;
}

function split(name: string, argv: readonly string[]): { flags: string; operands: string[] } {
  const operands = [...argv];
  let flags = "";
  while (FLAGS[name] !== undefined && /^-./.test(operands[0] ?? "")) {
    const word = operands.shift() as string;
    if (word === "--") break;
    if ([...word.slice(1)].some((letter) => !FLAGS[name]?.includes(letter)))
      refuse(`\`${name} ${word}\` is not supported`);
    flags += word.slice(1);
  }
  if (name === "command" && !flags) refuse("`command` is supported only with -v");
  if (name === "export" && operands.length === 0) refuse("`export` is supported only with a name");
  return { flags, operands };
}

/** Throws for what `runBuiltIn` would refuse. */
export function checkBuiltIn(name: string, argv: readonly string[]): void {
  if (name === "set") optionsOfSet(argv);
  else split(name, argv);
}

function changeFolder([given, ...extra]: string[], { state, view, streams }: BuiltInContext): void {
  if (extra.length > 0) throw new CommandFailure("cd: too many arguments");
  const variable = given === "-" ? "OLDPWD" : "HOME";
  const path = given === undefined || given === "-" ? state.get(variable, view) : given;
  if (path === undefined) throw new CommandFailure(`cd: ${variable} is not set`);
  const own = view.current && !path.startsWith("/") ? resolvePath(path, view.current.baseDir) : undefined;
  // `cd ..` goes back the way that it came, also through a link.
  const here = followPath(path, state.cwd, view) && resolvePath(path.startsWith("/") ? path : `${state.cwd}/${path}`);
  const places = [here, view.installed(path), path.includes("..") ? undefined : own];
  const folder = places.find((place) => place && view.kindOf(place));
  if (!folder || view.kindOf(folder) !== "folder")
    throw new CommandFailure(`cd: ${path}: there is no such folder. ${view.describe()}`);
  state.set("OLDPWD", state.get("PWD", view));
  state.set("PWD", folder);
  state.cwd = folder;
  if (given === "-") streams[1].push(Buffer.from(`${folder}\n`));
}

function exit(argv: string[], { state, streams }: BuiltInContext): never {
  const [code = `${state.status}`, ...extra] = argv[0] === "--" ? argv.slice(1) : argv;
  const isNumber = /^\s*[-+]?\d{1,18}\s*$/.test(code);
  if (isNumber && extra.length === 0) throw new Exit(Number(BigInt.asUintN(8, BigInt(code))));
  streams[2].push(Buffer.from("exit: it takes one number\n"));
  throw new Exit(isNumber ? 1 : 2);
}

function exportAll(operands: string[], { state, view }: BuiltInContext): void {
  const invalid = operands.filter((word) => {
    const [, name = "", append, value] = /^(\w+)(?:(\+?)=(.*))?$/s.exec(word) ?? [];
    if (!isName(name)) return true;
    const before = append || value === undefined ? state.get(name, view) : "";
    if (before !== undefined || value !== undefined) state.set(name, (before ?? "") + (value ?? ""));
    state.export(name);
    return false;
  });
  if (invalid.length > 0) throw new CommandFailure(`export: ${JSON.stringify(invalid[0])} is not a variable's name`);
}

/** `which` fails if any name is unknown, and `command -v` if all are. */
function locate(name: string, operands: string[], { streams, isProgram }: BuiltInContext): void {
  const found = operands.flatMap((word) => {
    if (name === "command" && BUILT_INTO_BASH.has(word)) return word;
    return !isProgram(word) ? [] : word.includes("/") ? word : `/usr/bin/${word}`;
  });
  streams[1].push(Buffer.from(found.map((path) => `${path}\n`).join("")));
  const wanted = name === "which" ? Math.max(operands.length, 1) : Math.min(operands.length, 1);
  if (found.length < wanted) throw new CommandFailure("");
}

/** Throws a `CommandFailure` unless it succeeds. */
export function runBuiltIn(name: string, argv: string[], context: BuiltInContext): void {
  const { state } = context;
  const { flags, operands } = split(name, argv);
  if (name === "cd") changeFolder(operands, context);
  if (name === "exit") exit(operands, context);
  if (name === "export") exportAll(operands, context);
  if (name === "command" || name === "which") locate(name, operands, context);
  if (name === "unset" && !flags.includes("f")) {
    for (const variable of operands.filter(isName)) state.set(variable, undefined);
    if (flags && !operands.every(isName)) throw new CommandFailure("unset: that is not a variable's name");
  }
  for (const [option, isOn] of name === "set" ? optionsOfSet(argv) : []) {
    if (option) state.options[isOn ? "add" : "delete"](option);
  }
}
