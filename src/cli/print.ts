/** What the commands that describe skills print. */

import { relative } from "node:path";
import { pathInside } from "../files/host-paths.ts";
import type { FileDiagnostic } from "../skills/types.ts";

/** A skill's text must not move the cursor or rewrite the screen. */
const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");

export function print(lines: readonly string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${printable(lines.join("\n"))}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function shortPath(path: string): string {
  return pathInside(process.cwd(), path) === undefined ? path : relative(".", path) || ".";
}

/** In the form that editors and terminals link. */
export function diagnosticLine({ file, line, severity, message }: FileDiagnostic): string {
  return `${shortPath(file)}${line === undefined ? "" : `:${line}`}: ${severity}: ${message}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The length of the longest text, up to a bound: one long name should not push a whole column away. */
export function columnWidth(texts: readonly string[]): number {
  return texts.reduce((width, { length }) => (length > 48 ? width : Math.max(width, length)), 0);
}
