/** Names the files that broke a pin. A pin is only a digest, so that takes some evidence besides. */

import { quoted } from "../files/quote.ts";
import type { Contents } from "./digest.ts";

/** Each try hashes the whole list of files. */
const MAX_TRIED = 8;

const named = (verb: string, paths: string[]): string[] => (paths.length === 0 ? [] : [`${verb}: ${quoted(paths)}.`]);

function compare(before: Contents, now: Contents): string[] {
  const byPath = ({ listed }: Contents): Map<string, string> =>
    new Map(listed.map(([path, ...rest]) => [path, rest.join()]));
  const [old, current] = [byPath(before), byPath(now)];
  return [
    ...named(
      "Changed",
      [...current.keys()].filter((path) => old.has(path) && old.get(path) !== current.get(path)),
    ),
    ...named(
      "Added",
      [...current.keys()].filter((path) => !old.has(path)),
    ),
    ...named(
      "Removed",
      [...old.keys()].filter((path) => !current.has(path)),
    ),
  ];
}

/** The newest files without which the pin would match, if there are such. They may have brought their folders. */
function findAdded(contents: Contents, newest: string[], pin: string): string[] | undefined {
  const { listed } = contents;
  for (let count = 1; count <= Math.min(newest.length, MAX_TRIED); count++) {
    const added = newest.slice(0, count);
    const isNew = (folder: string): boolean =>
      listed.every(([path, kind]) => kind === "folder" || !path.startsWith(`${folder}/`) || added.includes(path));
    const folders = added.flatMap((path) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index)));
    const tries = [added, [...added, ...folders.filter(isNew)]];
    if (tries.some((paths) => contents.digestWithout(new Set(paths)) === pin)) return added;
  }
  return undefined;
}

/** Sentences, or none. `before` is what the skill held when it last matched, if this process saw that. */
export function explainMismatch(contents: Contents, pin: string, before: Contents | undefined): string[] {
  if (before?.digest === contents.digest)
    return ["An earlier release made the pin, which covers files such as .DS_Store too."];
  if (before) return compare(before, contents);
  const { listed, times } = contents;
  const timeOf = (path: string): number => times.get(path) ?? 0;
  const newest = listed.flatMap(([path]) => (times.has(path) ? path : [])).sort((a, b) => timeOf(b) - timeOf(a));
  const added = findAdded(contents, newest, pin);
  return added ? named("Added", added) : named("The file that changed last", newest.slice(0, 1));
}
