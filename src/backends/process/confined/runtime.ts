/** The Python and the Node of a confined run: what is mounted for them, and how they are found inside. */

import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PACKAGES_PATH } from "../../../contract/packages.ts";
import type { Interpreters } from "../interpreters.ts";
import { CannotStart, type Script } from "../place.ts";
import { findVenv } from "../venv.ts";
import { claimedBase, entriesOf, foldersOf, installedPythons, isInside, realPath, venvSettings } from "./installs.ts";
import { seenAs } from "./mounts.ts";

export const VENV = "/run/venv";

/** Paths are as the run sees them, except `mounts` and `onHost`. */
export interface PythonRuntime {
  /** Real paths of the host. None comes from the skill. */
  mounts: string[];
  base: string;
  onHost: string;
  /** Such as `python3.12`. */
  release: string;
  venv?: { dir: string; site: string; withSystemPackages: boolean; builtAt: string };
}

export class Runtimes {
  readonly node: { path: string; mounts: string[] };
  readonly #interpreters: Interpreters;
  #installed = new Set<string>();
  #host: PythonRuntime | undefined;

  constructor(interpreters: Interpreters) {
    this.#interpreters = interpreters;
    const node = realPath(process.execPath) ?? process.execPath;
    this.node = { path: seenAs(node), mounts: foldersOf(node) };
  }

  /** Undefined if there is none, and the script is not Python. */
  async python(script: Script, skillAt: string): Promise<PythonRuntime | undefined> {
    try {
      return (script.isLine ? undefined : this.#ofSkill(script.root, skillAt)) ?? (await this.ofHost());
    } catch (error) {
      if (script.interpreter === "python") throw error;
      return undefined;
    }
  }

  /** A skill's venv picks one of the host's Pythons. Its own `bin/python3` is never started. */
  #ofSkill(root: string, skillAt: string): PythonRuntime | undefined {
    const found = findVenv(root);
    if (!found) return undefined;
    const dir = realPath(found.dir);
    const base = dir && isInside(root, dir) ? claimedBase(dir, found.python) : undefined;
    if (base && !this.#installed.has(base)) this.#installed = installedPythons();
    if (!dir || !base || !this.#installed.has(base)) {
      throw new CannotStart({ kind: "not_found", cause: "foreign_venv", detail: basename(found.dir) });
    }
    return { ...describe(base), venv: describeVenv(dir, skillAt + dir.slice(root.length), releaseOf(base)) };
  }

  /** The first Python on PATH, which may itself be in a venv. */
  async ofHost(): Promise<PythonRuntime> {
    if (this.#host) return this.#host;
    const { path, minor } = await this.#interpreters.system();
    const prefix = realPath(dirname(dirname(path))) ?? "";
    const inVenv = venvSettings(prefix) !== undefined;
    const base = (inVenv ? claimedBase(prefix, path) : realPath(path)) ?? path;
    this.#host = describe(base, `python3.${minor}`);
    if (inVenv) {
      this.#host.venv = describeVenv(prefix, seenAs(prefix), this.#host.release);
      this.#host.mounts.push(...["bin", "lib"].map((name) => join(prefix, name)).filter(existsSync));
    }
    return this.#host;
  }
}

function releaseOf(base: string, otherwise = "python3"): string {
  const [library] = entriesOf(join(base, "../../lib"), /^python3\.\d+t?$/);
  return (
    /^python3\.\d+t?$/.exec(basename(base))?.[0] ?? (otherwise === "python3" && library ? basename(library) : otherwise)
  );
}

const describe = (base: string, release?: string): PythonRuntime => ({
  mounts: foldersOf(base),
  base: seenAs(base),
  onHost: base,
  release: releaseOf(base, release),
});

const describeVenv = (builtAt: string, dir: string, release: string): PythonRuntime["venv"] => ({
  dir,
  site: `${dir}/lib/${release}/site-packages`,
  withSystemPackages: venvSettings(builtAt)?.["include-system-site-packages"] === "true",
  builtAt,
});

/** A Python that is not seen at its own path must be told where the files are whose paths it has compiled in. */
export function variablesForMoved({ base, onHost }: PythonRuntime): Record<string, string> {
  if (base === onHost) return {};
  const [prefix, seen] = [dirname(dirname(onHost)), dirname(dirname(base))];
  if (!existsSync(join(prefix, "conda-meta"))) return { LD_LIBRARY_PATH: `${seen}/lib` };
  return {
    PYTHONTZPATH: `${seen}/share/zoneinfo`,
    SSL_CERT_FILE: `${seen}/ssl/cacert.pem`,
    SSL_CERT_DIR: "/etc/ssl/certs",
  };
}

/**
 * Makes a venv of the run's own, which joins the interpreter, the real venv's packages and the package folder. A real
 * venv cannot be used as it is: its links lead through folders of the host that are not there.
 */
export function writeVenv(
  dir: string,
  { base, release, venv }: PythonRuntime,
  withPackages: boolean,
  isNative = false,
  importable: readonly string[] = [],
): void {
  const site = join(dir, "lib", release, "site-packages");
  mkdirSync(site, { recursive: true });
  mkdirSync(join(dir, "bin"));
  for (const name of new Set(["python", "python3", release])) symlinkSync(base, join(dir, "bin", name));
  const withSystem = venv?.withSystemPackages ?? true;
  writeFileSync(join(dir, "pyvenv.cfg"), `home = ${dirname(base)}\ninclude-system-site-packages = ${withSystem}\n`);
  // Pure wheels alone come last, so that none parts an installed package from its compiled half. With native ones they
  // are a whole set, which only the skill's own venv overrides. Their .pth files do not run.
  const lines = [
    isNative && !venv?.dir.startsWith("/skills/") ? PACKAGES_PATH : "",
    venv ? `import site; site.addsitedir(${JSON.stringify(venv.site)})` : "",
    withPackages && withSystem && !isNative ? "import site, sys; site.addsitepackages(None, [sys.base_prefix])" : "",
    withPackages ? PACKAGES_PATH : "",
    ...importable,
  ];
  writeFileSync(join(site, "skillcell.pth"), `${lines.join("\n")}\n`);
}
