import type { Declaration, Place } from "./requirements.ts";

type Declared = Pick<Declaration, "dependencies" | "constraints" | "places">;

const PLACES: Record<string, Place["kind"]> = {
  "-i": "index",
  "--index-url": "index",
  "--extra-index-url": "extra-index",
  "-f": "links",
  "--find-links": "links",
  "-e": "project",
  "--editable": "project",
};

/** Reads pip's requirements format, with the files of the skill that it includes. */
export function readRequirementsFile(file: string, read: (path: string) => string): Declared {
  const declared: Declared = { dependencies: [], constraints: [], places: [] };
  const seen = new Set<string>();
  const visit = (path: string, into: string[]): void => {
    if (seen.size === seen.add(path).size) return;
    for (const line of logicalLines(read(path))) {
      const [, option, value = ""] = /^(--[\w-]+|-\w)[\s=]*["']?([^"']*)/.exec(line) ?? [];
      // What follows a requirement, such as --hash, is for the files that pip would choose on the host.
      if (!option) into.push(line.split(/\s--/, 1).join().trim());
      else if (option === "-r" || option === "--requirement") visit(beside(path, value), into);
      else if (option === "-c" || option === "--constraint") visit(beside(path, value), declared.constraints);
      else if (PLACES[option]) declared.places.push({ kind: PLACES[option], location: value });
    }
  };
  visit(file, declared.dependencies);
  return declared;
}

function logicalLines(text: string): string[] {
  const lines = text.split(/\r\n?|\n/).map((line) => line.replace(/(?:^|\s)#.*/s, ""));
  return lines
    .join("\n")
    .replaceAll("\\\n", "")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/** A path that leaves the skill keeps its `..`, which no source lists. */
function beside(file: string, relative: string): string {
  const names = file.split("/").slice(0, -1);
  for (const name of relative.split(/[\\/]/)) {
    if (name === ".." && names.length > 0 && names.at(-1) !== "..") names.pop();
    else if (name !== ".") names.push(name);
  }
  return names.join("/");
}
