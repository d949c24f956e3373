import { eachInSlices } from "./slices.ts";

/** `/tmp/`, but not as part of a longer path. */
const MENTION = /(?<![\w.~-])\/tmp\//g;
const GOES_ON = /^(?:[\p{L}\p{N}_-]|\.[\p{L}\p{N}])/u;

const topOf = (path: string): string => path.slice(0, path.includes("/") ? path.indexOf("/") : undefined);

/** As Python's `json.dumps` prints it. */
const escaped = (name: string): string =>
  JSON.stringify(name)
    .slice(1, -1)
    .replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * Which of the paths that a run left in `/tmp` are results and not scratch: those that one of the texts names, with
 * all that is in the same folder of `/tmp`. An argument that names `/tmp` itself names them all.
 */
export async function namedInTmp(paths: readonly string[], texts: readonly string[]): Promise<string[]> {
  const bySpelling = new Map<string, string>();
  await eachInSlices(new Set(paths.map(topOf)), (top) => bySpelling.set(top, top).set(escaped(top), top));
  const lengths = [...new Set(Array.from(bySpelling.keys(), ({ length }) => length))].sort((a, b) => a - b);
  const named = new Set<string>();
  for (const text of texts) {
    if (/^(?:--?[\w-]+=)?\/tmp\/?$/.test(text)) return [...paths];
    await eachInSlices(text.matchAll(MENTION), ({ index }) => {
      const start = index + "/tmp/".length;
      // No name has a slash, so the look-ups for all mentions are no more than the text is long.
      const slash = text.indexOf("/", start);
      for (const length of lengths) {
        if (slash >= 0 && start + length > slash) break;
        const top = bySpelling.get(text.slice(start, start + length));
        if (top !== undefined && !GOES_ON.test(text.slice(start + length, start + length + 3))) named.add(top);
      }
    });
  }
  return paths.filter((path) => named.has(topOf(path)));
}
