import { isMap } from "../contract/is-map.ts";
import { countLines, type Sections } from "./split.ts";
import type { Diagnostic } from "./types.ts";

/** Parses YAML with the failsafe schema, where every scalar is text: `1.10` stays `1.10`, and no tag runs code. */
export type ReadYaml = (yaml: string) => unknown;

export interface FrontMatter {
  fields: Record<string, unknown>;
  /** Set when the YAML is invalid, and `fields` is what could be saved of it. */
  syntaxError?: Pick<Diagnostic, "message" | "line">;
}

const MAX_EXPANDED_SIZE = 1024 * 1024;
const ENTRY_START = /^(?=[\w-]+[ \t]*:)/m;

/** Aliases let a few lines stand for gigabytes, or for a cycle. */
function refuseExpansion(root: unknown): void {
  const pending = [root];
  let size = 0;
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === "string") size += value.length;
    else if (typeof value === "object" && value !== null) {
      for (const [key, child] of Object.entries(value)) {
        size += key.length + 16;
        pending.push(child);
      }
    }
    if (size > MAX_EXPANDED_SIZE) throw new Error("its aliases expand to more than 1 MiB");
  }
}

function readMap(yaml: string, readYaml: ReadYaml): Record<string, unknown> {
  const value = readYaml(yaml) ?? {};
  if (!isMap(value)) throw new Error('expected "key: value" lines');
  if (yaml.includes("*")) refuseExpansion(value);
  return value;
}

/** Reads each top-level entry by itself. One that is not YAML, as with an unquoted colon, is taken as plain text. */
function salvage(yaml: string, readYaml: ReadYaml): Record<string, unknown> {
  const entries = yaml.split(ENTRY_START).flatMap((entry): [string, unknown][] => {
    try {
      return Object.entries(readMap(entry, readYaml));
    } catch {
      if (entry.search(ENTRY_START) !== 0) return [];
      const colon = entry.indexOf(":");
      const text = entry.slice(colon + 1).trim();
      return [[entry.slice(0, colon).trim(), text.replace(/^(["'])(.*)\1$/s, "$2").replace(/\s+/g, " ")]];
    }
  });
  return Object.fromEntries(entries);
}

export function readFrontMatter({ yaml, fenceLine }: Sections, readYaml: ReadYaml): FrontMatter {
  try {
    return { fields: readMap(yaml, readYaml) };
  } catch (error) {
    const { reason, message, mark } = error as { reason?: string; message: string; mark?: { line: number } };
    const line = fenceLine + Math.max(1, Math.min((mark?.line ?? 0) + 1, countLines(yaml)));
    const advice = 'Put quotes around a value that holds ": " or starts with punctuation.';
    const syntaxError = { message: `The front matter is not valid YAML: ${reason ?? message}. ${advice}`, line };
    return { fields: salvage(yaml, readYaml), syntaxError };
  }
}

/** The prose values that YAML cuts at a `#`, as in `Posts to #general`, each as it was written. */
export function uncutProse(yaml: string, fields: Record<string, unknown>): [key: string, text: string][] {
  if (!yaml.includes("#")) return [];
  return yaml.split(ENTRY_START).flatMap((entry): [string, string][] => {
    const [, key, rest] = /^(description|when[-_]to[-_]use)[ \t]*:(.*)$/is.exec(entry) ?? [];
    if (key === undefined || rest === undefined) return [];
    // A line that starts with `#` is a comment to its author too.
    const lines = rest.split("\n").filter((line, index) => index === 0 || !line.trimStart().startsWith("#"));
    const text = lines.join(" ").replace(/\s+/g, " ").trim();
    const isCut = text.startsWith("#") ? !fields[key] && text[1] !== " " : /^[^"'|>[{&*!].*? #/.test(text);
    return isCut ? [[key, text]] : [];
  });
}

/** The line of each top-level key. */
export function keyLines({ yaml, fenceLine }: Sections): Map<string, number> {
  const lines = new Map<string, number>();
  for (const [index, line] of yaml.split("\n").entries()) {
    const key = /^["']?([^\s"':][^"':]*)["']?:/.exec(line)?.[1];
    if (key) lines.set(key.trimEnd(), fenceLine + index + 1);
  }
  return lines;
}
