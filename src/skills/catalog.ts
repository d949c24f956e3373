import type { Scope, SkillDocument } from "./types.ts";

export type CatalogSkill = Pick<SkillDocument, "name" | "description"> &
  Partial<Pick<SkillDocument, "whenToUse" | "mode" | "disableModelInvocation">> & { file?: string; scope?: Scope };

export interface CatalogOptions {
  /** The model's context window, in tokens. The catalog takes at most 2% of it, at four characters a token. */
  contextTokens?: number;
  /** The budget itself, in characters. Default: 8,000, unless `contextTokens` is given. */
  maxChars?: number;
  /** A second bound, in bytes of UTF-8, for a host that counts those. */
  maxBytes?: number;
  /** Adds the path of each SKILL.md, for a model that activates a skill by reading the file. */
  locations?: boolean;
}

export interface Catalog {
  /** Empty when there is no skill to offer. */
  text: string;
  /** The names of the skills in the text, of those whose description was cut, and of those that did not fit. */
  listed: string[];
  shortened: string[];
  omitted: string[];
}

/** A description cut shorter than this says nothing, and makes way for more names. */
const MIN_DESCRIPTION = 16;
/** Bundled descriptions give way down to this length before the user's own lose a word. */
const SHORT_DESCRIPTION = 80;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** One line of text that cannot open or close a tag. */
function escapeText(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").replace(/[&<>]/g, (character) => ENTITIES[character] ?? "");
}

/** Cuts escaped text, never inside an entity or a surrogate pair. */
function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  if (length < MIN_DESCRIPTION) return "";
  return `${text.slice(0, length - 1).replace(/&\w*$|\p{Cs}$/u, "")}…`;
}

/** The largest number up to `max` that fits, where all smaller ones do; or else 0. */
function largest(max: number, fits: (value: number) => boolean): number {
  let [low, high] = [0, max];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function budgetOf({ maxChars, contextTokens }: CatalogOptions): number {
  const budget = maxChars ?? (contextTokens === undefined ? 8000 : contextTokens * 0.02 * 4);
  if (budget > 0) return budget;
  throw new Error(`maxChars and contextTokens must be positive numbers, but got ${maxChars ?? contextTokens}.`);
}

/** The skills that a model may choose from. To fit the budget, the longest descriptions are cut first. */
export function buildCatalog(skills: readonly CatalogSkill[], options: CatalogOptions = {}): Catalog {
  const budget = budgetOf(options);
  // Modes come first. Bundled skills come last, and so are the first to be left out.
  const rank = ({ mode, scope }: CatalogSkill): number => (scope === "bundled" ? 2 : 0) + (mode ? 0 : 1);
  const entries = skills
    .filter((skill) => !skill.disableModelInvocation)
    .sort((a, b) => rank(a) - rank(b))
    .map(({ name, description, whenToUse, file, scope }) => ({
      name,
      bundled: scope === "bundled",
      head: `<skill><name>${escapeText(name)}</name>`,
      description: escapeText(whenToUse ? `${description} ${whenToUse}` : description),
      tail: `${options.locations && file ? `<location>${escapeText(file)}</location>` : ""}</skill>`,
    }));

  const render = (count: number, own: number, spare: number): string => {
    const lines = entries.slice(0, count).map(({ head, description, tail, bundled }) => {
      const text = shorten(description, bundled ? spare : own);
      return head + (text && `<description>${text}</description>`) + tail;
    });
    if (count < entries.length) lines.push(`<omitted count="${entries.length - count}"/>`);
    return ["<available_skills>", ...lines, "</available_skills>"].join("\n");
  };
  const fits = (count: number, own = 0, spare = 0): boolean => {
    const text = render(count, own, spare);
    return text.length <= budget && (!options.maxBytes || new TextEncoder().encode(text).length <= options.maxBytes);
  };
  const count = fits(entries.length) ? entries.length : largest(entries.length, fits);
  const longest = entries.reduce((most, { description }) => Math.max(most, description.length), 0);
  const own = largest(longest, (length) => fits(count, length, Math.min(length, SHORT_DESCRIPTION)));
  const spare = largest(own, (length) => fits(count, own, length));

  const listed = entries.slice(0, count);
  return {
    text: count === 0 ? "" : render(count, own, spare),
    listed: listed.map(({ name }) => name),
    shortened: listed.flatMap(({ name, description, bundled }) =>
      description.length > (bundled ? spare : own) ? name : [],
    ),
    omitted: entries.slice(count).map(({ name }) => name),
  };
}
