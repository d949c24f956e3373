import { fillBody, fillFolders } from "./placeholders.ts";
import { matchesTool, parseRule, toolsUnder } from "./rules.ts";
import type { SkillDocument } from "./types.ts";

export interface ActivationOptions {
  /** Who asks. Default `"model"`. A skill can be closed to either. */
  invokedBy?: "model" | "user";
  /** What follows the skill's name. `$ARGUMENTS[N]` counts its words from 0; a list gives the words itself. */
  arguments?: string | readonly string[];
  /** The skill's folder as the model's tools see it. Default: its real path. In the sandbox it is `/skills/<name>`. */
  baseDir?: string;
  /** What `${CLAUDE_PROJECT_DIR}` becomes. Default: that variable, or the working directory. In the sandbox: `/work`. */
  projectDir?: string;
  /** What `${CLAUDE_PLUGIN_ROOT}` becomes. Default: the plugin's real path. In the sandbox: `/plugins/<name>`. */
  pluginDir?: string;
  /** What `${CLAUDE_PLUGIN_DATA}` becomes. By default it stays as it is. A session has a folder for it. */
  pluginDataDir?: string;
  /** What the host offers, as `allowed-tools` rules. The skill's rules for other tools are dropped. */
  hostTools?: readonly string[];
}

/** How the agent works while the skill is active. */
export interface ExecutionContext {
  skill: string;
  baseDir: string;
  /** The skill's rules, with placeholders filled in. Absent when it sets none. Enforce them with `checkToolCall`. */
  allowedTools?: string[];
  disallowedTools?: string[];
  /** The model that the skill asks for. The host decides. */
  model?: string;
}

export interface ActivationMessage {
  role: "user";
  content: string;
  /** Whether to show it to the person. The model gets every message. */
  visible: boolean;
}

export interface Activation {
  /** The body, with placeholders and arguments filled in. */
  instructions: string;
  /** The skill's other files, relative to its folder. */
  resources: string[];
  messages: [notice: ActivationMessage, instructions: ActivationMessage];
  context: ExecutionContext;
}

const MAX_LISTED_RESOURCES = 100;

function listResources(resources: readonly string[]): string {
  const lines = resources
    .slice(0, MAX_LISTED_RESOURCES)
    .map((path) => `- ${/\p{Cc}/u.test(path) ? JSON.stringify(path) : path}`);
  if (resources.length > lines.length) lines.push(`- and ${resources.length - lines.length} more`);
  return `Files in the skill's folder, to read or run when the instructions call for them:\n${lines.join("\n")}`;
}

function isOffered(text: string, hostTools: readonly string[] | undefined): boolean {
  const rule = parseRule(text);
  if (!rule || !hostTools) return rule !== undefined;
  // Bash rules also govern `run_skill_script` and `run_python`.
  const tools = rule.tool === "Bash" ? ["Bash", "run_skill_script", "run_python"] : toolsUnder(rule);
  return hostTools
    .flatMap((offer) => parseRule(offer) ?? [])
    .some((offer) => tools.some((tool) => matchesTool(offer, tool)) || matchesTool(rule, offer.tool));
}

/** Throws if the skill is closed to the one who asks. Runs nothing: `` !`command` `` stays text. */
export function renderActivation(
  skill: SkillDocument,
  resources: string[],
  options: ActivationOptions & { baseDir: string },
): Activation {
  const { invokedBy = "model", arguments: given = "", baseDir, hostTools } = options;
  const { name } = skill;
  if (invokedBy !== "user" && skill.disableModelInvocation) {
    throw new Error(`The model may not activate the skill "${name}": it sets disable-model-invocation.`);
  }
  if (invokedBy === "user" && !skill.userInvocable) {
    throw new Error(`A user may not activate the skill "${name}": it sets user-invocable to false.`);
  }
  const declared = skill.arguments !== undefined || skill.argumentHint !== undefined;
  const instructions = fillBody(skill.body, options, { given, names: skill.arguments ?? [], declared });
  const sections = [`Instructions of the skill "${name}". Its folder is ${baseDir}`, instructions];
  if (resources.length > 0) sections.push(listResources(resources));
  const fill = (rule: string): string => fillFolders(rule, options);
  const allowedTools = skill.allowedTools?.filter((rule) => isOffered(rule, hostTools)).map(fill);
  const disallowedTools = skill.disallowedTools?.map(fill);
  return {
    instructions,
    resources,
    messages: [
      { role: "user", content: `The "${name}" skill is loading.`, visible: true },
      { role: "user", content: sections.join("\n\n"), visible: false },
    ],
    context: { skill: name, baseDir, allowedTools, disallowedTools, model: skill.model },
  };
}
