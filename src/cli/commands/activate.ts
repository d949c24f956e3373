import { type Command, Option } from "commander";
import { createRegistry } from "../../policy/registry.ts";
import { activateSkill } from "../../skills/activate.ts";
import { addSkillFlags, registryOptions, type SkillFlags } from "../options.ts";
import { print, printJson } from "../print.ts";

interface Flags extends SkillFlags {
  by: "user" | "model";
  baseDir?: string;
  json?: boolean;
}

export function register(command: Command): void {
  command
    .argument("<skill>", "a skill's name, or its folder's")
    .argument("[arguments...]", "what fills $ARGUMENTS; put -- before any that start with a hyphen")
    .addOption(new Option("--by <who>", "who activates it").choices(["user", "model"]).default("user"))
    .option("--base-dir <dir>", "what fills {baseDir} (default: the skill's folder)")
    .option("--json", "print the instructions, resources, messages and execution context as JSON");
  addSkillFlags(command).action(activate);
}

function activate(name: string, words: string[], flags: Flags): void {
  const skill = createRegistry(registryOptions(flags)).get(name);
  const activation = activateSkill(skill, { invokedBy: flags.by, arguments: words, baseDir: flags.baseDir });
  if (flags.json) printJson(activation);
  else print([activation.messages[1].content]);
}
