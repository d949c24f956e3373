import { realpathSync } from "node:fs";
import { Errno } from "../contract/errno.ts";
import { defaultLimits } from "../contract/limits.ts";
import type { Runner } from "../contract/types.ts";
import { DiskSource } from "../files/disk.ts";
import { findIn } from "../files/source.ts";
import { sitePackages } from "../files/venv.ts";
import { packagePath } from "../paths.ts";
import { listSkillFiles, readSkillFile } from "../skills/files.ts";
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
  /** The script, or a module of the skill that it imports. */
  file: string;
  line: number;
  /** The script catches the failure of this import and carries on. */
  optional: boolean;
}

export interface ScriptAudit {
  script: string;
  verdict: Verdict;
  findings: Finding[];
  /** What its source names, if it uses the network or the host's functions. `secrets` are environment variables. */
  names?: { hosts?: string[]; secrets?: string[]; functions?: string[] };
}

/** The internal skill that parses scripts. The runner given to `auditSkill` must have it among its `skillDirs`. */
export const auditorDir: string = packagePath("src/authoring/auditor");

const RUNS_AS_PROCESS = /\.(?:sh|[cm]?js)$/i;
const NEVER_RUNS = /\.(?:bash|zsh|ps1|bat|ts|rb|pl|r)$/i;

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

/** Tells, for each script in a skill's folder, whether it fits the sandbox. The scripts are parsed, never run. */
export async function auditSkill(runner: Runner, dir: string): Promise<ScriptAudit[]> {
  const paths = listSkillFiles(dir);
  const nested = paths.flatMap((path) => /^(?!scripts\/|references\/|assets\/)(.+\/)skill\.md$/i.exec(path)?.[1] ?? []);
  // Skills inside this one are audited by themselves, and assets are templates.
  const own = paths.filter((path) => !path.startsWith("assets/") && !nested.some((skill) => path.startsWith(skill)));
  const others = own
    .filter((path) => path.startsWith("scripts/") || !path.includes("/"))
    .flatMap((script): ScriptAudit[] => {
      if (RUNS_AS_PROCESS.test(script)) return [auditOther(dir, script)];
      return NEVER_RUNS.test(script) ? [{ script, verdict: "not_python", findings: [] }] : [];
    });
  const scripts = own.filter((path) => path.endsWith(".py") && !/(?:^|\/)__init__\.py$/.test(path));
  if (scripts.length === 0) return others;

  const sources = paths
    .filter((path) => path.endsWith(".py"))
    .map((path) => [`skill/${path}`, readSkillFile(dir, path)]);
  const { installed, files } = readVenv(dir);
  const result = await runner.run({
    skill: "auditor",
    script: "audit.py",
    stdin: JSON.stringify({ scripts, installed }),
    files: Object.fromEntries([...sources, ...files]),
    timeoutMs: defaultLimits.maxTimeoutMs,
  });
  if (!result.ok) throw new Error(`The scripts in ${dir} could not be audited: ${result.error.message}`);
  return [...(result.json as ScriptAudit[]), ...others];
}
