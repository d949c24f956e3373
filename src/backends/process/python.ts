import { execFile } from "node:child_process";
import { accessSync, constants, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";

export interface Python {
  path: string;
  /** The N of 3.N. */
  minor: number;
}

export const oldestMinor = 10;
/** Also valid in Python 2. It imports nothing from the current folder. */
const probe = `import sys
sys.path = [entry for entry in sys.path if entry]
import json
print(json.dumps([sys.executable] + list(sys.version_info[:2])))`;
const windows = process.platform === "win32";

/** The host's PATH, without relative entries: those would find programs in whatever folder is current. */
export function searchPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
}

/** Windows' own `bash` starts WSL, where a script would have none of its paths or variables. */
const WSL_LAUNCHER = /[\\/](?:System32|Sysnative|WindowsApps)[\\/]bash\.exe$/i;

/** Git for Windows puts only its `cmd` on PATH, and has its shells in `bin` beside that. */
const gitShellFolders = (folders: string[]): string[] =>
  [...programsNamed("git", folders)].map((git) => join(git, "../../bin"));

/** Every program of that name in these folders, in order. */
export function* programsNamed(name: string, folders = searchPath()): Generator<string, undefined> {
  const isShell = name === "bash" || name === "sh";
  for (const dir of windows && isShell ? [...folders, ...gitShellFolders(folders)] : folders) {
    const path = join(dir, windows ? `${name}.exe` : name);
    if (WSL_LAUNCHER.test(path)) continue;
    try {
      accessSync(path, constants.X_OK);
    } catch {
      continue;
    }
    yield path;
  }
}

/** The first Python on PATH that is new enough. It is the interpreter itself, never a version manager's shim. */
export async function findSystemPython(): Promise<Python> {
  let tooOld: string | undefined;
  for (const name of windows ? ["python", "python3", "py"] : ["python3", "python"]) {
    for (const candidate of programsNamed(name)) {
      const python = await identify(candidate).catch(() => undefined);
      if (!python) continue;
      if (python.major === 3 && python.minor >= oldestMinor) return python;
      tooOld ??= `${candidate} is Python ${python.major}.${python.minor}, which is too old`;
    }
  }
  throw new Error(`${tooOld ?? "No Python was found on PATH"}. Install Python 3.${oldestMinor} or later.`);
}

async function identify(path: string): Promise<Python & { major: number }> {
  // A link to `python3.N` is the real thing, which saves starting it. Anything else may be a shim: those need the
  // host's environment to choose a version, and can take several times as long as Python to start.
  const real = realpathSync(path);
  const linked = real !== path && /[\\/]python3\.(\d+)$/.exec(real);
  if (linked) return { path, major: 3, minor: Number(linked[1]) };
  const { stdout } = await promisify(execFile)(path, ["-E", "-c", probe], { timeout: 15_000, windowsHide: true });
  const [executable, major, minor] = JSON.parse(stdout) as [string, number, number];
  return { path: executable, major, minor };
}
