/** The packages of a skill's own virtual environment, as the sandbox shows them. */

import { normalName, type Packages } from "../contract/packages.ts";
import { findIn, type Source } from "./source.ts";
import { WheelSource } from "./wheels.ts";

const HOST_LIBRARY = /(?<!wasm32-emscripten)\.(?:so|pyd)$/;

/** The same for one module, or for one distribution's metadata, whatever the version and the kind of file. */
const keyOf = (name: string): string =>
  name.includes(".dist-info") ? `${normalName(name.replace(/-.*/s, ""))}/` : name.replace(/(?<=.)[./].*/s, "");

/** Where the venv keeps its packages, in the POSIX or the Windows layout. */
export function sitePackages(skill: Source): string | undefined {
  for (const venv of ["venv", ".venv"]) {
    const lib = findIn(skill, `${venv}/lib`);
    const versions = lib?.kind === "folder" ? [...skill.list(lib.path).keys()] : [];
    versions.sort((a, b) => b.length - a.length || (a < b ? 1 : -1));
    for (const path of [...versions.map((version) => `lib/${version}`), "Lib"]) {
      const found = findIn(skill, `${venv}/${path}/site-packages`);
      if (found?.kind === "folder") return found.path;
    }
  }
  return undefined;
}

/** That folder, and if some of its entries give way to wheels, the `only` ones that are shown. */
export function shownInVenv(skill: Source, wheels: Source | undefined): { site: string; only?: string[] } | undefined {
  const site = sitePackages(skill);
  if (!site) return undefined;
  const hidden = wheels instanceof WheelSource ? givingWay(skill, site, wheels.packages) : undefined;
  return hidden?.size ? { site, only: [...skill.list(site).keys()].filter((name) => !hidden.has(name)) } : { site };
}

/**
 * The names in a venv's `site` folder that the sandbox hides, so that a wheel is imported in their place: packages that
 * are compiled for the host, and those that are tied to one exact version of such a package, as pydantic is.
 */
function givingWay(skill: Source, site: string, { wheels }: Packages): Set<string> {
  const byKey = new Map<string, string[]>();
  for (const name of skill.list(site).keys()) byKey.set(keyOf(name), [...(byKey.get(keyOf(name)) ?? []), name]);
  const inBoth = wheels.map((wheel) => ({ wheel, own: wheel.tops.flatMap((top) => byKey.get(keyOf(top)) ?? []) }));
  const compiled = inBoth.filter(({ own }) => own.some((name) => isCompiled(skill, site, name)));
  if (compiled.length === 0) return new Set();
  const tied = inBoth.filter(({ own }) =>
    own.some((name) =>
      pinsOf(skill, `${site}/${name}/METADATA`).some((pin) => compiled.some(({ wheel }) => wheel.name === pin)),
    ),
  );
  return new Set([...compiled, ...tied].flatMap(({ own }) => own));
}

function isCompiled(skill: Source, folder: string, name: string): boolean {
  if (skill.list(folder).get(name)?.kind !== "folder") return HOST_LIBRARY.test(name);
  if (name === "__pycache__" || name.endsWith(".dist-info")) return false;
  const path = `${folder}/${name}`;
  const children = [...skill.list(path).keys()];
  return children.some((child) => HOST_LIBRARY.test(child)) || children.some((child) => isCompiled(skill, path, child));
}

function pinsOf(skill: Source, path: string): string[] {
  const metadata = findIn(skill, path);
  const text = metadata?.kind === "file" ? new TextDecoder().decode(skill.read(metadata.path)) : "";
  return Array.from(text.matchAll(/^Requires-Dist: ([\w.-]+) ?\(?==/gm), ([, name = ""]) => normalName(name));
}
