import * as z from "zod";
import { buildCatalog, type CatalogOptions, type CatalogSkill } from "../skills/catalog.ts";
import { searchSkills } from "../skills/search.ts";
import type { SkillDocument } from "../skills/types.ts";
import { type ToolDefinition, toDefinition } from "./tool.ts";

export const skillToolInput = z.object({
  skill: z.string().describe("The skill's name, as listed."),
  args: z.string().optional().describe("Arguments for the skill, if it takes any."),
});

const PURPOSE =
  "Loads a skill: instructions, and often scripts, for one kind of task. " +
  "When a task matches a skill below, load it first and follow what it says.";

/** The `Skill` meta-tool, whose description carries the catalog. */
export function skillToolDefinition(skills: readonly CatalogSkill[], options?: CatalogOptions): ToolDefinition {
  const { text } = buildCatalog(skills, options);
  return toDefinition("Skill", `${PURPOSE}\n\n${text || "No skills are listed."}`, skillToolInput);
}

/** For a host that can search too. Among hundreds of skills a catalog holds bare names, or not even those. */
export const skillOrSearchInput = skillToolInput.partial().extend({
  search: z.string().optional().describe("Without skill: a task in a few words, to find the skills that fit it best."),
});

const MAX_FOUND = 10;

/** A catalog of the skills that fit a task, best first. */
export function searchResult(skills: readonly SkillDocument[], task: string, maxBytes?: number): string {
  const found = searchSkills(
    skills.filter((skill) => !skill.disableModelInvocation),
    task,
  )
    .slice(0, MAX_FOUND)
    .map(({ name, description, whenToUse }) => ({ name, description, whenToUse }));
  return buildCatalog(found, { maxBytes }).text || "No skill has any of those words. Try others.";
}
