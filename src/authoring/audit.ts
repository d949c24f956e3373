import { realpathSync } from "node:fs";
import { posix } from "node:path";
import { Errno } from "../contract/errno.ts";
import { languageOf } from "../contract/languages.ts";
import { defaultLimits } from "../contract/limits.ts";
import type { Packages } from "../contract/packages.ts";
import type { Runner } from "../contract/types.ts";
import { DiskSource } from "../files/disk.ts";
import { findIn } from "../files/source.ts";
import { sitePackages } from "../files/venv.ts";
import { distributionOf, mayNeedHost } from "../packages/known.ts";
import { modulesOf } from "../packages/names.ts";
import { packagePath } from "../paths.ts";
import { listSkillFiles, readSkillFile } from "../skills/files.ts";
import { findScripts, innerSkills } from "./audit-files.ts";
import { type FileAudit, linkAudits, MODULE_ENDINGS } from "./audit-links.ts";
import { auditOther } from "./audit-others.ts";

export type Verdict = "fits" | "may_fit" | "needs_packages" | "needs_process" | "invalid" | "not_python";

export interface Finding {
  kind:
    | "network"
    | "subprocess"
    | "native_code"
    | "unavailable_module"
    | "installed_package"
    | "missing_package"
    | "dynamic_code"
    | "syntax_error";
  /** The module or function, or the parser's message. */
  name: string;
  /** The script, or a file of the skill that it imports or starts. */
  file: string;
  line: number;
  /** The script catches the failure of this import and carries on. */
  optional: boolean;
}

export interface ScriptAudit {
  script: string;
  verdict: Verdict;
  findings: Finding[];
  /**
   * What its source names, if it uses the network or the host's functions. Secrets are environment variables, and it
   * seems to do without the optional ones. `loopback` has the local addresses whose port it works out as it runs.
   */
  names?: Partial<Record<"hosts" | "loopback" | "secrets" | "optionalSecrets" | "functions", string[]>>;
  /** Other scripts load it, and it has no part that runs only as a script. */
  helper?: boolean;
}

export interface Surroundings {
  /** The runner's packages. With them, those that only confined processes have count as installed. */
  packages?: Packages | undefined;
  /** The folder of the skill's plugin, whose modules its scripts may import. */
  plugin?: string | undefined;
}

/** The internal skill that parses scripts. The runner given to `auditSkill` must have it among its `skillDirs`. */
export const auditorDir: string = packagePath("src/authoring/auditor");

/** The top-level modules that the sandbox finds in a skill's venv, and the metadata that tells which have native code. */
function readVenv(dir: string): { installed: string[]; files: [string, Uint8Array][] } {
  const skill = new DiskSource(realpathSync.native(dir));
  try {
    const site = sitePackages(skill);
    const names = site ? [...skill.list(site).keys()] : [];
    const files = names
      .filter((name) => name.endsWith(".dist-info"))
      .flatMap((name) => [`${name}/METADATA`, `${name}/RECORD`])
      .flatMap((path): [string, Uint8Array][] => {
        const found = findIn(skill, `${site}/${path}`);
        const fits = found?.kind === "file" && skill.size(found.path) <= defaultLimits.inputBytes;
        return fits ? [[`packages/${path}`, skill.read(found.path)]] : [];
      });
    return { installed: names.map((name) => name.replace(/\..*/, "")), files };
  } catch (error) {
    throw error instanceof Errno ? new Error(`The venv in ${dir} cannot be read. Check its permissions.`) : error;
  }
}

/** The plugin's Python files that belong to none of its skills, by the path that a skill's instructions would use. */
function sharedModules(plugin: string): [string, Uint8Array][] {
  const paths = listSkillFiles(plugin);
  const skills = innerSkills(paths);
  return paths
    .filter((path) => path.endsWith(".py") && !skills.some((skill) => path.startsWith(skill)))
    .map((path) => [`skill/$CLAUDE_PLUGIN_ROOT/${path}`, readSkillFile(plugin, path)]);
}

/** Tells, for each script in a skill's folder, whether it fits the sandbox. The scripts are parsed, never run. */
export async function auditSkill(runner: Runner, dir: string, surroundings: Surroundings = {}): Promise<ScriptAudit[]> {
  const paths = listSkillFiles(dir);
  const kinds = findScripts(dir, paths);
  const others = [...kinds].flatMap(([script, kind]): FileAudit[] => {
    if (kind === "foreign") return [{ script, verdict: "not_python", findings: [] }];
    return kind === "python" ? [] : [auditOther(dir, script, surroundings.packages)];
  });
  // A module looks like a web page's, until a script loads it.
  for (const { script, loads = [] } of others) {
    const candidates = loads.flatMap((path) => MODULE_ENDINGS.map((end) => posix.join(script, "..", path + end)));
    for (const path of candidates.filter((path) => languageOf(path) === "javascript" && paths.includes(path)))
      if (!others.some((other) => other.script === path)) others.push(auditOther(dir, path, surroundings.packages));
  }
  const scripts = [...kinds.keys()].filter((script) => kinds.get(script) === "python");
  const python = scripts.length > 0 ? await auditPython(runner, dir, paths, scripts, surroundings) : [];
  return linkAudits([...python, ...others]);
}

async function auditPython(
  runner: Runner,
  dir: string,
  paths: string[],
  scripts: string[],
  { packages, plugin }: Surroundings,
): Promise<FileAudit[]> {
  const sources = paths
    .filter((path) => path.endsWith(".py") || scripts.includes(path))
    .map((path) => [`skill/${path}`, readSkillFile(dir, path)]);
  const shared = plugin && plugin !== dir ? sharedModules(plugin) : [];
  // The host may have a package, such as requests, only because another needs it. The sandbox can have that too.
  const forHost = (packages?.native?.wheels.flatMap(modulesOf) ?? []).filter(
    (module) => mayNeedHost(module) || !distributionOf(module),
  );
  const { installed, files } = readVenv(dir);
  const result = await runner.run({
    skill: "auditor",
    script: "audit.py",
    stdin: JSON.stringify({ scripts, installed, forHost }),
    files: Object.fromEntries([...sources, ...shared, ...files]),
    timeoutMs: defaultLimits.maxTimeoutMs,
  });
  if (!result.ok) throw new Error(`The scripts in ${dir} could not be audited: ${result.error.message}`);
  return result.json as FileAudit[];
}
