import type { Command } from "commander";
import { createRegistry } from "../../policy/registry.ts";
import { listResources } from "../../skills/files.ts";
import { addSkillFlags, registryOptions, type SkillFlags } from "../options.ts";
import { columnWidth, print, printJson } from "../print.ts";

export function register(command: Command): void {
  command.argument("<skill>", "a skill's name, or its folder's").option("--json", "print it as JSON");
  addSkillFlags(command).action(show);
}

function show(name: string, flags: SkillFlags & { json?: boolean }): void {
  const skill = createRegistry(registryOptions(flags)).get(name);
  const resources = listResources(skill.dir);
  if (flags.json) {
    printJson({ ...skill, resources });
    return;
  }
  const fields = Object.entries({
    name: skill.name,
    description: skill.description,
    "when-to-use": skill.whenToUse,
    folder: `${skill.dir} (${skill.scope})`,
    version: skill.version,
    license: skill.license,
    compatibility: skill.compatibility,
    tags: skill.tags.join(", "),
    "allowed-tools": skill.allowedTools && (skill.allowedTools.join(" ") || "none"),
    model: skill.model,
    mode: skill.mode && "true",
    "argument-hint": skill.argumentHint,
    "invoked by": [skill.userInvocable && "user", !skill.disableModelInvocation && "model"].filter(Boolean).join(", "),
    metadata: Object.entries(skill.metadata)
      .map((pair) => pair.join(": "))
      .join("\n"),
    "other keys": Object.keys(skill.extra).join(", "),
    files: resources.join("\n"),
  }).filter((field): field is [string, string] => Boolean(field[1]));
  const width = columnWidth(fields.map(([label]) => label)) + 2;
  const lines = fields.map(([label, text]) => label.padEnd(width) + text.replaceAll("\n", "\n".padEnd(width + 1)));
  print([...lines, "", skill.body]);
}
