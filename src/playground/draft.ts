/** A request as the form holds it: where it starts from, and its checks, in the form's own words. */

import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { defaultLimits, type RunRequest } from "skillcell/browser";
import type { Example } from "../authoring/examples.ts";
import { ISO_TIME, pinReplay } from "../run/replay.ts";
import { joinWords, splitWords } from "./command-line.ts";
import { bytesOf, type Files, filesOf, mebibytes } from "./content.ts";
import { describeMistake, findJsonMistake, indentJson } from "./json-text.ts";

export interface Draft {
  /** The name of the example that it started from, if any. */
  example: string | undefined;
  /** The file that runs. */
  path: string;
  /** Set if that file runs as `python -m` would run it. */
  module: string | undefined;
  form: "json" | "line";
  json: string;
  line: string;
  stdin: Uint8Array;
  files: Files;
  env: Record<string, string> | undefined;
  now: string;
  seed: string;
  timeout: string;
  /** For the scratch pad: the id of a skill that its code can import from. */
  uses: string;
}

export function blankDraft(path: string, module?: string): Draft {
  const empty = { line: "", stdin: new Uint8Array(), files: {}, env: undefined, now: "", seed: "", timeout: "" };
  return { example: undefined, path, module, form: "line", json: "{}", uses: "", ...empty };
}

/** The drafts of a skill's examples.json. Throws if it is broken. */
export function readExamples(skill: Files): Draft[] {
  if (!skill["examples.json"]) return [];
  const text = new TextDecoder().decode(skill["examples.json"]);
  const mistake = findJsonMistake(text);
  if (mistake) throw new Error(describeMistake(mistake));
  const examples: unknown = JSON.parse(text);
  if (!Array.isArray(examples)) throw new Error("it must be a list of examples");
  const tree = parseTree(text) as Node;
  return examples.map((example: Example | null, index) => {
    const { name, script, module, args, argv, stdin = "", env, files = {}, now = "", seed = "" } = example ?? {};
    if (typeof (module ?? script) !== "string") throw new Error(`example ${index + 1} names no "script" or "module"`);
    const stem = module?.replaceAll(".", "/");
    const places = stem ? [`${stem}/__main__.py`, `${stem}.py`] : [`scripts/${script}`, script as string];
    const { offset = 0, length = 0 } = findNodeAtLocation(tree, [index, "args"]) ?? {};
    return {
      ...blankDraft(places.find((path) => Object.hasOwn(skill, path)) ?? (places[1] as string), module),
      example: String(name ?? `example ${index + 1}`),
      form: args === undefined ? "line" : "json",
      json: typeof args === "string" ? args : indentJson(text.slice(offset, offset + length) || "{}"),
      line: joinWords(argv ?? []),
      stdin: bytesOf(stdin),
      files: filesOf(files),
      env,
      now: String(now),
      seed: String(seed),
    };
  });
}

/** Something in the form that must be put right. `field` is the id of its element. */
export class FormError extends Error {
  readonly field: string;
  readonly place: { line: number; column: number } | undefined;

  constructor(field: string, message: string, place?: FormError["place"]) {
    super(message);
    this.field = field;
    this.place = place;
  }
}

function refuse(...details: ConstructorParameters<typeof FormError>): never {
  throw new FormError(...details);
}

function argumentsOf({ form, json, line }: Draft): RunRequest {
  if (form === "json") {
    if (json.trim() === "") return {};
    const mistake = findJsonMistake(json);
    if (mistake) refuse("arguments", `The arguments are not valid JSON. At ${describeMistake(mistake)}.`, mistake);
    return { args: json };
  }
  try {
    return { argv: splitWords(line) };
  } catch (error) {
    return refuse("arguments", (error as Error).message);
  }
}

function isTime(now: string): boolean {
  try {
    return ISO_TIME.test(now) && Boolean(pinReplay({ now }));
  } catch {
    return false;
  }
}

/** All of a request but what it runs. Throws a `FormError`. */
export function inputsOf(draft: Draft): RunRequest {
  const { stdin, files } = draft;
  const [now, seed, timeout] = [draft.now, draft.seed, draft.timeout].map((text) => text.trim() || undefined);
  const { inputBytes, maxTimeoutMs } = defaultLimits;
  const timeoutMs = timeout ? 1000 * Number(timeout.replace(",", ".")) : defaultLimits.timeoutMs;
  if (now && !isTime(now)) refuse("now", "The clock must start at a time from 1970 to 2261, such as 2025-03-01 09:30.");
  if (seed && !Number.isSafeInteger(Number(seed))) refuse("seed", "The seed must be a whole number, such as 42.");
  if (!(timeoutMs > 0 && timeoutMs <= maxTimeoutMs))
    refuse("timeout", `The time limit must be a number of seconds, above 0 and at most ${maxTimeoutMs / 1000}.`);
  if ([stdin, ...Object.values(files)].reduce((sum, { length }) => sum + length, 0) > inputBytes)
    refuse("add-files", `The input is more than ${mebibytes(inputBytes)}. Remove some files.`);
  // What Python still buffers cannot be shown as it comes, and Stop would lose it.
  const env = { PYTHONUNBUFFERED: "1", ...draft.env };
  return { ...argumentsOf(draft), stdin, files, env, now, seed: seed ? Number(seed) : undefined, timeoutMs };
}
