import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { loadSkill, readSkillText } from "./load.ts";
import { findReferences } from "./references.ts";
import { countLines, splitSections } from "./split.ts";
import type { Diagnostic, FileDiagnostic } from "./types.ts";
import { type SkillFolder, skillsUnder } from "./walk.ts";

export interface Validation {
  /** No diagnostic is an error. */
  valid: boolean;
  /** How many skills were checked. */
  skills: number;
  diagnostics: FileDiagnostic[];
}

const MAX_BODY_LINES = 500;
const MAX_BODY_TOKENS = 5000;

/** What the specification recommends, and what trips other hosts. */
function advise({ dir, file }: SkillFolder): Diagnostic[] {
  const text = readSkillText(file);
  const sections = splitSections(text);
  if (typeof sections === "string") return [];
  const { body, bodyLine } = sections;
  const advice: Diagnostic[] = [];
  const warn = (line: number, message: string): void => {
    advice.push({ severity: "warning", message, line });
  };
  if (basename(file) !== "SKILL.md") warn(1, 'Name the file "SKILL.md": other hosts look for those capitals.');
  if (text.startsWith("\uFEFF")) warn(1, "The file starts with a byte order mark, which some hosts cannot read.");
  if (body.trim() === "") warn(bodyLine - 1, "There are no instructions after the front matter.");

  const lines = countLines(body.trim()) + 1;
  const tokens = Math.ceil(body.length / 4);
  const move = "Move details to files in references/.";
  if (lines > MAX_BODY_LINES) warn(bodyLine, `The body has ${lines} lines; keep it under ${MAX_BODY_LINES}. ${move}`);
  else if (tokens > MAX_BODY_TOKENS) {
    warn(bodyLine, `The body has about ${tokens} tokens; keep it under ${MAX_BODY_TOKENS}. ${move}`);
  }
  for (const [path, index] of findReferences(body)) {
    if (!existsSync(join(dir, path))) warn(bodyLine + index, `The skill has no file "${path}".`);
  }
  return advice;
}

/** Holds a skill, or every skill below a folder, to the specification. Throws if `path` has no skill. */
export function validateSkills(path: string): Validation {
  const diagnostics: FileDiagnostic[] = [];
  const skills = skillsUnder(path, (file, message) => diagnostics.push({ severity: "warning", message, file }));
  for (const found of skills) {
    const { diagnostics: breaches, advice = [] } = loadSkill(found);
    const unreadable = breaches.some(({ severity, line }) => severity === "error" && line === undefined);
    const errors = breaches.map((breach): Diagnostic => ({ ...breach, severity: "error" }));
    const all = [...errors, ...advice, ...(unreadable ? [] : advise(found))];
    all.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
    for (const diagnostic of all) diagnostics.push({ ...diagnostic, file: found.file });
  }
  return { valid: diagnostics.every(({ severity }) => severity !== "error"), skills: skills.length, diagnostics };
}
