import { unescape as decodeUrl } from "node:querystring";
import { BASE_DIR } from "./placeholders.ts";

const FENCE = /^\s*(`{3,}|~{3,})/;
const LINK = /\]\((?:<([^<>]+)>|([^\s()<>]+))(?: "[^"]*")?\)/g;
/** A file in one of the conventional folders, or any file after `{baseDir}/`, for which `\0` stands. */
const PATH =
  /(?:\0\/|(?<![\w/.$}>~-])(?:\.\/)?(?=(?:scripts|references|assets)\/))([\p{L}\p{N}_./-]+\.[a-z]\w{0,7})(?![\w*{<[/-])/gu;

function linkedPaths(line: string): string[] {
  return Array.from(line.replace(/`[^`]*`/g, "").matchAll(LINK), (link) => link[1] ?? link[2] ?? "")
    .map((target) => decodeUrl(target.replace(/[#?].*/, "")).replace("\0/", ""))
    .filter((target) => /[./]/.test(target) && !/^(?:[a-z][\w+.-]*:|[/~])|[*{$\0]/i.test(target));
}

/** The files that a body names, each with the index of the first line that does. */
export function findReferences(body: string): Map<string, number> {
  const references = new Map<string, number>();
  let openFence: string | undefined;
  for (const [index, line] of body.replace(BASE_DIR, "\0").split("\n").entries()) {
    const fence = FENCE.exec(line)?.[1];
    if (fence) openFence = openFence && fence.startsWith(openFence) ? undefined : (openFence ?? fence);
    // A link inside a code block is a sample, but a script that a code block runs must exist.
    const links = openFence ? [] : linkedPaths(line);
    const paths = Array.from(line.replace(LINK, "]").matchAll(PATH), (match) => match[1] ?? "");
    for (const path of [...links, ...paths]) if (!references.has(path)) references.set(path, index);
  }
  return references;
}
