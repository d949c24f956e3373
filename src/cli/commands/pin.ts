import type { Command } from "commander";
import { PackageFolder } from "../../packages/folder.ts";
import { writePins } from "../../policy/write-pins.ts";
import { createRegistry } from "../../skills/registry.ts";
import { addPackagesFlag, addSkillFlags, registryOptions, type SkillFlags } from "../options.ts";
import { print } from "../print.ts";
import { findTargets } from "../targets.ts";

interface Flags extends SkillFlags {
  packages?: string;
}

export function register(command: Command): void {
  command.argument("<skill...>", "a skill's name, its folder, or a folder of skills");
  addPackagesFlag(addSkillFlags(command)).action(async (words: string[], flags: Flags) => {
    if (flags.policy === undefined) throw new Error("Name the policy to write the digests into: --policy FILE");
    const targets = words.flatMap((word) => findTargets(word, flags));
    const packages = await new PackageFolder(flags.packages).current();
    print(writePins(flags.policy, targets, createRegistry(registryOptions(flags)), packages?.digest));
  });
}
