/** The interpreters that the host has, and the folders that each needs. A skill's files never add to them. */

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DiskSource } from "../../../files/disk.ts";
import { pathInside } from "../../../files/host-paths.ts";
import { homeFolder } from "../../../paths.ts";
import { programsNamed, searchPath } from "../python.ts";

export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** The paths of the entries of `folder` whose names match. */
export function entriesOf(folder: string, name = /^/): string[] {
  try {
    return readdirSync(folder)
      .filter((entry) => name.test(entry))
      .map((entry) => join(folder, entry));
  } catch {
    return [];
  }
}

export const isInside = (folder: string, path: string): boolean => pathInside(folder, path) !== undefined;

/** What an interpreter needs of its installation, given its real path. Never the prefix itself, which may hold more. */
export function foldersOf(program: string): string[] {
  const prefix = dirname(dirname(program));
  const home = realPath(homeFolder()) ?? homeFolder();
  const shared = basename(dirname(program)) !== "bin" || isInside(prefix, home) || prefix === join(home, ".local");
  if (shared) return [program, ...entriesOf(join(prefix, "lib"), /^(?:python3\.\d+t?$|libpython3|libnode)/)];
  const conda = existsSync(join(prefix, "conda-meta")) ? ["libexec", "share", "ssl"] : [];
  return ["bin", "lib", "lib64", ...conda].map((name) => join(prefix, name)).filter(existsSync);
}

/** The settings in a venv's `pyvenv.cfg`, or undefined if the folder is no venv. */
export function venvSettings(venv: string): Record<string, string | undefined> | undefined {
  try {
    const folder = new DiskSource(venv);
    if (folder.list("").get("pyvenv.cfg")?.kind !== "file" || folder.size("pyvenv.cfg") > 65_536) return undefined;
    const text = new TextDecoder().decode(folder.read("pyvenv.cfg"));
    return Object.fromEntries(
      [...text.matchAll(/^([\w-]+) *= *(.*)$/gm)].map(([, key, value]) => [key, value?.trim()]),
    );
  } catch {
    return undefined;
  }
}

/** Where a venv says that its interpreter is: behind its link or, if it holds a copy, in its `home`. */
export function claimedBase(venv: string, python: string): string | undefined {
  const real = realPath(python);
  if (real && !isInside(venv, real)) return real;
  const { home, version, version_info } = venvSettings(venv) ?? {};
  const release = /^3\.\d+/.exec(version ?? version_info ?? "")?.[0] ?? "3";
  return home ? realPath(join(home, `python${release}`)) : undefined;
}

/** The real paths of the Pythons that are on PATH, in the system's folders, or installed by uv, pyenv or conda. */
export function installedPythons(): Set<string> {
  const { UV_PYTHON_INSTALL_DIR, XDG_DATA_HOME, PYENV_ROOT, CONDA_PREFIX, CONDA_EXE } = process.env;
  const prefixes = [
    "/usr",
    "/usr/local",
    ...entriesOf(UV_PYTHON_INSTALL_DIR || join(XDG_DATA_HOME || join(homeFolder(), ".local/share"), "uv/python")),
    ...entriesOf(join(PYENV_ROOT || join(homeFolder(), ".pyenv"), "versions")),
    ...(CONDA_PREFIX ? [CONDA_PREFIX] : []),
    ...[...(CONDA_EXE ? [CONDA_EXE] : []), ...programsNamed("conda")].map((conda) => dirname(dirname(conda))),
  ];
  const folders = [...searchPath(), ...prefixes.map((prefix) => join(prefix, "bin"))];
  const programs = folders.flatMap((folder) => entriesOf(folder, /^python3(?:\.\d+t?)?$/));
  return new Set(programs.flatMap((program) => realPath(program) ?? []));
}
