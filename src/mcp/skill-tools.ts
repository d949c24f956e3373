/** Progressive disclosure, for hosts that know only tools and prompts. */

import { posix } from "node:path";
import * as z from "zod";
import { pluginPath } from "../contract/job.ts";
import { isSkillFile } from "../files/skill-layout.ts";
import { pathInPlugin } from "../run/plugin.ts";
import { activateSkill, sandboxFolders } from "../skills/activate.ts";
import { buildCatalog } from "../skills/catalog.ts";
import { readPluginFile, readSkillFile } from "../skills/files.ts";
import type { SkillRegistry } from "../skills/registry.ts";
import type { Skill } from "../skills/types.ts";
import { searchResult, skillOrSearchInput, skillToolInput } from "../tools/skill-tool.ts";
import { defineTool, READ_ONLY, type Tool } from "../tools/tool.ts";
import { toLines } from "../tools/view.ts";
import type { Recorder } from "./events.ts";
import { DESCRIPTION_BYTES } from "./hosts.ts";
import { FRAME_BYTES, imageOf, offsetInput, pageOf } from "./reading.ts";

/** Instructions name a skill's files by the path that they have in the sandbox. */
export const inSkill = (path: string): string => path.replace(/^\/skills\/[^/]+\//, "");

/** A skill's instructions, and how to follow them with this server's tools. */
export function instructionsOf(
  skill: Skill,
  invokedBy: "model" | "user",
  args: string | undefined,
  hasCode: boolean,
): string {
  const { messages } = activateSkill(skill, { invokedBy, arguments: args, ...sandboxFolders(skill) });
  const call = JSON.stringify({ skill: skill.name, script: "x.py", argv: ["a", "b"] });
  return (
    `${messages[1].content}\n\nThat folder is on the skillcell server. Read its files with read_skill_file. ` +
    `For \`python scripts/x.py a b\`, call run_skill_script with ${call}; for \`python -m name\`, script is "-m name". ` +
    "A .sh or .js script is called in the same way." +
    (hasCode
      ? ` Or give any command line as it stands to run_command, with "skill": ${JSON.stringify(skill.name)}. For ` +
        'Python that you write, call run_python. Pass the same "session" to both, so that they share their files.'
      : "") +
    (skill.plugin ? ` A path under ${pluginPath(skill.plugin.name)} is given whole, with this skill's name.` : "")
  );
}

const activateInput = z.strictObject({ ...skillOrSearchInput.shape, offset: offsetInput });

const ACTIVATE =
  "Loads a skill: instructions, and often scripts, for one kind of task. When a task matches a skill, load it first " +
  "and follow what it says. The list below may be cut short: give search in place of skill to find one among all.\n\n";

function catalogOf(skills: readonly Skill[], maxChars: number | undefined): string {
  const options = maxChars ? { maxChars } : { maxBytes: DESCRIPTION_BYTES - ACTIVATE.length };
  const all = buildCatalog(skills, options);
  // The bundled skills' names alone would take the room of the user's descriptions.
  const own =
    all.shortened.length > 0 &&
    buildCatalog(
      skills.filter(({ scope }) => scope !== "bundled"),
      options,
    ).text;
  return own || all.text || "No skills are listed.";
}

export function activateTool(
  registry: SkillRegistry,
  maxChars: number | undefined,
  maxBytes: number,
  record: Recorder,
  hasCode: boolean,
): Tool {
  return defineTool({
    name: "activate_skill",
    title: "Load a skill",
    description: () => ACTIVATE + catalogOf(registry.discover().skills, maxChars),
    hints: READ_ONLY,
    input: activateInput,
    run({ skill, args, search, offset }) {
      if (skill) {
        const found = registry.get(skill);
        const page = pageOf(instructionsOf(found, "model", args, hasCode), maxBytes, offset);
        record({ event: "activation", skill: found.name, invokedBy: "model" });
        return page;
      }
      const { skills } = registry.discover();
      // In JSON, each line end and quote takes a byte more.
      const room = Math.floor(0.9 * maxBytes) - FRAME_BYTES;
      if (search?.trim()) return searchResult(skills, search, room);
      const { text, shortened, omitted } = buildCatalog(skills, { maxChars: room, maxBytes: room });
      const remark = shortened.length + omitted.length > 0 ? "[This list is cut short. Narrow it with search.]" : "";
      return { text: text || "There are no skills.", isError: false, remark };
    },
  });
}

const readInput = z.strictObject({
  skill: skillToolInput.shape.skill,
  path: z.string().describe('Relative to the skill\'s folder, such as "references/guide.md".'),
  offset: offsetInput,
});

export function readSkillFileTool(registry: SkillRegistry, maxBytes: number, record: Recorder): Tool {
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
      const { plugin } = skill;
      const shared = plugin && pathInPlugin(path, pluginPath(plugin.name));
      const bytes = plugin && shared ? readPluginFile(plugin.dir, shared) : readSkillFile(skill.dir, inSkill(path));
      const lines = await toLines(bytes);
      const result = lines ? pageOf(lines.join("\n"), maxBytes, offset) : imageOf(bytes);
      if (!result) throw new Error(`${path} is not UTF-8 text (${bytes.length} bytes). A script can read it.`);
      record({ event: "skill_file", skill: skill.name, path: posix.normalize(shared ? path : inSkill(path)) });
      return result;
    },
  });
}
