import { type Diagnostic, readSkill, type SkillDocument } from "skillcell/browser";
import { sameBytes } from "../files/bytes.ts";
import type { Files } from "./content.ts";
import { blankDraft, type Draft, readExamples } from "./draft.ts";
import { findScripts, isPython, moduleFor, ownPaths } from "./scripts.ts";

export const OWN = "Your skills";
export const SCRATCH_PAD = "scratch-pad";

/** What the user has done to a skill. It is replaced by each change, never changed. */
export interface Work {
  /** The files that differ from the original. */
  edits: Files;
  /** The inputs that were changed, by the key of the one that each started from. */
  drafts: ReadonlyMap<string, Draft>;
  /** The key of the input in use. */
  chosen: string;
}

/** The page already shows what was "typed". It must draw what was "replaced", or "chosen" to run. */
export type Change = "typed" | "replaced" | "chosen";

/** A skill in the playground, with what the user has changed. */
export class OpenSkill {
  readonly id: string;
  readonly folder: string;
  readonly group: string;
  readonly original: Files;
  onChange: (change: Change) => void = () => {};
  work: Work;
  /** The file in the editor, if the user chose another than the one that runs. */
  viewed: string | undefined;
  /** With the edits. It too is only ever replaced, so that a run can keep the files that it used. */
  files!: Files;
  document: SkillDocument | undefined;
  diagnostics!: Diagnostic[];
  /** The files that are meant to be run. */
  scripts!: string[];
  /** Where an input starts from: each example, and an empty one for each Python file that has none. */
  starts!: Map<string, Draft>;

  constructor(folder: string, files: Files, group: string, work: Work = { edits: {}, drafts: new Map(), chosen: "" }) {
    this.id = group === OWN ? `own/${folder}` : folder;
    this.folder = folder;
    this.group = group;
    this.original = files;
    this.work = { ...work, edits: this.#differing(work.edits) };
    this.#read();
  }

  /** Its one file holds the cells of a notebook. */
  get isPad(): boolean {
    return this.id === SCRATCH_PAD;
  }

  /** Every input. One whose example has since gone stays, if it was changed. */
  get drafts(): Map<string, Draft> {
    return new Map([...this.starts, ...this.#changedDrafts()]);
  }

  /** An input is the user's. What it starts, and how, follows the skill's files as they are now. */
  #changedDrafts(): [string, Draft][] {
    return Array.from(this.work.drafts, ([key, draft]) => {
      const start = this.starts.get(key);
      if (start) return [key, { ...draft, path: start.path, module: start.module }];
      const isThere = Object.hasOwn(this.files, draft.path);
      if (isThere && draft.example !== undefined) return [key, draft];
      // Its script may have been renamed, to one that has no input of the user's yet.
      const unused = this.scripts.find((path) => [...this.work.drafts.values()].every((other) => other.path !== path));
      const path = isThere ? draft.path : (unused ?? this.scripts[0] ?? "");
      return [key, { ...draft, path, module: moduleFor(this.files, path) }];
    });
  }

  get key(): string {
    const { drafts } = this;
    if (drafts.has(this.work.chosen)) return this.work.chosen;
    return [...drafts].find(([, { example, path }]) => example !== undefined || path === this.scripts[0])?.[0] ?? "";
  }

  /** Its `path` is empty if there is nothing to run. */
  get draft(): Draft {
    return this.drafts.get(this.key) ?? blankDraft("");
  }

  get hasWork(): boolean {
    return Object.keys(this.work.edits).length > 0 || this.work.drafts.size > 0;
  }

  choose(key: string): void {
    this.viewed = undefined;
    this.setWork({ chosen: key }, "chosen");
  }

  /** A script comes with its own input, since another's arguments would mean nothing to it. */
  chooseScript(path: string): void {
    const fitting = [...this.#changedDrafts(), ...this.starts].find(([, draft]) => draft.path === path);
    if (fitting && path !== this.draft.path) this.choose(fitting[0]);
  }

  editDraft(fields: Partial<Draft>, change: Change = "typed"): void {
    const { key, draft } = this;
    this.setWork({ chosen: key, drafts: new Map(this.work.drafts).set(key, { ...draft, ...fields }) }, change);
  }

  resetDraft(): void {
    this.setWork({ drafts: new Map([...this.work.drafts].filter(([key]) => key !== this.key)) }, "replaced");
  }

  editFile(path: string, bytes: Uint8Array): void {
    this.setWork({ chosen: this.key, edits: this.#differing({ ...this.work.edits, [path]: bytes }) }, "typed");
  }

  setWork(part: Partial<Work>, change: Change): void {
    this.work = { ...this.work, ...part };
    if (part.edits) this.#read();
    this.onChange(change);
  }

  /** Takes the edits and inputs that another tab has kept already. */
  adopt(work: Work): void {
    this.work = { ...work, chosen: this.key };
    this.#read();
  }

  #differing(edits: Files): Files {
    const isSame = (path: string, bytes: Uint8Array): boolean =>
      Object.hasOwn(this.original, path) && sameBytes(this.original[path] as Uint8Array, bytes);
    return Object.fromEntries(Object.entries(edits).filter(([path, bytes]) => !isSame(path, bytes)));
  }

  #read(): void {
    const files = { ...this.original, ...this.work.edits };
    const { skill, diagnostics } = readSkill(files, this.folder);
    this.files = files;
    this.document = skill;
    this.diagnostics = diagnostics.map((found) => ({ ...found, message: `SKILL.md: ${found.message}` }));
    this.starts = new Map();
    try {
      for (const draft of readExamples(files)) {
        let key = `example ${draft.example}`;
        while (this.starts.has(key)) key += "'";
        this.starts.set(key, draft);
      }
    } catch (error) {
      this.diagnostics.push({ severity: "warning", message: `examples.json: ${(error as Error).message}.` });
    }
    const exemplified = new Set(Array.from(this.starts.values(), ({ path }) => path));
    this.scripts = [...new Set([...exemplified, ...findScripts(files, skill?.body ?? "")])];
    for (const path of ownPaths(files)) {
      if (isPython(path) && !exemplified.has(path))
        this.starts.set(`script ${path}`, blankDraft(path, moduleFor(files, path)));
    }
  }
}
