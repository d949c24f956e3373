/** Progressive disclosure, for hosts that know only tools and prompts. */

import { posix } from "node:path";
import type { Prompt } from "@modelcontextprotocol/server";
import * as z from "zod";
import { activateSkill, sandboxFolders } from "../skills/activate.ts";
import { buildCatalog } from "../skills/catalog.ts";
import { readSkillFile } from "../skills/files.ts";
import { filterSkills } from "../skills/filter.ts";
import { isSkillFile } from "../skills/layout.ts";
import type { SkillRegistry } from "../skills/registry.ts";
import type { Skill } from "../skills/types.ts";
import { skillToolInput } from "../tools/skill-tool.ts";
import { defineTool, READ_ONLY, type Tool } from "../tools/tool.ts";
import { toLines } from "../tools/view.ts";
import { imageOf, offsetInput, PAGE_LENGTH, pageOf } from "./reading.ts";

/** Instructions name a skill's files by the path that they have in the sandbox. */
export const inSkill = (path: string): string => path.replace(/^\/skills\/[^/]+\//, "");

/** A skill's instructions, and how to follow them with this server's tools. */
export function instructionsOf(skill: Skill, invokedBy: "model" | "user", args: string | undefined): string {
  const { messages } = activateSkill(skill, { invokedBy, arguments: args, ...sandboxFolders(skill) });
  const call = JSON.stringify({ skill: skill.name, script: "x.py", argv: ["a", "b"] });
  return (
    `${messages[1].content}\n\nThat folder is on the skillcell server. Read its files with read_skill_file. ` +
    `For \`python scripts/x.py a b\`, call run_skill_script with ${call}; for \`python -m name\`, script is "-m name".`
  );
}

export function promptOf({ name, description, argumentHint }: Skill): Prompt {
  const hint = argumentHint ?? "What to apply the skill to.";
  return { name, description, arguments: [{ name: "arguments", description: hint, required: false }] };
}

const activateInput = z.strictObject({
  ...skillToolInput.partial().shape,
  search: z.string().optional().describe("Without skill: list only the skills that have all of these words."),
});

/** Some hosts cut a description at 2,048 characters, so the way to the whole catalog comes first. */
const ACTIVATE =
  "Loads a skill: instructions, and often scripts, for one kind of task. When a task matches a skill, load it first " +
  "and follow what it says. The list below may be cut short: call this without skill to list or search all skills.";

export function activateTool(registry: SkillRegistry, maxChars: number | undefined): Tool {
  return defineTool({
    name: "activate_skill",
    title: "Load a skill",
    description: () =>
      `${ACTIVATE}\n\n${buildCatalog(registry.discover().skills, { maxChars }).text || "No skills are listed."}`,
    hints: READ_ONLY,
    input: activateInput,
    run({ skill, args, search }) {
      if (skill) return instructionsOf(registry.get(skill), "model", args);
      const skills = filterSkills(registry.discover().skills, { text: search });
      const { text, shortened, omitted } = buildCatalog(skills, { maxChars: PAGE_LENGTH });
      const remark = shortened.length + omitted.length > 0 ? "[This list is cut short. Narrow it with search.]" : "";
      const none = search ? "No skill has all of those words." : "There are no skills.";
      return { text: text || none, isError: false, remark };
    },
  });
}

const readInput = z.strictObject({
  skill: skillToolInput.shape.skill,
  path: z.string().describe('Relative to the skill\'s folder, such as "references/guide.md".'),
  offset: offsetInput,
});

export function readSkillFileTool(registry: SkillRegistry): Tool {
  return defineTool({
    name: "read_skill_file",
    title: "Read a skill's file",
    description: "Reads a text file or a picture of a skill, when the skill's instructions call for it.",
    hints: READ_ONLY,
    input: readInput,
    async run({ path, offset, ...input }) {
      const skill = registry.get(input.skill);
      if (skill.disableModelInvocation && isSkillFile(posix.basename(posix.normalize(path)))) {
        throw new Error(`Only the user may load the skill "${skill.name}": it sets disable-model-invocation.`);
      }
      const bytes = readSkillFile(skill.dir, inSkill(path));
      const lines = await toLines(bytes);
      const result = lines ? pageOf(lines.join("\n"), offset) : imageOf(path, bytes);
      if (!result) throw new Error(`${path} is not UTF-8 text (${bytes.length} bytes). A script can read it.`);
      return result;
    },
  });
}
