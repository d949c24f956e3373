import { type Report, readFields } from "./fields.ts";
import { keyLines, type ReadYaml, readFrontMatter, uncutProse } from "./front-matter.ts";
import { splitSections } from "./split.ts";
import type { Diagnostic, SkillDocument } from "./types.ts";

export interface ParsedSkill {
  /** Absent when a diagnostic is an error. */
  skill?: SkillDocument;
  /** Every breach of the specification. Those that loading could get past are warnings. */
  diagnostics: Diagnostic[];
  /** What works here, but may not in another host. */
  advice?: Diagnostic[];
}

/** Reads the text of a SKILL.md leniently. Never throws, and never evaluates anything. */
export function parseSkill(source: string, folder: string, readYaml: ReadYaml): ParsedSkill {
  const sections = splitSections(source);
  if (typeof sections === "string") return { diagnostics: [{ severity: "error", message: sections, line: 1 }] };

  const diagnostics: Diagnostic[] = [];
  const advice: Diagnostic[] = [];
  let lines: Map<string, number> | undefined;
  const lineOf = (key: string): number => {
    lines ??= keyLines(sections);
    return lines.get(key) ?? sections.fenceLine;
  };
  const report: Report = (key, message, kind) => {
    (kind ? advice : diagnostics).push({ severity: "warning", message, line: lineOf(key) });
  };
  if (sections.fenceLine > 1) report("", "The front matter must start on the first line.");

  const { fields, syntaxError } = readFrontMatter(sections, readYaml);
  if (syntaxError) diagnostics.push({ severity: "warning", ...syntaxError });
  for (const [key, text] of uncutProse(sections.yaml, fields)) {
    fields[key] = text;
    report(key, `Other hosts will cut "${key}" at its "#", which starts a YAML comment. Put it in quotes.`, "advice");
  }
  const document = readFields(fields, sections.body.trim(), folder, report);
  if (!document.description) {
    const message = '"description" is missing. Say what the skill does and when to use it.';
    return { diagnostics: [...diagnostics, { severity: "error", message, line: lineOf("description") }] };
  }
  return { skill: document, diagnostics, ...(advice.length > 0 && { advice }) };
}
