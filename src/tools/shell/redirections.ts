/** Where a command's streams lead. As in Bash, `>` empties its file before the command starts. */

import type { Redirect, Redirection, Word } from "unbash";
import type { FileInfo } from "../../contract/types.ts";
import { resolvePath, TMP, WORK } from "../../files/paths.ts";
import type { Changes } from "../../files/workspace.ts";
import { remarkOnFallback } from "../../run/remarks.ts";
import type { FileView } from "../view.ts";
import { CommandFailure } from "./state.ts";
import type { Sink, Steps, Streams } from "./steps.ts";
import { descriptorOf } from "./syntax.ts";
import { followPath } from "./wildcards.ts";
import { expandHereDoc, expandText, expandWords, type Scope } from "./words.ts";

export const NO_INPUT: Uint8Array = new Uint8Array();

const infoOf = (path: string, { workspace }: FileView): FileInfo | undefined =>
  path.startsWith(`${WORK}/`)
    ? workspace.fileInfo.get(path.slice(WORK.length + 1))
    : workspace.tmpFileInfo.get(path.slice(TMP.length + 1));

/** What is pushed to `sink` reaches the file after each command. */
class OutputFile {
  readonly path: string;
  readonly sink: Sink = [];
  /** What makes the file as it was. It is dropped once something is written. */
  restoring: Changes | undefined;
  /** Where the next bytes go. Absent if they are appended. */
  #offset: number | undefined;

  constructor(path: string, appends: boolean, view: FileView) {
    this.path = path;
    this.#offset = appends ? undefined : 0;
    const content = view.workspace.read(path);
    const described: Changes["described"] = [[path, { ...infoOf(path, view) }]];
    this.restoring = content
      ? { written: [[path, content]], deleted: [], described }
      : { written: [], deleted: [path] };
  }

  async flush(view: FileView, steps: Steps): Promise<void> {
    const bytes = Buffer.concat(this.sink.splice(0));
    const old = view.workspace.read(this.path);
    if (bytes.length > 0) {
      try {
        if (!old) throw new Error(`${this.path} was moved or removed while output went to it, so that is shown here.`);
        const at = this.#offset ?? old.length;
        const content = new Uint8Array(Math.max(old.length, at + bytes.length));
        content.set(old);
        content.set(bytes, at);
        await steps.commit({ written: [[this.path, content]], deleted: [] });
      } catch (error) {
        steps.output.push(bytes);
        throw error;
      }
    }
    if (this.#offset !== undefined) this.#offset += bytes.length;
    if (bytes.length > 0 || !old) this.restoring = undefined;
  }
}

/** The files that a line has open. */
export class Redirections {
  readonly #view: FileView;
  readonly #steps: Steps;
  readonly #open: OutputFile[] = [];

  constructor(view: FileView, steps: Steps) {
    this.#view = view;
    this.#steps = steps;
  }

  pathOf(sink: Sink): string | undefined {
    return this.#open.find((file) => file.sink === sink)?.path;
  }

  async flush(): Promise<void> {
    for (const file of this.#open) await file.flush(this.#view, this.#steps);
  }

  /**
   * Does the work with the redirections in force. It gets the failure of one that cannot be made. If it throws, the line
   * ends, and a file that nothing was written to gets back what it held.
   */
  async during<T>(
    redirects: readonly Redirection[],
    outer: Streams,
    scope: Scope,
    work: (streams: Streams, failure?: CommandFailure) => Promise<T>,
  ): Promise<T> {
    const streams = { ...outer };
    const depth = this.#open.length;
    try {
      const failure = await this.#apply(redirects, streams, scope).then(
        () => undefined,
        (error: unknown) => (error instanceof CommandFailure ? error : Promise.reject(error)),
      );
      const outcome = await work(streams, failure);
      await this.flush();
      return outcome;
    } catch (error) {
      for (const { restoring } of this.#open.slice(depth).reverse())
        if (restoring) this.#view.workspace.apply(restoring);
      throw error;
    } finally {
      this.#open.length = depth;
    }
  }

  async #apply(redirects: readonly Redirection[], streams: Streams, scope: Scope): Promise<void> {
    for (const redirect of redirects) {
      if (redirect.type === "Redirect") {
        await this.#redirect(redirect, streams, scope);
        continue;
      }
      const text =
        redirect.type === "HereDoc"
          ? await expandHereDoc(redirect, scope)
          : `${await expandText(redirect.target as Word, scope)}\n`;
      Object.assign(streams, { 0: Buffer.from(text), inputFile: undefined });
    }
    // A later redirection may have emptied it.
    const { workspace } = this.#view;
    if (streams.inputFile) streams[0] = workspace.read(workspace.follow(streams.inputFile)) ?? streams[0];
  }

  async #redirect(redirect: Redirect, streams: Streams, scope: Scope): Promise<void> {
    const { operator } = redirect;
    const [target, ...extra] = await expandWords([redirect.target as Word], scope);
    if (target === undefined || extra.length > 0)
      throw new CommandFailure(`${redirect.target?.text}: ambiguous redirect`);
    if (operator === "<") {
      if (target !== "/dev/stdin") Object.assign(streams, this.#input(target, scope.state.cwd));
      return;
    }
    const joins =
      operator === ">&"
        ? target
        : new Map([
            ["/dev/stdout", "1"],
            ["/dev/stderr", "2"],
          ]).get(target);
    const sink = joins
      ? streams[joins === "1" ? 1 : 2]
      : target === "/dev/null"
        ? []
        : await this.#create(target, operator, scope);
    for (const stream of operator.startsWith("&") ? [1, 2] : [descriptorOf(redirect)]) streams[stream as 1 | 2] = sink;
  }

  #input(target: string, cwd: string): Pick<Streams, 0 | "inputFile"> {
    if (target === "/dev/null") return { 0: NO_INPUT, inputFile: undefined };
    try {
      const inputFile = this.#view.locate(target, cwd);
      const isSkills = inputFile !== resolvePath(target, cwd);
      // As among a script's arguments, a bare name is more likely an input that was forgotten.
      if (isSkills && !target.includes("/"))
        throw new Error(`${target}: No such file or directory. For the skill's own, write ${inputFile}.`);
      if (!this.#view.mayRead(inputFile)) throw new Error(`The active skill disallows reading ${inputFile}.`);
      if (target.endsWith("/")) throw new Error(`${target} is not a file.`);
      const content = this.#view.read(inputFile);
      if (isSkills) this.#steps.note(remarkOnFallback([target]));
      return { 0: content, inputFile };
    } catch (error) {
      throw new CommandFailure((error as Error).message);
    }
  }

  async #create(target: string, operator: string, { state }: Scope): Promise<Sink> {
    const view = this.#view;
    const written = followPath(target, state.cwd, view);
    const path = written && view.workspace.follow(written);
    if (!path && !target.startsWith("/dev/")) throw new CommandFailure(`${target}: No such file or directory`);
    if (!path || !view.isWritable(path) || view.kindOf(path) === "folder")
      throw new CommandFailure(`${target || '""'} is not a file in /work or /tmp, so it cannot be written`);
    const [appends, exists] = [operator.endsWith(">>"), view.kindOf(path) === "file"];
    if (exists && !appends && operator !== ">|" && state.options.has("noclobber"))
      throw new CommandFailure(`${target}: cannot overwrite existing file`);
    if (((infoOf(path, view)?.mode ?? 0o200) & 0o200) === 0) throw new CommandFailure(`${target}: Permission denied`);
    const file = new OutputFile(path, appends, view);
    if (!appends || !exists) await this.#steps.commit({ written: [[path, NO_INPUT]], deleted: [] });
    this.#open.push(file);
    return file.sink;
  }
}
