/** Tells a skill's scripts from their helpers. It is a guess from the text, so any Python file can still be run. */

import type { Files } from "./content.ts";

export const isPython = (path: string): boolean => /\.pyw?$/i.test(path);

/** The files that the skill's author wrote, scripts first. */
export function ownPaths(files: Files): string[] {
  const paths = Object.keys(files).filter((path) => !/^\.?venv\/|\/$/.test(path));
  return paths.sort().sort((a, b) => Number(b.startsWith("scripts/")) - Number(a.startsWith("scripts/")));
}

const sourceOf = (files: Files, path: string): string => new TextDecoder().decode(files[path]);
const importsIn = (source: string): string[] => source.match(/^[ \t]*(?:from|import)[ \t][^\n#]*/gm) ?? [];
const fileName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** The files that are meant to be run, the likeliest first. */
export function findScripts(files: Files, instructions: string): string[] {
  const sources = new Map(ownPaths(files).flatMap((path) => (isPython(path) ? [[path, sourceOf(files, path)]] : [])));
  const importers = new Map<string, Set<string>>();
  for (const [path, source] of sources) {
    for (const word of importsIn(source).join(" ").split(/\W+/))
      importers.set(word, (importers.get(word) ?? new Set()).add(path));
  }
  const words = instructions.split(/[^\p{L}\p{N}_.-]+/u).map((word) => word.replace(/\.$/, ""));
  const mentions = new Map(words.map((word, index) => [word, index] as const).reverse());
  const ranked = [...sources].flatMap(([path, source]) => {
    const name = fileName(path);
    const stem = name.replace(/\.\w+$/, "");
    const guarded = stem === "__main__" || /^if\s+__name__\s*==/m.test(source);
    const imported = [...(importers.get(stem) ?? [])].some((other) => other !== path);
    if (stem === "__init__" || (imported && !guarded)) return [];
    const aside = /(^|\/)(assets|tests?|examples)\/|^(test_|_(?!_main__)|conftest$)/;
    const mention = mentions.get(name) ?? mentions.get(moduleName(path));
    const doubts = [aside.test(path) || aside.test(stem), mention === undefined, imported, !guarded];
    return [{ path, doubt: doubts.reduce((sum, doubt) => 2 * sum + Number(doubt), 0), mention: mention ?? 0 }];
  });
  return ranked.sort((a, b) => a.doubt - b.doubt || a.mention - b.mention).map(({ path }) => path);
}

const moduleName = (path: string): string => path.replace(/(\/__main__)?\.py$/, "").replaceAll("/", ".");

/** The name to run a file by, as `python -m` does, if it imports from the package that it is in. */
export function moduleFor(files: Files, path: string): string | undefined {
  if (!/^([\w-]+\/)+[\w-]+\.py$/.test(path)) return undefined;
  const [top] = path.split("/");
  const roots = importsIn(sourceOf(files, path)).map((line) => line.trim().split(/\s+/)[1]?.split(".")[0]);
  // Only a script finds the files beside it by their bare names.
  if (
    roots.some((root) =>
      Object.hasOwn(
        files,
        path.replace(/[^/]+$/, () => `${root}.py`),
      ),
    )
  )
    return undefined;
  return roots.some((root) => root === "" || root === top) ? moduleName(path) : undefined;
}
