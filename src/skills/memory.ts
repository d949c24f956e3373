/** Skills whose files are in memory. */

// Node finds no named exports in it.
import jsYaml from "js-yaml";
import { describe } from "../contract/describe.ts";
import { type FileMap, type Mount, memoryMount } from "../contract/job.ts";
import { bytesOf } from "../files/bytes.ts";
import { conflictIn, insidePath } from "../files/paths.ts";
import { isSkillFile, MAX_SKILL_FILE_BYTES, RESOURCE_FOLDERS, TOOLING_FOLDERS } from "../files/skill-layout.ts";
import { memorySource, type Source } from "../files/source.ts";
import { isSafeSegment } from "./fields.ts";
import { type ParsedSkill, parseSkill } from "./parse.ts";

/** A skill's folder: relative path to text or bytes. A path that ends in `/` is an empty folder. */
export type SkillFiles = Readonly<Record<string, string | Uint8Array>>;

interface HeldSkill {
  name: string;
  root: string;
  mount: Mount;
  source: Source;
}

/** Reads the SKILL.md among a skill's files, leniently, as Node does. `folder` is the name of the skill's folder. */
export function readSkill(files: SkillFiles, folder: string): ParsedSkill {
  const refuse = (message: string): ParsedSkill => ({ diagnostics: [{ severity: "error", message }] });
  const content = files["SKILL.md"] ?? files[Object.keys(files).find(isSkillFile) ?? "SKILL.md"];
  if (content === undefined) return refuse("There is no SKILL.md.");
  if (content.length > MAX_SKILL_FILE_BYTES) return refuse("SKILL.md is larger than 1 MiB.");
  const text = new TextDecoder().decode(bytesOf(content));
  return parseSkill(text, folder, (yaml) => jsYaml.safeLoad(yaml, { schema: jsYaml.FAILSAFE_SCHEMA }));
}

/**
 * Finds the skills in a tree of files, such as `import.meta.glob` or a folder picker gives: each folder that has a
 * SKILL.md, by the folder's name. Of two with one name, the one nearer the top wins.
 */
export function skillsIn<Content>(tree: Readonly<Record<string, Content>>): Record<string, Record<string, Content>> {
  const entries = Object.entries(tree);
  const folders = entries.flatMap(([path]) => {
    const names = path.split("/");
    return isSkillFile(names.pop() as string) && isSafeSegment(names.at(-1) ?? "") ? [names] : [];
  });
  const prefixes = new Map<string, string>();
  for (const names of folders.sort((a, b) => a.length - b.length)) {
    const [name, prefix] = [names.at(-1) as string, `${names.join("/")}/`];
    const outer = [...prefixes.values()].findLast((other) => prefix.startsWith(other));
    const between = outer ? prefix.slice(outer.length).split("/") : [];
    const isSample = RESOURCE_FOLDERS.has(between[0] ?? "") || between.some((part) => TOOLING_FOLDERS.has(part));
    if (!isSample && !prefixes.has(name)) prefixes.set(name, prefix);
  }
  const filesBelow = (prefix: string): [string, Content][] =>
    entries.flatMap(([path, content]) =>
      path.startsWith(prefix) && path !== prefix ? [[path.slice(prefix.length), content]] : [],
    );
  return Object.fromEntries([...prefixes].map(([name, prefix]) => [name, Object.fromEntries(filesBelow(prefix))]));
}

function copyFiles(given: SkillFiles): FileMap {
  if (Object.prototype.toString.call(given) !== "[object Object]")
    throw new Error(`its files must be a plain object of paths and text or bytes, but are ${describe(given)}.`);
  const files = new Map<string, Uint8Array>();
  for (const [written, content] of Object.entries(given)) {
    const path = insidePath(written);
    if (!path) throw new Error(`${describe(written)} must be a relative path inside its folder.`);
    if (files.has(path)) throw new Error(`it names ${describe(path)} twice.`);
    if (typeof content !== "string" && !(content instanceof Uint8Array))
      throw new Error(`${describe(written)} must be text or a Uint8Array, but is ${describe(content)}.`);
    files.set(path, bytesOf(content));
  }
  const conflict = conflictIn(files);
  if (conflict) throw new Error(`it ${conflict}.`);
  return files;
}

/** Checks and copies a skill. As in Node, it goes by the name that its SKILL.md declares, or else by its folder's. */
function holdSkill(folder: string, given: SkillFiles): HeldSkill {
  try {
    if (typeof folder !== "string" || !isSafeSegment(folder)) throw new Error("its name must be a folder's name.");
    const files = copyFiles(given);
    const name = readSkill(Object.fromEntries(files), folder).skill?.name ?? folder;
    return { name, root: folder, mount: memoryMount(files), source: memorySource(files) };
  } catch (error) {
    throw new TypeError(`The skill ${describe(folder)} cannot be used: ${(error as Error).message}`);
  }
}

/** A job holds the files that it was made with, so a skill can be replaced while runs of it wait. */
export class MemorySkills {
  readonly #byFolder = new Map<string, HeldSkill>();

  constructor(skills: Readonly<Record<string, SkillFiles>> = {}) {
    for (const [folder, files] of Object.entries(skills)) this.set(folder, files);
  }

  readonly set = (folder: string, files: SkillFiles): void => void this.#byFolder.set(folder, holdSkill(folder, files));
  readonly remove = (folder: string): boolean => this.#byFolder.delete(folder);
  readonly names = (): string[] => Array.from(this.#byFolder.values(), ({ name }) => name);

  readonly find = (name: string): HeldSkill | undefined => {
    const namesake = this.#byFolder.get(name);
    if (namesake?.name === name) return namesake;
    return [...this.#byFolder.values()].find((skill) => skill.name === name) ?? namesake;
  };

  /** Takes out those with one of these names or folder names. */
  disable(names: readonly string[]): void {
    for (const [folder, { name }] of this.#byFolder)
      if (names.includes(folder) || names.includes(name)) this.remove(folder);
  }
}
