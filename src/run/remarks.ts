import type { RunResult } from "../contract/types.ts";
import { quoted } from "../files/quote.ts";

export const remarkOnFallback = (paths: readonly string[]): string =>
  `${quoted(paths)} was not among the inputs, so the script got the skill's own.`;

/** What a run went without, where its error does not say so. Its output alone may look like success. */
export function remarksOn({ error, refused, missingModules, fromSkill }: RunResult): string[] {
  // That error names all that counted against the run.
  const said = error?.code === "needs_process";
  const remarks: string[] = [];
  const unsaid = refused.filter(({ kind }) => !said || kind === "skill_write");
  for (const kind of new Set(unsaid.map((one) => one.kind))) {
    const targets = unsaid.filter((one) => one.kind === kind && one.target !== "").map(({ target }) => target);
    remarks.push(`The sandbox refused: ${kind}${targets.length > 0 ? ` (${quoted(targets)})` : ""}.`);
  }
  const absent = missingModules.filter((name) => !refused.some(({ target }) => target === name));
  if (absent.length > (said && !refused.length ? 1 : 0)) {
    remarks.push(`The script could not import ${quoted(absent)}, so it may have skipped some of its work.`);
  }
  if (fromSkill) remarks.push(remarkOnFallback(fromSkill));
  return remarks;
}
