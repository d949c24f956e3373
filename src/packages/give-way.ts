import type { Packages } from "../contract/packages.ts";
import { findIn, type Source } from "../files/source.ts";
import { normalName } from "./names.ts";

const HOST_LIBRARY = /(?<!wasm32-emscripten)\.(?:so|pyd)$/;

/** The same for one module, or for one distribution's metadata, whatever the version and the kind of file. */
const keyOf = (name: string): string =>
  name.includes(".dist-info") ? `${normalName(name.replace(/-.*/s, ""))}/` : name.replace(/(?<=.)[./].*/s, "");

/**
 * The names in a venv's `site` folder that the sandbox hides, so that a wheel is imported in their place: packages that
 * are compiled for the host, and those that are tied to one exact version of such a package, as pydantic is.
 */
export function givingWay(skill: Source, site: string, { wheels }: Packages): Set<string> {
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
