import { structuredPatch } from "diff";
import { isMap } from "../contract/is-map.ts";
import type { Display, RunResult } from "../contract/types.ts";
import { bytesOf } from "../files/bytes.ts";
import { type Content, decodeContent, encodeContent, resultToJson } from "../run/serialize.ts";
import type { Expectation } from "./examples.ts";

/** One way in which a run is not what it should be. */
export interface Difference {
  what: string;
  /** Unified: `-` is what was expected, or the first run; `+` is what came. */
  diff?: string;
}

const MAX_DIFF_LINES = 100;

/** Key order does not count. */
function canonicalJson(value: unknown): string {
  const replace = (_key: string, item: unknown): unknown => {
    if (typeof item === "bigint" || (typeof item === "number" && !Number.isFinite(item))) return `<${item}>`;
    return isMap(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  };
  return `${JSON.stringify(value, replace, 2)}\n`;
}

function textDifference(what: string, expected: string, actual: string): Difference[] {
  if (expected === actual) return [];
  const patch = structuredPatch("", "", expected, actual, "", "", { context: 3, maxEditLength: 1000 });
  if (!patch) return [{ what: `${what}, in more than 1000 lines` }];
  const lines = patch.hunks.flatMap((hunk) => [`@@ line ${hunk.oldStart} @@`, ...hunk.lines]);
  const shown = lines.slice(0, MAX_DIFF_LINES).map((line) => line.replaceAll("\r", "\\r"));
  if (lines.length > shown.length) shown.push(`... ${lines.length - shown.length} more lines`);
  return [{ what, diff: shown.join("\n") }];
}

function contentDifference(what: string, expected: Content, actual: Uint8Array): Difference[] {
  const bytes = decodeContent(expected);
  if (Buffer.compare(bytes, actual) === 0) return [];
  const [before, after] = [encodeContent(bytes), encodeContent(actual)];
  if (typeof before === "string" && typeof after === "string") return textDifference(what, before, after);
  return [{ what: `${what}, which is binary (${bytes.length} bytes, then ${actual.length})` }];
}

const asList = (paths: readonly string[]): string =>
  paths
    .toSorted()
    .map((path) => `${path}\n`)
    .join("");

function displayDifferences(expected: Record<string, Content>[], actual: Display[]): Difference[] {
  const outline = (displays: object[]): string =>
    displays.map((one) => `${Object.keys(one).sort().join(" ")}\n`).join("");
  const found = textDifference("other things were shown", outline(expected), outline(actual));
  if (found.length > 0) return found;
  return actual.flatMap((display, index) =>
    Object.entries(display).flatMap(([type, form]) =>
      contentDifference(
        `the ${type} of display ${index + 1} differs`,
        expected[index]?.[type] as Content,
        bytesOf(form),
      ),
    ),
  );
}

export function differences(expect: Expectation, result: RunResult): Difference[] {
  const { exitCode = 0, json, stdout, displays, files, deleted } = expect;
  const found: Difference[] = [];
  if (result.exitCode !== exitCode) {
    found.push({ what: `the exit code is ${result.exitCode}, not ${exitCode}. ${result.error?.message ?? ""}`.trim() });
  }
  if (json !== undefined) {
    const isJson = result.json !== undefined;
    const actual = isJson ? canonicalJson(result.json) : `${result.stdout}\n(not JSON)\n`;
    found.push(...textDifference(isJson ? "the JSON differs" : "stdout is not JSON", canonicalJson(json), actual));
  }
  if (stdout !== undefined) found.push(...contentDifference("stdout differs", stdout, result.stdoutBytes));
  if (displays) found.push(...displayDifferences(displays, result.displays));
  if (files) {
    found.push(
      ...textDifference("other files were written", asList(Object.keys(files)), asList(Object.keys(result.files))),
    );
    for (const [path, actual] of Object.entries(result.files)) {
      const expected = Object.hasOwn(files, path) ? files[path] : undefined;
      if (expected !== undefined) found.push(...contentDifference(`${path} differs`, expected, actual));
    }
  }
  if (deleted) found.push(...textDifference("other files were deleted", asList(deleted), asList(result.deleted)));
  return found;
}

export function differencesBetweenRuns(first: RunResult, second: RunResult): Difference[] {
  const { displays, files, deleted } = resultToJson(first);
  const exact = { exitCode: first.exitCode ?? 0, displays, files, deleted };
  return [
    ...differences(exact, second),
    ...contentDifference("stdout differs", encodeContent(first.stdoutBytes), second.stdoutBytes),
  ].map(({ what, diff }) => ({ what: `in the second run, ${what}`, diff }));
}

/** The expectation that a result meets. It checks stdout in the way that the old one did, where it can. */
export function expectationOf(result: RunResult, old: Expectation | undefined): Expectation {
  const stdout = encodeContent(result.stdoutBytes);
  const asJson = result.json !== undefined && old?.stdout === undefined && survivesJson(result);
  const wrote = Object.keys(result.files).length > 0;
  return {
    exitCode: result.exitCode || undefined,
    json: asJson ? result.json : undefined,
    stdout: !asJson && typeof stdout === "string" ? stdout : undefined,
    displays: result.displays.length > 0 || old?.displays ? resultToJson(result).displays : undefined,
    files: wrote || old?.files ? resultToJson(result).files : undefined,
    deleted: result.deleted.length > 0 || old?.deleted ? result.deleted : undefined,
  };
}

/** Integers past 2^53 do not. */
function survivesJson({ json }: RunResult): boolean {
  const survives = (value: unknown): boolean => {
    if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    return typeof value === "object" && value !== null
      ? Object.values(value).every(survives)
      : typeof value !== "bigint";
  };
  return survives(json);
}
