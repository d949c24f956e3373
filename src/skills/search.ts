import { stemmer } from "stemmer";
import type { SkillDocument } from "./types.ts";

/** BM25's constants: how soon repeats of a word stop counting, and how much a long text is discounted. */
const SATURATION = 2;
const LENGTH_DISCOUNT = 0.75;
/** What a word counts for in each of `fieldsOf`. */
const WEIGHTS = [3, 3, 0.25];
const MAX_TERMS = 64;
const MAX_BODY_LENGTH = 6000;

/** Words that carry a request's grammar. Descriptions seldom have "my" or "our", so rarity alone would prize them. */
const FILLER = new Set(
  `a an and any are as at be by can could do does for from get give has have help how i in into is it its let make me
  my need of on or our out please should so that the their them these they this to up us want we what when where which
  who will with would you your`.split(/\s+/),
);
/** Scripts that put no spaces between words are searched by pairs of characters. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+/gu;

const fieldsOf = ({ name, description, whenToUse = "", tags, metadata, body }: SkillDocument): string[] => [
  name,
  [description, whenToUse, ...tags, metadata.tags ?? ""].join(" "),
  body.slice(0, MAX_BODY_LENGTH),
];

/** The task's terms, and a pattern for the words that may be forms of them. */
function readTask(task: string): { terms: string[]; pattern: RegExp } {
  const lower = task.toLowerCase();
  const pairs = (lower.match(UNSPACED) ?? [])
    .flatMap((run) => [...run].map((_, at, all) => all.slice(Math.max(0, at - 1), Math.max(2, at + 1)).join("")))
    .slice(0, MAX_TERMS);
  const words: string[] =
    lower
      .replace(UNSPACED, " ")
      .replace(/['’]s\b/g, "")
      .match(/[\p{L}\p{M}\p{N}]+[+#]*/gu) ?? [];
  const telling = words.filter((word) => !FILLER.has(word));
  const stems = [...new Set((telling.length + pairs.length > 0 ? telling : words).map(stemmer))].slice(0, MAX_TERMS);
  // A stem can end in a letter that the word lacks: "queri" for "query".
  const starts = stems.map((stem) => stem.replace(/(?<=..)[ie]$|(?<=.b)l$/, "").replace(/[+#]+$/, ""));
  const forms = `(?<![a-z0-9])(?:${starts.join("|") || "(?!)"})[a-z0-9\\u00c0-\\u052f]*[+#]*`;
  return { terms: [...new Set([...stems, ...pairs])], pattern: new RegExp([...pairs, forms].join("|"), "g") };
}

/**
 * The skills that have any word of a task, best first, by BM25F over name, description and instructions.
 * It scans for the task's words and keeps no index, because the registry is a live view of the disk.
 */
export function searchSkills<T extends SkillDocument>(skills: readonly T[], task: string): T[] {
  const { terms, pattern } = readTask(task);
  const termOf = new Map<string, number>();
  const texts = skills.map(fieldsOf);
  const usual = WEIGHTS.map(
    (_, field) => texts.reduce((sum, each) => sum + (each[field]?.length ?? 0), 0) / texts.length,
  );

  const counts = texts.map((fields) => {
    const count = new Map<number, number>();
    for (const [field, text] of fields.entries()) {
      const length = 1 - LENGTH_DISCOUNT + (LENGTH_DISCOUNT * text.length) / (usual[field] || 1);
      for (const word of text.toLowerCase().match(pattern) ?? []) {
        const term = termOf.get(word) ?? terms.indexOf(stemmer(word));
        termOf.set(word, term);
        if (term >= 0) count.set(term, (count.get(term) ?? 0) + (WEIGHTS[field] ?? 0) / length);
      }
    }
    return count;
  });
  const rarity = terms.map((_, term) => {
    const having = counts.filter((count) => count.has(term)).length;
    return Math.log(1 + (skills.length - having + 0.5) / (having + 0.5));
  });

  const wanted = task.trim().toLowerCase();
  return skills
    .map((skill, index) => {
      let score = skill.name.toLowerCase() === wanted ? 1e6 : 0;
      for (const [term, count] of counts[index] ?? []) score += ((rarity[term] ?? 0) * count) / (count + SATURATION);
      return { skill, score };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ skill }) => skill);
}
