import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DiskSource } from "../../files/disk.ts";
import { type Declaration, readDeclarations } from "../../packages/requirements.ts";
import { findSystemPython, oldestMinor, programsNamed } from "./python.ts";
import { uvSources } from "./uv-sources.ts";
import { findVenv, interpreterIn, isVenv } from "./venv.ts";

export interface SetupOptions {
  /** Receives what uv or pip prints. */
  onOutput?: (text: string) => void;
  signal?: AbortSignal;
}

/** What a skill's scripts need installed. They share one venv, so this is the sum of all that they declare. */
export interface Requirements {
  /** Requirements files, relative to the skill. */
  files: string[];
  dependencies: string[];
  /** Version specifiers that the interpreter must all meet. */
  python: string[];
}

export interface SetupReport extends Requirements {
  venv: string;
  installer: "uv" | "pip";
}

/** Runs a program in the skill's folder, and throws `failure` unless it succeeds. */
type Step = (file: string, args: string[], failure: string) => Promise<void>;

const installFailed = "The requirements could not be installed: the installer's output says why.";

/**
 * Builds a skill's venv from what the skill declares, or does nothing if it declares nothing. An existing venv is
 * replaced, never started: it may have come with the skill. If the build fails, it is put back.
 */
export async function setupSkill(skillDir: string, options: SetupOptions = {}): Promise<SetupReport | undefined> {
  const { requirements, sourced } = readRequirements(skillDir);
  if (Object.values(requirements).every((list) => list.length === 0)) return undefined;
  const venv = findVenv(skillDir)?.dir ?? join(skillDir, "venv");
  const previous = existsSync(venv) ? `${venv}.previous-${process.pid}` : undefined;
  if (previous && !isVenv(venv)) throw new Error(`${venv} is not a venv: it has no pyvenv.cfg. Move it away first.`);

  const step: Step = async (file, args, failure) => {
    options.signal?.throwIfAborted();
    const child = spawn(file, args, { cwd: skillDir, stdio: ["ignore", "pipe", "pipe"] });
    const interrupt = (): boolean => child.kill();
    options.signal?.addEventListener("abort", interrupt);
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => options.onOutput?.(text));
    }
    const [code] = await once(child, "close");
    options.signal?.removeEventListener("abort", interrupt);
    options.signal?.throwIfAborted();
    if (code !== 0) throw new Error(failure);
  };

  const uv = programsNamed("uv").next().value;
  // pip would look for a private name on the public index.
  if (!uv && sourced[0]) {
    throw new Error(
      `${sourced[0].file} says in [tool.uv] where its packages come from, which pip ignores. Install uv.`,
    );
  }
  const sources = sourced[0] && uvSources(skillDir, sourced);
  if (previous) await rename(venv, previous);
  try {
    await (uv ? buildWithUv(uv, venv, requirements, sources, step) : buildWithPip(venv, requirements, step));
  } catch (error) {
    await rm(venv, { recursive: true, force: true });
    if (previous) await rename(previous, venv);
    throw error;
  }
  if (previous) await rm(previous, { recursive: true });
  return { venv, installer: uv ? "uv" : "pip", ...requirements };
}

/** With the scripts and projects among them that say where their packages come from. */
export function readRequirements(skillDir: string): { requirements: Requirements; sourced: Declaration[] } {
  const all = readDeclarations(new DiskSource(realpathSync.native(skillDir)));
  // A requirements file is the installer's to read: it may include a URL, or a file outside the skill.
  const toml = all.filter(({ kind }) => kind !== "requirements");
  const bad = toml.find(({ problem }) => problem);
  if (bad) throw new Error(`${join(skillDir, bad.file)}: ${bad.problem}`);
  const requirements = {
    files: all.flatMap(({ kind, file }) => (kind === "requirements" ? [file] : [])),
    dependencies: [...new Set(toml.flatMap(({ dependencies }) => dependencies))],
    python: [...new Set(toml.flatMap(({ python }) => python ?? []))],
  };
  return { requirements, sourced: toml.filter(({ places }) => places.length > 0) };
}

async function buildWithUv(
  uv: string,
  venv: string,
  requirements: Requirements,
  sources: ReturnType<typeof uvSources> | undefined,
  step: Step,
): Promise<void> {
  const wanted = [`>=3.${oldestMinor}`, ...requirements.python].join(",");
  await step(
    uv,
    ["venv", "--quiet", "--no-project", "--no-python-downloads", `--python=${wanted}`, venv],
    `uv could not make a venv with Python ${wanted}. If there is none, install it: uv python install "${wanted}"`,
  );
  const what = installArguments(requirements);
  // Runs write no bytecode, so without compiling now every run would compile each package that it imports.
  const install = ["pip", "install", "--compile-bytecode", "--python", interpreterIn(venv)];
  if (sources) {
    await writeFile(join(venv, "pyproject.toml"), sources.project);
    install.push("-r", join(venv, "pyproject.toml"), ...sources.flags);
  }
  if (what) await step(uv, [...install, ...what], installFailed);
}

async function buildWithPip(venv: string, requirements: Requirements, step: Step): Promise<void> {
  const { path, minor } = await findSystemPython();
  // With -I, no venv.py or pip.py in the skill's folder stands in for the real module.
  await step(
    path,
    ["-I", "-m", "venv", venv],
    `${path} could not make a venv. Install uv, or your system's package for venv (on Debian, python3-venv).`,
  );
  const python = interpreterIn(venv);
  const wanted = requirements.python.join(",");
  if (wanted) {
    const check = `import sys
from pip._vendor.packaging.specifiers import SpecifierSet
sys.exit("%d.%d.%d" % sys.version_info[:3] not in SpecifierSet(sys.argv[1]))`;
    const failure = `The skill needs Python ${wanted}, but ${path} is 3.${minor}. Put one that fits first on PATH.`;
    await step(python, ["-I", "-c", check, wanted], failure);
  }
  const what = installArguments(requirements);
  const install = ["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input"];
  if (what) await step(python, [...install, ...what], installFailed);
}

function installArguments({ files, dependencies }: Requirements): string[] | undefined {
  if (files.length + dependencies.length === 0) return undefined;
  return [...files.flatMap((file) => ["-r", file]), "--", ...dependencies];
}
