import type { Command } from "commander";
import { auditorDir, auditSkill, type ScriptAudit } from "../../authoring/audit.ts";
import { draftPolicy } from "../../authoring/draft.ts";
import { createRunner } from "../../run/create.ts";
import { addPackagesFlag, addSkillFlags, type SkillFlags } from "../options.ts";
import { columnWidth, counted, print, printJson } from "../print.ts";
import { say } from "../say.ts";
import { findTargets, type Target } from "../targets.ts";

interface Flags extends SkillFlags {
  packages?: string;
  check?: boolean;
  json?: boolean;
  draftPolicy?: boolean;
}

interface Report {
  skill: string;
  dir: string;
  scripts: ScriptAudit[];
  /** Why the skill could not be audited. */
  error?: string;
}

/** Enough to keep the workers busy, without holding every skill's scripts in memory. */
const SKILLS_AT_ONCE = 16;

export function register(command: Command): void {
  command
    .argument("<skill...>", "a skill's name, its folder, or a folder of skills")
    .option("--check", "exit 1 unless every script fits the sandbox, or may")
    .option("--draft-policy", "print the least policy that the scripts seem to need")
    .option("--json", "print the reports as JSON");
  addPackagesFlag(addSkillFlags(command)).action(audit);
}

function reportLines({ skill, scripts, error }: Report): string[] {
  const width = columnWidth(scripts.map(({ script }) => script));
  const lines = scripts.flatMap(({ script, verdict, findings }) => [
    `  ${script.padEnd(width)}  ${verdict}`,
    ...findings.map(
      ({ file, line, kind, name, optional }) => `    ${file}:${line}  ${kind}  ${name}${optional ? " (optional)" : ""}`,
    ),
  ]);
  if (error) lines.push(`  error: ${error}`);
  return lines.length > 0 ? [skill, ...lines] : [];
}

async function audit(words: string[], flags: Flags): Promise<void> {
  const targets = words.flatMap((word) => findTargets(word, flags));
  const runner = await createRunner({ skillDirs: [auditorDir], packages: flags.packages });
  const reportOn = ({ name: skill, dir }: Target): Promise<Report> =>
    auditSkill(runner, dir).then(
      (scripts) => ({ skill, dir, scripts }),
      (error: Error) => ({ skill, dir, scripts: [], error: error.message }),
    );
  const reports: Report[] = [];
  while (targets.length > 0) {
    const batch = await Promise.all(targets.splice(0, SKILLS_AT_ONCE).map(reportOn));
    if (!flags.json && !flags.draftPolicy) print(batch.flatMap(reportLines));
    reports.push(...batch);
  }
  await runner.close();

  const verdicts = reports.flatMap(({ scripts }) => scripts.map(({ verdict }) => verdict));
  const counts = [...new Set(verdicts)]
    .sort()
    .map((kind) => `${verdicts.filter((other) => other === kind).length} ${kind}`);
  const total = `${counted(verdicts.length, "script")} in ${counted(reports.length, "skill")}`;
  const { policy, doubts } = draftPolicy(reports);
  if (flags.draftPolicy) {
    printJson(policy);
    for (const doubt of [...reports.flatMap(({ error }) => error ?? []), ...doubts]) say(doubt);
  } else if (flags.json) printJson(reports);
  else {
    if (Object.keys(policy.skills ?? {}).length > 0)
      print(["For the least policy that these need, add --draft-policy."]);
    print([counts.length > 0 ? `${total}: ${counts.join(", ")}` : total]);
  }
  const misfit = verdicts.some((verdict) => verdict !== "fits" && verdict !== "may_fit");
  if (reports.some(({ error }) => error) || (flags.check && misfit)) process.exitCode = 1;
}
