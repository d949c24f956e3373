import type { Command } from "commander";
import { createRegistry } from "../../policy/registry.ts";
import { filterSkills } from "../../skills/filter.ts";
import type { Skill } from "../../skills/types.ts";
import { addSkillFlags, collect, registryOptions, type SkillFlags } from "../options.ts";
import { columnWidth, counted, diagnosticLine, print, printJson, shortPath } from "../print.ts";

interface Flags extends SkillFlags {
  tag?: string[];
  verbose?: boolean;
  json?: boolean;
}

export function register(command: Command): void {
  command
    .argument("[text...]", "only skills whose name, description or tags hold all of these words")
    .option("--tag <tag>", "only skills with this tag (repeatable)", collect)
    .option("--verbose", "also print the warnings of skills that loaded")
    .option("--json", "print the skills, the shadowed and disabled ones, and all diagnostics as JSON");
  addSkillFlags(command).action(list);
}

/** On a terminal, a skill takes one line of the screen. */
function rows(skills: readonly Skill[]): string[] {
  const width = columnWidth(skills.map(({ name }) => name));
  const columns = process.stdout.columns || Number.POSITIVE_INFINITY;
  return skills
    .map(({ name, description }) => `${name.padEnd(width)}  ${description.replace(/\s{2,}|[\n\t]/g, " ")}`)
    .map((row) => (row.length > columns ? `${row.slice(0, columns - 1)}…` : row));
}

function list(words: string[], flags: Flags): void {
  const found = createRegistry(registryOptions(flags)).discover();
  const skills = filterSkills(found.skills, { tags: flags.tag, text: words.join(" ") });
  if (flags.json) {
    printJson({ ...found, skills: skills.map(({ body: _, ...summary }) => summary) });
    return;
  }
  print(rows(skills));
  const shown = found.diagnostics.filter(({ severity }) => flags.verbose || severity === "error");
  const notes = [
    ...shown.map(diagnosticLine),
    ...found.shadowed.map(({ name, dir, by }) => `${shortPath(dir)}: "${name}" is shadowed by ${shortPath(by)}`),
  ];
  const hidden = found.diagnostics.length - shown.length;
  if (hidden > 0) notes.push(`--verbose shows ${counted(hidden, "warning")}.`);
  if (skills.length === 0) notes.push(found.skills.length > 0 ? "No skill matches." : "No skills were found.");
  print(notes, process.stderr);
}
