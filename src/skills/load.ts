import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { createRequire } from "node:module";
import { MAX_SKILL_FILE_BYTES } from "../files/skill-layout.ts";
import type { ReadYaml } from "./front-matter.ts";
import { type ParsedSkill, parseSkill } from "./parse.ts";
import { peekName } from "./split.ts";
import type { SkillFolder } from "./walk.ts";

let loaded: ReadYaml | undefined;

/** Loads the library on first use: most runs find their skill without it. */
const readYaml: ReadYaml = (yaml) => {
  if (!loaded) {
    const require = createRequire(import.meta.url);
    const matter: typeof import("gray-matter") = require("gray-matter");
    const { safeLoad, FAILSAFE_SCHEMA }: typeof import("js-yaml") = require("js-yaml");
    const parse = (text: string): object => safeLoad(text.slice(1), { schema: FAILSAFE_SCHEMA }) as object;
    // The fence is ours and names no language, so the engine that evaluates JavaScript is out of reach.
    loaded = (text) => matter(`---\n${text}`, { engines: { yaml: parse } }).data;
  }
  return loaded(yaml);
};

/** Reads the text of a SKILL.md leniently. `folder` is the name of the folder that holds it. */
export function parseSkillText(text: string, folder: string): ParsedSkill {
  return parseSkill(text, folder, readYaml);
}

let scratch: Buffer | undefined;

/** Valid until the next call. The walk has seen that this is a regular file, so a listing needs no stat of it. */
export function readSkillBytes(file: string): Buffer {
  scratch ??= Buffer.allocUnsafeSlow(MAX_SKILL_FILE_BYTES + 1);
  const descriptor = openSync(file, "r");
  try {
    const length = readSync(descriptor, scratch, 0, scratch.length, 0);
    if (length > MAX_SKILL_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    return scratch.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

export function readSkillText(file: string): string {
  return readSkillBytes(file).toString();
}

export function loadSkill({ file, folder }: SkillFolder): ParsedSkill {
  try {
    const bytes = readSkillBytes(file);
    const parsed = parseSkillText(bytes.toString(), folder);
    if (parsed.skill && !isUtf8(bytes)) {
      parsed.diagnostics.push({ severity: "warning", message: "Some characters are unreadable. Save it as UTF-8." });
    }
    return parsed;
  } catch (error) {
    return { diagnostics: [{ severity: "error", message: `The file cannot be read: ${(error as Error).message}.` }] };
  }
}

/** The name that `loadSkill` would give, found more cheaply. Absent for a skill that does not load. */
export function loadName({ file, folder }: SkillFolder): string | undefined {
  try {
    const text = readSkillText(file);
    return peekName(text) ?? parseSkillText(text, folder).skill?.name;
  } catch {
    return undefined;
  }
}
