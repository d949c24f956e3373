/** A shell's variables, options and current folder, and the ways in which a command or a shell ends early. */

import { randomInt } from "node:crypto";
import type { ShellMemory } from "../../contract/types.ts";
import { TMP, WORK } from "../../files/paths.ts";
import type { FileView } from "../view.ts";
import { refuse } from "./syntax.ts";

/** This keeps a line that doubles a variable from filling the host's memory. */
export const MAX_TEXT: number = 1024 * 1024;

/** Ends a line, or a subshell. */
export class Exit {
  readonly status: number;

  constructor(status: number) {
    this.status = status;
  }
}

/** A variable that had to be set was not. It ends a line, or a subshell. */
export class UnsetVariable extends Error {}

/** Fails one command, and the line goes on. */
export class CommandFailure extends Error {
  readonly status: number;

  constructor(message: string, status = 1) {
    super(message);
    this.status = status;
  }
}

export type ShellOption = "allexport" | "errexit" | "noclobber" | "noglob" | "nounset" | "pipefail" | "xtrace";

/** What every run has in its environment. */
const INHERITED = {
  HOME: WORK,
  LANG: "C.UTF-8",
  LOGNAME: "sandbox",
  PATH: "/usr/bin:/bin",
  TMPDIR: TMP,
  USER: "sandbox",
};
const OWN = { "#": "0", $: "42", 0: "bash", EUID: "1000", IFS: " \t\n", OSTYPE: "linux-gnu", PWD: WORK, UID: "1000" };

/** Bash gives these a value or a meaning of its own, which this shell does not. */
const NOT_READ =
  /^(?:[-_]|BASH(?:PID|_VERSION|_COMMAND|_SUBSHELL|OPTS)?|EPOCH(?:SECONDS|REALTIME)|HOSTNAME|LINENO|PIPESTATUS|PPID|SECONDS|SHELLOPTS|SRANDOM)$/;
const NOT_SET = /^(?:CDPATH|E?UID|GLOBIGNORE|POSIXLY_CORRECT|PPID|RANDOM|SHELLOPTS)$/;

export const isName = (text: string): boolean => /^[A-Za-z_]\w*$/.test(text);

export interface SavedShell {
  cwd: string;
  status: number;
  /** `null` for one that was unset. */
  variables: [name: string, value: string | null][];
  exported: string[];
}

/** What lasts from one command to the next, and from call to call. */
export class ShellState {
  cwd: string = WORK;
  status = 0;
  /** These last for one call. */
  options = new Set<ShellOption>();
  /** Those that a line has set or unset. */
  #variables = new Map<string, string | undefined>();
  #exported = new Set(Object.keys(INHERITED));
  #length = 0;

  /** For a subshell. */
  copy(): ShellState {
    const copy = Object.assign(new ShellState(), this, { options: new Set(this.options) });
    copy.#variables = new Map(this.#variables);
    copy.#exported = new Set(this.#exported);
    copy.#length = this.#length;
    return copy;
  }

  get(name: string, view: FileView): string | undefined {
    if (this.#variables.has(name)) return this.#variables.get(name);
    if (NOT_READ.test(name)) refuse(`$${name} is not supported here.`);
    if (name === "?") return `${this.status}`;
    if (name === "RANDOM") return `${randomInt(32768)}`;
    if (name === "CLAUDE_SKILL_DIR" || name === "SKILL_DIR") return view.current?.baseDir;
    return new Map(Object.entries({ ...INHERITED, ...OWN, ...view.variables() })).get(name);
  }

  set(name: string, value: string | undefined): void {
    if (NOT_SET.test(name) && value) refuse(`Setting ${name} is not supported here.`);
    const held = this.#variables.has(name) ? name.length + (this.#variables.get(name)?.length ?? 0) : 0;
    const length = this.#length + name.length + (value?.length ?? 0) - held;
    if (length > 4 * MAX_TEXT) refuse("The variables hold too much text. Use a file.");
    this.#length = length;
    this.#variables.set(name, value);
    if (value === undefined) this.#exported.delete(name);
    else if (this.options.has("allexport")) this.export(name);
  }

  export(name: string): void {
    this.#exported.add(name);
  }

  /** Takes the folder and the exported variables from another shell. The variables that it did not export stay. */
  adopt({ cwd, env }: ShellMemory): void {
    for (const name of Object.keys(this.env)) this.#variables.delete(name);
    for (const [name, value] of Object.entries({ ...env, PWD: cwd })) this.#variables.set(name, value);
    this.#exported = new Set([...Object.keys(INHERITED), ...Object.keys(env)]);
    this.#length = [...this.#variables].reduce((sum, [name, value = ""]) => sum + name.length + value.length, 0);
    this.cwd = cwd;
  }

  /** All that lasts from call to call, as plain data. */
  toJSON(): SavedShell {
    const variables = Array.from(this.#variables, ([name, value]): [string, string | null] => [name, value ?? null]);
    return { cwd: this.cwd, status: this.status, variables, exported: [...this.#exported] };
  }

  static from({ cwd, status, variables, exported }: SavedShell): ShellState {
    const state = Object.assign(new ShellState(), { cwd, status });
    state.#variables = new Map(variables.map(([name, value]) => [name, value ?? undefined]));
    state.#length = variables.reduce((sum, [name, value]) => sum + name.length + (value?.length ?? 0), 0);
    state.#exported = new Set(exported);
    return state;
  }

  /** What the line has added to the environment, or changed in it. */
  get env(): Record<string, string> {
    const exported = [...this.#variables].filter(([name, value]) => value !== undefined && this.#exported.has(name));
    return Object.fromEntries(exported) as Record<string, string>;
  }
}
