import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { setupSkill } from "../../backends/process/setup.ts";
import { createRegistry } from "../../policy/registry.ts";
import { addSkillFlags, registryOptions, type SkillFlags } from "../options.ts";

export function register(command: Command): void {
  command.argument("<skill>", "a skill's name, or the path of its folder").option("--json", "print a report as JSON");
  addSkillFlags(command).action(setup);
}

async function setup(skill: string, flags: SkillFlags & { json?: boolean }): Promise<void> {
  const isPath = /^\.|[\\/]/.test(skill);
  if (isPath && !existsSync(skill)) throw new Error(`There is no folder ${skill}.`);
  const dir = isPath ? resolve(skill) : createRegistry(registryOptions(flags)).get(skill).dir;
  const interrupt = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, () => interrupt.abort(new Error("Interrupted. The skill is as it was.")));
  }
  const report = await setupSkill(dir, { onOutput: (text) => process.stderr.write(text), signal: interrupt.signal });
  // Whoever asks for a venv runs the skill as a process. Only a confined one gets the package folder.
  const native = process.platform === "linux" ? " --native" : "";
  if (flags.json) console.log(JSON.stringify(report ?? { venv: null }));
  else if (report) console.log(`Built ${report.venv} with ${report.installer}.`);
  else
    console.log(
      `${skill} needs no venv: it declares no dependencies. For what its scripts import: skillcell packages add${native} --for ${skill}`,
    );
}
