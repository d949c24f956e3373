import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";

export interface Venv {
  dir: string;
  /** Not resolved: Python finds its venv by the path it was started with. It can be missing, or a dangling link. */
  python: string;
}

const folderNames = ["venv", ".venv"];
const windowsLayout = ["Scripts/python.exe"];
const posixLayout = ["bin/python3", "bin/python"];

/** The skill's `venv/` or `.venv/`, if it has one. */
export function findVenv(skillDir: string, platform: NodeJS.Platform = process.platform): Venv | undefined {
  const layout = platform === "win32" ? windowsLayout : posixLayout;
  const venvs = folderNames
    .map((name) => join(skillDir, name))
    .filter((dir) => lstatSync(dir, { throwIfNoEntry: false }))
    .flatMap((dir) => layout.map((python) => ({ dir, python: join(dir, python) })));
  // A venv that lost its interpreter is reported, not passed over: the system's Python would lack its packages.
  return venvs.find(({ python }) => existsSync(python)) ?? venvs.find(({ dir }) => isVenv(dir));
}

export function isVenv(dir: string): boolean {
  return existsSync(join(dir, "pyvenv.cfg"));
}

/** Where a newly made venv has its interpreter. */
export function interpreterIn(venvDir: string): string {
  return join(venvDir, process.platform === "win32" ? "Scripts/python.exe" : "bin/python3");
}
