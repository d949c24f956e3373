import { isMap } from "../contract/is-map.ts";
import { parseRule, splitRules } from "./rules.ts";
import type { SkillDocument } from "./types.ts";

/** A way in which the front matter breaks the specification or, as `advice`, may trip another host. */
export type Report = (key: string, message: string, kind?: "advice") => void;

const MAX_DESCRIPTION = 1024;
/** Keys that the specification lacks, and who defines them. */
const EXTENSIONS = new Map([
  ...["when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable", "disallowed-tools"]
    .concat("model", "effort", "context", "agent", "background", "hooks", "paths", "shell")
    .map((key) => [key, "Claude Code"] as const),
  ...["when-to-use", "version", "mode", "tags"].map((key) => [key, "skillcell"] as const),
]);

const BOOLEANS = new Map([
  ...["true", "yes", "on", "1"].map((word) => [word, true] as const),
  ...["false", "no", "off", "0"].map((word) => [word, false] as const),
]);

export function isSafeSegment(name: string): boolean {
  return /^[^/\\\p{Cc}\p{Cs}]{1,255}$/u.test(name) && name !== "." && name !== "..";
}

/** Takes the fields out one by one, each in the type it should have. What is never taken is unknown. */
class Fields {
  readonly rest: Map<string, unknown>;
  readonly #report: Report;

  constructor(fields: Record<string, unknown>, report: Report) {
    this.rest = new Map(Object.entries(fields));
    this.#report = report;
  }

  /** Also finds the key in other letter case or with underscores: a misspelt restriction must still restrict. */
  #take(key: string): unknown {
    for (const [written, value] of this.rest) {
      if (written.length !== key.length || written.toLowerCase().replaceAll("_", "-") !== key) continue;
      if (written !== key && written !== "when_to_use") this.#report(written, `Write "${written}" as "${key}".`);
      this.rest.delete(written);
      return value ?? "";
    }
    return undefined;
  }

  text(key: string, maxLength = Number.POSITIVE_INFINITY): string | undefined {
    const value = this.#take(key) ?? "";
    if (typeof value !== "string") {
      this.#report(key, `"${key}" must be text. Put it in quotes.`);
      return asText(value);
    }
    const text = value.trim();
    const length = text.length > maxLength ? [...text].length : 0;
    if (length > maxLength) this.#report(key, `"${key}" has ${length} characters. The limit is ${maxLength}.`);
    return text || undefined;
  }

  /** Brackets are how hints are written, though YAML reads them as a list. */
  hint(key: string): string | undefined {
    return asText(this.#take(key) ?? "") || undefined;
  }

  /** `unclear` is the answer when the value is neither true nor false. */
  flag(key: string, absent: boolean, unclear: boolean): boolean {
    const value = this.#take(key);
    if (value === undefined || value === "") return absent;
    const flag = BOOLEANS.get(asText(value).toLowerCase());
    if (flag === undefined) this.#report(key, `"${key}" must be true or false.`);
    return flag ?? unclear;
  }

  list(key: string, split: (text: string) => string[]): string[] | undefined {
    const value = this.#take(key);
    if (value === undefined) return undefined;
    const items: unknown[] = Array.isArray(value) ? value : [value];
    const texts = items.filter((item) => typeof item === "string");
    if (texts.length < items.length) this.#report(key, `"${key}" must be text, or a list of text.`);
    return texts.flatMap(split);
  }

  map(key: string): Record<string, string> {
    const value = this.#take(key) || {};
    const entries = isMap(value) ? Object.entries(value) : [];
    const nested = entries.find(([, item]) => typeof item === "object" && item !== null);
    if (!isMap(value)) this.#report(key, `"${key}" must be a map of text values.`);
    if (nested) this.#report(key, `"${key}" should be a map of text values, but "${nested[0]}" is nested.`, "advice");
    return Object.fromEntries(entries.map(([name, item]) => [name, asText(item ?? "")]));
  }
}

function asText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(asText).join(", ")}]`;
  return typeof value === "string" ? value : JSON.stringify(value);
}

function checkName(name: string | undefined, folder: string, report: Report): void {
  if (name === undefined) {
    report("name", `"name" is missing. Add "name: ${folder}".`);
    return;
  }
  const normal = name.normalize("NFKC");
  if (!/^[\p{L}\p{N}]+(?:-[\p{L}\p{N}]+)*$/u.test(normal) || normal !== normal.toLowerCase()) {
    report("name", `The name "${name}" may hold only lower-case letters, digits and single inner hyphens.`);
  }
  if (normal !== folder.normalize("NFKC")) report("name", `The name "${name}" is not the folder's name, "${folder}".`);
}

/** Makes the best of every field, and reports each that breaks the specification. */
export function readFields(raw: Record<string, unknown>, body: string, folder: string, report: Report): SkillDocument {
  const fields = new Fields(raw, report);
  const name = fields.text("name", 64);
  checkName(name, folder, report);
  const model = fields.text("model");
  const document = {
    name: name !== undefined && isSafeSegment(name) ? name : folder,
    description: fields.text("description", MAX_DESCRIPTION) ?? "",
    license: fields.text("license"),
    compatibility: fields.text("compatibility", 500),
    metadata: fields.map("metadata"),
    allowedTools: fields.list("allowed-tools", splitRules),
    disallowedTools: fields.list("disallowed-tools", splitRules),
    arguments: fields.list("arguments", (text) => text.split(/[\s,]+/).filter(Boolean)),
    whenToUse: fields.text("when-to-use"),
    version: fields.text("version"),
    model: model === "inherit" ? undefined : model,
    mode: fields.flag("mode", false, false),
    tags: fields.list("tags", (text) => text.split(",").flatMap((tag) => tag.trim() || [])) ?? [],
    userInvocable: fields.flag("user-invocable", true, false),
    disableModelInvocation: fields.flag("disable-model-invocation", false, true),
    argumentHint: fields.hint("argument-hint"),
    extra: Object.fromEntries(fields.rest),
    body,
  };
  if ("compatibility" in raw && !document.compatibility) report("compatibility", '"compatibility" is empty.');
  if (!document.description) {
    document.description = firstParagraph(body);
    if (document.description) report("description", '"description" is missing, so the first paragraph stands in.');
  }
  const rules = { "allowed-tools": document.allowedTools, "disallowed-tools": document.disallowedTools };
  for (const [key, list = []] of Object.entries(rules)) {
    for (const rule of list.filter((text) => !parseRule(text))) {
      report(key, `"${rule}" is no rule, and matches nothing. Write Tool or Tool(pattern).`);
    }
  }
  for (const key of Object.keys(raw)) {
    const host = EXTENSIONS.get(key);
    if (host) report(key, `"${key}" is a key of ${host}. Hosts that keep to the specification refuse it.`, "advice");
    else if (fields.rest.has(key)) report(key, `"${key}" is not a known key. Move it under "metadata".`);
  }
  return document;
}

/** What Claude Code shows for a skill with no description. A title serves only where there is nothing else. */
function firstParagraph(body: string): string {
  const start = body.slice(0, 8 * MAX_DESCRIPTION);
  const prose = start.replace(/<!--.*?-->|^```.*?^```|^#+ [^\n]*/gms, "\n").trim();
  const [paragraph = ""] = (prose || start.replace(/^#+ /, "")).split(/\n\s*\n/, 1);
  return [...paragraph.replace(/\s+/g, " ").trim()].slice(0, MAX_DESCRIPTION).join("");
}
