import type { Command } from "commander";
import { markWarmed, requireCache } from "../../backends/wasm/cache-folder.ts";
import { describeFailure, importPackages, unpackForProcesses } from "../../installer/imports.ts";
import { PackageFolder } from "../../packages/folder.ts";
import { cacheDir } from "../../paths.ts";
import { createRegistry } from "../../policy/registry.ts";
import { startRunner } from "../../run/create.ts";
import { listSkillFiles } from "../../skills/files.ts";
import { addPackagesFlag, addSkillFlags, registryOptions, type SkillFlags } from "../options.ts";
import { counted, print, printJson } from "../print.ts";

interface Flags extends SkillFlags {
  packages?: string;
  json?: boolean;
}

export function register(command: Command): void {
  addPackagesFlag(addSkillFlags(command)).option("--json", "print the result as JSON").action(warm);
}

const SCRIPT = /^(?:scripts\/(?:.*\/)?)?[^./_][^/]*\.py$/;
const say = (line: string): void => print([line], process.stderr);

async function warm(flags: Flags): Promise<void> {
  requireCache("nothing was warmed");
  const folder = new PackageFolder(flags.packages);
  const wheels = (await folder.current())?.wheels ?? [];
  await unpackForProcesses(folder, say);
  const registry = createRegistry(registryOptions(flags));
  // The policy only chooses the skills. The runner does not get it, so every run is in the sandbox and has no grant.
  const runner = await startRunner(
    { skillDirs: flags.skillDir, packages: flags.packages, workers: 1 },
    { shortLived: true },
  );
  try {
    const failed = await importPackages(runner, wheels, say);
    const scripts: { skill: string; script: string; missingModules: string[] }[] = [];
    for (const { name: skill, dir } of registry.discover().skills) {
      for (const script of listSkillFiles(dir).filter((path) => SCRIPT.test(path))) {
        say(`Loading ${skill}/${script}`);
        // A script gets through its imports before it looks at its arguments. How it then ends does not matter.
        const { missingModules } = await runner.run({ skill, script, argv: ["--help"] });
        scripts.push({ skill, script, missingModules });
      }
    }
    markWarmed(wheels);
    if (failed.length > 0) process.exitCode = 1;
    if (flags.json) return printJson({ cache: cacheDir(), packages: wheels.length, scripts, failed });
    for (const failure of failed) say(describeFailure(failure));
    for (const { skill, script, missingModules } of scripts)
      if (missingModules.length > 0) say(`${skill}/${script} could not import ${missingModules.join(", ")}.`);
    print([`Warmed ${counted(wheels.length, "package")} and ${counted(scripts.length, "script")} in ${cacheDir()}.`]);
  } finally {
    await runner.close();
  }
}
