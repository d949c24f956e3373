import { closeSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Diagnosis } from "../../contract/backend.ts";
import { MAX_PROGRAMS } from "./place.ts";

const FIELDS = 5;
const MAX_BYTES = 65_536;
const MAX_MODULES = 20;
const MODULE = /^[\p{L}_][\p{L}\p{N}_]{0,99}$/u;
const FILE_NAME = /^[^/]{1,255}$/;

/** The launcher's notes. The file is opened before the script starts, which therefore cannot put another in its place. */
export class Facts {
  readonly #fd: number;

  constructor(control: string) {
    this.#fd = openSync(join(control, "facts"), "wx+");
  }

  /** `starved` is set if the script ended for want of memory. `programs` are those that it says it started. */
  read(): Diagnosis & { starved?: boolean; programs: string[] } {
    const bytes = Buffer.allocUnsafe(MAX_BYTES);
    const fields = bytes.toString("utf8", 0, readSync(this.#fd, bytes, 0, MAX_BYTES, 0)).split("\0");
    const found: ReturnType<Facts["read"]> = { programs: [] };
    const missing = new Set<string>();
    for (let at = 0; at + FIELDS < fields.length; at += FIELDS) {
      const [kind, name = "", message = "", file = "", line] = fields.slice(at, at + FIELDS);
      if (kind === "exception") found.exception = { type: name, message, file, line: Number(line) || 0 };
      else if (kind === "starved") found.starved = true;
      else if (kind === "program" && FILE_NAME.test(name) && found.programs.length < MAX_PROGRAMS)
        found.programs.push(name);
      else if (kind === "wants_package") found.wantsPackage = true;
      else if (kind === "fatal" && MODULE.test(name)) found.fatalModule ??= name;
      else if (kind === "missing" && MODULE.test(name) && missing.size < MAX_MODULES) missing.add(name);
    }
    return { ...found, missingModules: [...missing] };
  }

  close(): void {
    closeSync(this.#fd);
  }
}
