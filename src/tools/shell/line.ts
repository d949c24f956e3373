/** Carries out a line that `parseLine` has passed. */

import { isUtf8 } from "node:buffer";
import type { Assignment, Command, If, ParsedScript, Pipeline, Redirection, Statement, SyntaxNode, Word } from "unbash";
import { runBuiltIn } from "./built-ins.ts";
import { type Invocation, invocationOf, isProgram, type Program } from "./programs.ts";
import type { Redirections } from "./redirections.ts";
import { requestFor, type Setting } from "./requests.ts";
import { CommandFailure, Exit, MAX_TEXT, type ShellState, UnsetVariable } from "./state.ts";
import type { Sink, StepOptions, Steps, Streams } from "./steps.ts";
import { refuse } from "./syntax.ts";
import { expandText, expandWords, type Scope } from "./words.ts";

/** The variables that change what a script does, and that `python -E` would have to ignore. */
const HEEDED_AT_START = /^PYTHON(?:PATH|WARNINGS|IOENCODING|INTMAXSTRDIGITS|SAFEPATH)$/;

export interface LineOptions extends Pick<StepOptions, "view" | "runner"> {
  steps: Steps;
  redirections: Redirections;
  isPackage(name: string): boolean;
}

const NOT_FOUND = 127;

export class Shell {
  readonly #state: ShellState;
  readonly #options: LineOptions;
  /** Above 0 while a command's failure is being tested for, and so does not count for `set -e`. */
  #testing = 0;
  /** What Bash exits with when a variable that had to be set was not. */
  #unsetStatus = NOT_FOUND;

  constructor(state: ShellState, options: LineOptions) {
    this.#state = state;
    this.#options = options;
  }

  /** The exit code. Throws when the line cannot go on. */
  async run(statements: readonly Statement[], streams: Streams): Promise<number> {
    const outcome = await this.#settled(streams, () => this.#list(statements, streams));
    await this.#options.redirections.flush();
    return outcome instanceof Exit ? outcome.status : outcome;
  }

  /** Turns each way in which a shell itself may fail into a value, and prints its cause. */
  async #settled(streams: Streams, work: () => Promise<number>): Promise<number | Exit> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Exit) return error;
      if (!(error instanceof CommandFailure || error instanceof UnsetVariable)) throw error;
      if (error.message) streams[2].push(Buffer.from(`${error.message}\n`));
      if (error instanceof CommandFailure) return error.status;
      return new Exit(this.#state.options.has("errexit") && this.#testing === 0 ? 1 : this.#unsetStatus);
    }
  }

  async #list(statements: readonly Statement[], streams: Streams): Promise<number> {
    let status = 0;
    for (const { command } of statements) status = await this.#node(command, streams);
    this.#state.status = status;
    return status;
  }

  #subshell(unsetStatus = 1): Shell {
    const shell = new Shell(this.#state.copy(), this.#options);
    shell.#testing = this.#testing;
    shell.#unsetStatus = unsetStatus;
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
    if (status !== 0 && this.#state.options.has("errexit") && this.#testing === 0) throw new Exit(status);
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
      case "Pipeline":
        return this.#timed(node, streams);
      case "Subshell":
        return this.#finished(await this.#subshell().run(node.body.commands, streams));
      case "BraceGroup":
        return this.#list(node.body.commands, streams);
      case "Redirected": {
        let hasRun = false;
        const status = await this.#redirected(node.redirects, streams, this.#scope(streams), (own) => {
          hasRun = true;
          return this.#node(node.command, own);
        });
        return hasRun ? status : this.#finished(status);
      }
      case "If":
        return this.#choose(node, streams);
      case "For": {
        let status = 0;
        for (const value of await expandWords(node.wordlist ?? [], this.#scope(streams))) {
          this.#state.set(node.name.value, value);
          status = await this.#list(node.body.commands, streams);
        }
        this.#state.status = status;
        return status;
      }
      default:
        return refuse(`${node.type} is not supported.`);
    }
  }

  async #timed(node: Pipeline, streams: Streams): Promise<number> {
    const started = performance.now();
    const isNegated = node.prefixes.filter(({ type }) => type === "Negation").length % 2 === 1;
    const run = (): Promise<number> => this.#pipeline(node, streams);
    const status = isNegated ? Number((await this.#tested(run)) === 0) : await run();
    this.#state.status = status;
    if (node.prefixes.some(({ type }) => type === "Time")) {
      const ms = Math.round(performance.now() - started);
      streams[2].push(Buffer.from(`\nreal\t${Math.floor(ms / 60_000)}m${((ms % 60_000) / 1000).toFixed(3)}s\n`));
    }
    return status;
  }

  async #pipeline({ commands }: Pipeline, streams: Streams): Promise<number> {
    if (commands.length < 2) return commands[0] ? this.#node(commands[0], streams) : 0;
    let [status, feed] = [0, streams];
    for (const command of commands) {
      const piped: Sink = [];
      const own = { ...feed, 1: command === commands.at(-1) ? streams[1] : piped };
      const shell = this.#subshell(command.type === "Command" ? this.#unsetStatus : 1);
      const ended = await shell.run([{ command } as Statement], own);
      status = this.#state.options.has("pipefail") ? ended || status : ended;
      feed = { ...streams, 0: Buffer.concat(piped), inputFile: undefined };
    }
    return this.#finished(status);
  }

  async #choose(node: If, streams: Streams): Promise<number> {
    for (const { clause, then } of [node, ...node.elif]) {
      if ((await this.#tested(() => this.#list(clause.commands, streams))) === 0)
        return this.#list(then.commands, streams);
    }
    return this.#list(node.else?.commands ?? [], streams);
  }

  #scope(streams: Streams, onStatus?: (status: number) => void): Scope {
    const { view, steps } = this.#options;
    const capture = async (script: ParsedScript): Promise<string> => {
      const printed: Sink = [];
      const shell = this.#subshell();
      shell.#state.options.delete("errexit");
      this.#state.status = await shell.run(withCat(script), { ...streams, 1: printed });
      onStatus?.(this.#state.status);
      const bytes = Buffer.concat(printed);
      if (bytes.length > MAX_TEXT) refuse(`A substitution printed more than ${MAX_TEXT} bytes. Use a file.`);
      if (!isUtf8(bytes)) refuse("A substitution that is not UTF-8 text is not supported. Use a file.");
      const text = bytes.toString().replaceAll("\0", "");
      let end = text.length;
      while (text[end - 1] === "\n") end--;
      return text.slice(0, end);
    };
    return { view, state: this.#state, check: () => steps.check(), capture };
  }

  async #redirected(
    redirects: readonly Redirection[],
    outer: Streams,
    scope: Scope,
    work: (streams: Streams) => Promise<number>,
  ): Promise<number> {
    const outcome = await this.#options.redirections.during(redirects, outer, scope, (streams, failure) =>
      this.#settled(streams, () => (failure ? Promise.reject(failure) : work(streams))),
    );
    if (outcome instanceof Exit) throw outcome;
    return outcome;
  }

  async #command(node: Command, outer: Streams): Promise<number> {
    await this.#options.steps.check();
    let substituted = 0;
    const scope = this.#scope(outer, (status) => {
      substituted = status;
    });
    const words: string[] = [];
    for (const run of runsOf([...(node.name ? [node.name] : []), ...node.args])) {
      if (Array.isArray(run)) words.push(...(await expandWords(run, scope)));
      else words.push(`${run.name}${run.append ? "+" : ""}=${await expandText(run.value as Word, scope, true)}`);
    }
    const assignments = node.prefix.filter((item) => item.type === "Assignment");
    // Before a command they hold for that command alone, and each sees the ones before it.
    const owner = words.length > 0 && assignments.length > 0 ? this.#subshell() : this;
    for (const { name, value, append } of assignments) {
      const text = await expandText(value as Word, owner === this ? scope : owner.#scope(outer), true);
      owner.#state.set(name, (append ? (owner.#state.get(name, scope.view) ?? "") : "") + text);
      if (owner !== this) owner.#state.export(name);
      this.#trace(`${name}=`, [text], outer);
    }
    this.#trace("", words, outer);
    return this.#redirected(node.redirects, outer, scope, async (streams) =>
      words.length === 0 ? substituted : this.#start(words, owner.#state.env, streams),
    );
  }

  /** For `set -x`. */
  #trace(head: string, words: readonly string[], streams: Streams): void {
    if (!this.#state.options.has("xtrace") || words.length === 0) return;
    const shown = words.map((word) => (/^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`));
    streams[2].push(Buffer.from(`+ ${head}${shown.join(" ")}\n`));
  }

  #invocationOf(words: string[]): Invocation {
    try {
      return invocationOf(words, this.#options.isPackage);
    } catch (error) {
      // Bash may well have had the program, so no `2> /dev/null` or `||` may hide this.
      this.#options.steps.refused = true;
      this.#options.steps.note(`Cannot run ${words[0]}: ${(error as Error).message}.`);
      throw new CommandFailure("", NOT_FOUND);
    }
  }

  async #start(words: string[], env: Record<string, string>, streams: Streams): Promise<number> {
    const { view, runner, steps, redirections, isPackage } = this.#options;
    const { program, needs = [], isIsolated } = this.#invocationOf(words);
    const heeded = isIsolated && Object.keys(env).find((name) => env[name] && HEEDED_AT_START.test(name));
    if (heeded) refuse(`\`python -E\` and \`-I\` are not supported while ${heeded} is set.`);
    if (program.kind === "built-in") {
      const context = { state: this.#state, view, streams, isProgram: (name: string) => isProgram(name, isPackage) };
      runBuiltIn(program.name, program.argv, context);
      return 0;
    }
    if (program.kind === "nothing") {
      steps.note("The sandbox has one environment, which is in use already.");
      return 0;
    }
    const { cwd } = this.#state;
    if (view.kindOf(cwd) !== "folder") refuse(`The current folder, ${cwd}, is gone or out of reach. Leave it with cd.`);
    const outputFile = redirections.pathOf(streams[1]);
    const setting: Setting = { view, runner, cwd, env, streams, outputFile, note: (text) => steps.note(text) };
    const request = requestFor(program, setting);
    const pip: Program = { kind: "command", words: ["pip", "install", "-q", ...needs] };
    const lacking = needs.length > 0 && (await steps.run(requestFor(pip, setting), streams, pip));
    return lacking || steps.run(request, streams, program);
  }
}

/** `$(< file)` stands for `$(cat < file)`. */
function withCat({ commands }: ParsedScript): readonly Statement[] {
  const [{ command } = { command: undefined }] = commands;
  if (commands.length > 1 || command?.type !== "Command" || command.name) return commands;
  const { prefix, args, redirects } = command;
  if (prefix.length !== 1 || redirects[0]?.operator !== "<") return commands;
  const name = { type: "Word", text: "cat", value: "cat" };
  return [{ command: { type: "Command", name, prefix, args, redirects } } as Statement];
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
