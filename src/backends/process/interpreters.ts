import { existsSync } from "node:fs";
import { CannotStart, type Script } from "./place.ts";
import { findSystemPython, type Python, programsNamed } from "./python.ts";
import { findVenv } from "./venv.ts";

/** Finds the programs that run scripts. Nothing is looked up before the first job. */
export class Interpreters {
  #system: Promise<Python> | undefined;

  /** A failed search is made again next time. */
  system(): Promise<Python> {
    this.#system ??= findSystemPython().catch((error: Error) => {
      this.#system = undefined;
      throw new CannotStart({ kind: "not_found", cause: "python", detail: error.message });
    });
    return this.#system;
  }

  /** The skill's Python. A shell or JavaScript script may start it too, but can do without. */
  async python({ root, interpreter }: Script): Promise<string | undefined> {
    const venv = findVenv(root);
    if (venv && existsSync(venv.python)) return venv.python;
    if (interpreter !== "python") return (await this.system().catch(() => undefined))?.path;
    if (venv) throw new CannotStart({ kind: "not_found", cause: "venv", detail: venv.python });
    return (await this.system()).path;
  }

  /** JavaScript runs on the Node that runs skillcell. A shell is looked for in `folders`. */
  program({ interpreter }: Script, python: string | undefined, folders: string[], node = process.execPath): string {
    if (interpreter === "node") return node;
    const found = interpreter === "python" ? python : programsNamed(interpreter, folders).next().value;
    if (found) return found;
    throw new CannotStart({ kind: "not_found", cause: "shell", detail: interpreter });
  }
}
