/** Carries out a line that `parseLine` has passed. */

import type { Assignment, Command, If, Redirection, Statement, SyntaxNode, Word } from "unbash";
import { resolvePath } from "../../files/paths.ts";
import { Exit, runBuiltIn, type ShellState } from "./built-ins.ts";
import { type Invocation, invocationOf, type Program } from "./programs.ts";
import { CommandFailure, requestFor, type Setting } from "./requests.ts";
import type { Sink, StepOptions, Steps, Streams } from "./steps.ts";
import { descriptorOf, refuse } from "./syntax.ts";
import { expandHereDoc, expandText, expandWords, MAX_TEXT, type Scope } from "./words.ts";

export const NO_INPUT: Uint8Array = new Uint8Array();

export interface LineOptions extends Pick<StepOptions, "view" | "signal"> {
  steps: Steps;
  isPackage(name: string): boolean;
}

export class Shell {
  readonly #state: ShellState;
  readonly #options: LineOptions;
  /** Above 0 while a command's failure is being tested for, and so does not count for `set -e`. */
  #testing = 0;

  constructor(state: ShellState, options: LineOptions) {
    this.#state = state;
    this.#options = options;
  }

  /** The exit code. Throws when the line cannot go on. */
  async run(statements: readonly Statement[], streams: Streams): Promise<number> {
    try {
      return await this.#list(statements, streams);
    } catch (error) {
      if (error instanceof Exit) return error.status;
      throw error;
    }
  }

  async #list(statements: readonly Statement[], streams: Streams): Promise<number> {
    let status = 0;
    for (const { command } of statements) status = await this.#node(command, streams);
    return status;
  }

  #subshell(): Shell {
    const shell = new Shell(this.#state.copy(), this.#options);
    shell.#testing = this.#testing;
    return shell;
  }

  async #tested(work: () => Promise<number>): Promise<number> {
    this.#testing++;
    try {
      return await work();
    } finally {
      this.#testing--;
    }
  }

  #finished(status: number): number {
    this.#state.status = status;
    if (status !== 0 && this.#state.stopsAtFailure && this.#testing === 0) throw new Exit(status);
    return status;
  }

  async #node(node: SyntaxNode, streams: Streams): Promise<number> {
    switch (node.type) {
      case "Command":
        return this.#finished(await this.#command(node, streams));
      case "AndOr": {
        let status = 0;
        for (const [index, part] of node.commands.entries()) {
          if (node.operators[index - 1] === (status === 0 ? "||" : "&&")) continue;
          const run = (): Promise<number> => this.#node(part, streams);
          status = await (part === node.commands.at(-1) ? run() : this.#tested(run));
        }
        return status;
      }
      case "Pipeline": {
        // As with `pipefail`, it fails if any step does.
        let [status, input] = [0, streams[0]];
        for (const part of node.commands) {
          const piped: Sink = [];
          const shell = node.commands.length > 1 ? this.#subshell() : this;
          const own = { ...streams, 0: input, 1: part === node.commands.at(-1) ? streams[1] : piped };
          status = (await shell.#tested(() => shell.run([{ command: part } as Statement], own))) || status;
          input = Buffer.concat(piped);
        }
        if (node.prefixes.filter(({ type }) => type === "Negation").length % 2 === 0) return this.#finished(status);
        this.#state.status = Number(status === 0);
        return this.#state.status;
      }
      case "Subshell":
        return this.#finished(await this.#subshell().run(node.body.commands, streams));
      case "BraceGroup":
        return this.#list(node.body.commands, streams);
      case "Redirected":
        return this.#failing(streams, () =>
          this.#redirected(node.redirects, streams, (own) => this.#node(node.command, own)),
        );
      case "If":
        return this.#choose(node, streams);
      case "For": {
        let status = 0;
        for (const value of await expandWords(node.wordlist ?? [], this.#scope(streams))) {
          this.#state.set(node.name.value, value);
          status = await this.#list(node.body.commands, streams);
        }
        return status;
      }
      default:
        return refuse(`${node.type} is not supported.`);
    }
  }

  async #choose(node: If, streams: Streams): Promise<number> {
    for (const { clause, then } of [node, ...node.elif]) {
      if ((await this.#tested(() => this.#list(clause.commands, streams))) === 0)
        return this.#list(then.commands, streams);
    }
    return this.#list(node.else?.commands ?? [], streams);
  }

  #scope(streams: Streams, onStatus?: (status: number) => void): Scope {
    const { view, signal } = this.#options;
    return {
      view,
      signal,
      cwd: this.#state.cwd,
      get: (name) => this.#state.get(name, view),
      set: (name, value) => this.#state.set(name, value),
      capture: async ({ commands }) => {
        const printed: Sink = [];
        const status = await this.#subshell().run(commands, { ...streams, 1: printed });
        onStatus?.(status);
        const bytes = Buffer.concat(printed);
        if (bytes.length > MAX_TEXT) refuse(`A substitution printed more than ${MAX_TEXT} bytes. Use a file.`);
        const end = bytes.findLastIndex((byte) => byte !== 10) + 1;
        return bytes.toString("utf8", 0, end).replaceAll("\0", "");
      },
    };
  }

  async #failing(streams: Streams, work: () => Promise<number>): Promise<number> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof CommandFailure)) throw error;
      if (error.message) streams[2].push(Buffer.from(`${error.message}\n`));
      return error.status;
    }
  }

  /** A file that is redirected to changes only when the command has ended by itself. */
  async #redirected(
    redirects: readonly Redirection[],
    outer: Streams,
    work: (streams: Streams) => Promise<number>,
  ): Promise<number> {
    if (redirects.length === 0) return work(outer);
    const { view, steps } = this.#options;
    const scope = this.#scope(outer);
    const streams = { ...outer };
    const opened: { path: string; append: boolean; sink: Sink }[] = [];
    for (const redirect of redirects) {
      const target =
        redirect.type === "HereDoc"
          ? await expandHereDoc(redirect, scope)
          : await expandText(redirect.target as Word, scope);
      const stream = descriptorOf(redirect) as 1 | 2;
      if (redirect.type !== "Redirect") {
        streams[0] = Buffer.from(redirect.type === "HereString" ? `${target}\n` : target);
        continue;
      }
      const path = resolvePath(target, scope.cwd);
      const joins = redirect.operator === ">&" ? target : { "/dev/stdout": "1", "/dev/stderr": "2" }[path];
      if (redirect.operator === "<") streams[0] = path === "/dev/null" ? NO_INPUT : this.#read(target);
      else if (joins) streams[stream] = streams[joins === "1" ? 1 : 2];
      else {
        if (
          path !== "/dev/null" &&
          (!view.isWritable(path) || view.kindOf(path) === "folder" || target.endsWith("/"))
        ) {
          throw new CommandFailure(`${target || '""'} is not a file in /work or /tmp, so it cannot be written`);
        }
        const sink: Sink = [];
        for (const one of redirect.operator.startsWith("&") ? ([1, 2] as const) : [stream]) streams[one] = sink;
        if (path !== "/dev/null") opened.push({ path, append: redirect.operator.endsWith(">>"), sink });
      }
    }
    const close = async (): Promise<void> => {
      for (const { path, append, sink } of opened) {
        const before = append ? view.workspace.read(path) : undefined;
        await steps.commit({
          written: [[path, new Uint8Array(Buffer.concat(before ? [before, ...sink] : sink))]],
          deleted: [],
        });
      }
    };
    const status = await this.#failing(streams, () => work(streams)).catch(async (error: unknown) => {
      if (error instanceof Exit) await close();
      throw error;
    });
    await close();
    return status;
  }

  #read(path: string): Uint8Array {
    const { view } = this.#options;
    try {
      const file = view.locate(path, this.#state.cwd);
      if (!view.mayRead(file)) throw new Error(`The active skill disallows reading ${file}.`);
      return view.read(file);
    } catch (error) {
      throw new CommandFailure((error as Error).message);
    }
  }

  async #command(node: Command, outer: Streams): Promise<number> {
    await this.#options.steps.check();
    let substituted = 0;
    const scope = this.#scope(outer, (status) => {
      substituted = status;
    });
    const assigned = async ({ name, value, append }: Assignment): Promise<string> =>
      (append ? (scope.get(name) ?? "") : "") + (await expandText(value as Word, scope));
    const words: string[] = [];
    for (const run of runsOf([...(node.name ? [node.name] : []), ...node.args])) {
      words.push(...(Array.isArray(run) ? await expandWords(run, scope) : [`${run.name}=${await assigned(run)}`]));
    }
    const env = this.#state.env;
    for (const item of node.prefix) {
      if (item.type !== "Assignment") continue;
      if (words.length === 0) scope.set(item.name, await assigned(item));
      else env[item.name] = await assigned(item);
    }
    return this.#failing(outer, () =>
      this.#redirected(node.redirects, outer, async (streams) =>
        words.length === 0 ? substituted : this.#start(words, env, streams),
      ),
    );
  }

  #invocationOf(words: string[]): Invocation | Error {
    try {
      return invocationOf(words, this.#options.isPackage);
    } catch (error) {
      return error as Error;
    }
  }

  async #start(words: string[], env: Record<string, string>, streams: Streams): Promise<number> {
    const { view, steps } = this.#options;
    const invocation = this.#invocationOf(words);
    if (invocation instanceof Error) throw new CommandFailure(`Cannot run ${words[0]}: ${invocation.message}.`, 127);
    const { program, needs = [] } = invocation;
    if (program.kind === "built-in") {
      const isAvailable = (name: string): boolean => name === "uv" || !(this.#invocationOf([name]) instanceof Error);
      streams[1].push(Buffer.from(runBuiltIn(program.name, program.argv, this.#state, view, isAvailable)));
      return 0;
    }
    if (program.kind === "nothing") {
      steps.note("The sandbox has one environment, which is in use already.");
      return 0;
    }
    const { cwd } = this.#state;
    if (view.kindOf(cwd) !== "folder")
      throw new CommandFailure(`The current folder, ${cwd}, is gone. Leave it with cd.`);
    const setting: Setting = { view, cwd, env, stdin: streams[0], note: (text) => steps.note(text) };
    const request = requestFor(program, setting);
    const pip: Program = { kind: "command", words: ["pip", "install", "-q", ...needs] };
    const lacking = needs.length > 0 && (await steps.run(requestFor(pip, setting), streams));
    return lacking || steps.run(request, streams);
  }
}

/** Neighbouring words together, and each assignment of an `export` by itself. */
function runsOf(items: readonly (Word | Assignment)[]): (Word[] | Assignment)[] {
  const runs: (Word[] | Assignment)[] = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (item.type === "Word" && Array.isArray(last)) last.push(item);
    else runs.push(item.type === "Word" ? [item] : item);
  }
  return runs;
}
