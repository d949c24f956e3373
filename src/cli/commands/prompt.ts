import type { Command } from "commander";
import { createRegistry } from "../../policy/registry.ts";
import { buildCatalog, type CatalogOptions } from "../../skills/catalog.ts";
import { addSkillFlags, registryOptions, type SkillFlags, toNumber } from "../options.ts";
import { counted, diagnosticLine, print, printJson } from "../print.ts";

interface Flags extends SkillFlags, CatalogOptions {
  tools?: boolean;
  json?: boolean;
}

export function register(command: Command): void {
  command
    .option("--context-tokens <count>", "the model's context window, of which the catalog takes 2%", toNumber)
    .option("--max-chars <count>", "the budget in characters (default: 8000)", toNumber)
    .option("--locations", "add the path of each SKILL.md")
    .option("--tools", "print the Skill and run_skill_script tool definitions, as JSON")
    .option("--json", "print the catalog, and what was shortened or left out, as JSON");
  addSkillFlags(command).action(prompt);
}

async function prompt(flags: Flags): Promise<void> {
  const { skills, diagnostics } = createRegistry(registryOptions(flags)).discover();
  const catalog = buildCatalog(skills, flags);
  if (flags.tools) {
    const { runSkillScriptDefinition, skillToolDefinition } = await import("../../tools/index.ts");
    printJson([skillToolDefinition(skills, flags), runSkillScriptDefinition]);
  } else if (flags.json) printJson(catalog);
  else if (catalog.text) print([catalog.text]);

  const notes = diagnostics.filter(({ severity }) => severity === "error").map(diagnosticLine);
  const { length } = catalog.omitted;
  if (length > 0) notes.push(`${counted(length, "skill")} did not fit. Raise --max-chars or --context-tokens.`);
  print(notes, process.stderr);
}
