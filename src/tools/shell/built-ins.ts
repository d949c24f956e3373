/** The commands that change the shell itself, and so cannot run in the sandbox. */

import { resolvePath, TMP, WORK } from "../../files/paths.ts";
import type { FileView } from "../view.ts";
import { CommandFailure } from "./requests.ts";
import { refuse } from "./syntax.ts";
import { MAX_TEXT } from "./words.ts";

/** Ends a line, or a subshell. */
export class Exit {
  readonly status: number;

  constructor(status: number) {
    this.status = status;
  }
}

/** What lasts from one command to the next, and from call to call. */
export class ShellState {
  cwd: string = WORK;
  previous: string = WORK;
  status = 0;
  /** `set -e`, which lasts for one call. */
  stopsAtFailure = false;
  #variables = new Map<string, string>();
  #exported = new Set<string>();
  #length = 0;

  /** For a subshell. */
  copy(): ShellState {
    const copy = Object.assign(new ShellState(), this);
    copy.#variables = new Map(this.#variables);
    copy.#exported = new Set(this.#exported);
    copy.#length = this.#length;
    return copy;
  }

  get(name: string, view: FileView): string | undefined {
    const skill = view.current?.baseDir;
    const given = { "?": `${this.status}`, PWD: this.cwd, OLDPWD: this.previous, HOME: WORK, TMPDIR: TMP };
    const ofSkill = { CLAUDE_SKILL_DIR: skill, SKILL_DIR: skill };
    return this.#variables.get(name) ?? new Map(Object.entries({ ...given, ...ofSkill })).get(name);
  }

  set(name: string, value: string | undefined): void {
    const cost = (text: string | undefined): number => (text === undefined ? 0 : name.length + text.length);
    const length = this.#length + cost(value) - cost(this.#variables.get(name));
    if (length > 4 * MAX_TEXT) refuse("The variables hold too much text. Use a file.");
    this.#length = length;
    if (value === undefined) this.#variables.delete(name);
    else this.#variables.set(name, value);
  }

  export(name: string): void {
    this.#exported.add(name);
  }

  get env(): Record<string, string> {
    return Object.fromEntries([...this.#variables].filter(([name]) => this.#exported.has(name)));
  }
}

function changeFolder(state: ShellState, view: FileView, given: string): void {
  const path = given === "-" ? state.previous : given;
  const own = view.current && !path.startsWith("/") ? resolvePath(path, view.current.baseDir) : undefined;
  const folder = [resolvePath(path, state.cwd), view.installed(path), own].find((place) => place && view.kindOf(place));
  if (!folder || view.kindOf(folder) !== "folder")
    throw new CommandFailure(`cd: ${given}: there is no such folder. ${view.describe()}`);
  [state.previous, state.cwd] = [state.cwd, folder];
}

/** Gives what the command prints. `isAvailable` says whether a name is a command. */
export function runBuiltIn(
  name: string,
  argv: string[],
  state: ShellState,
  view: FileView,
  isAvailable: (name: string) => boolean,
): string {
  const operands = argv.filter((word) => !/^-./.test(word));
  if (name === "cd") changeFolder(state, view, operands[0] ?? WORK);
  if (name === "exit") throw new Exit(argv[0] === undefined ? state.status : Number(argv[0]) & 255);
  if (name === "unset") for (const variable of operands) state.set(variable, undefined);
  for (const word of name === "set" ? argv : []) {
    if (/^[-+]\w*e/.test(word)) state.stopsAtFailure = word.startsWith("-");
  }
  for (const word of name === "export" ? operands : []) {
    const [, variable, value] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(word) ?? [];
    if (!variable) throw new CommandFailure(`export: ${JSON.stringify(word)} is not a variable's name`);
    if (value !== undefined) state.set(variable, value);
    state.export(variable);
  }
  if (name === "command" && argv[0] !== "-v") throw new CommandFailure("command: only -v is supported", 2);
  if (name !== "command" && name !== "which") return "";
  if (operands.length === 0 || !operands.every(isAvailable)) throw new CommandFailure("");
  return operands.map((word) => `/usr/bin/${word}\n`).join("");
}
