import type { Command } from "commander";
import { auditorDir, auditSkill, type ScriptAudit } from "../../authoring/audit.ts";
import { checkGrants } from "../../authoring/check.ts";
import { draftPolicy } from "../../authoring/draft.ts";
import type { Packages } from "../../contract/packages.ts";
import { DiskSource } from "../../files/disk.ts";
import { PackageFolder } from "../../packages/folder.ts";
import { loadPolicy } from "../../policy/file.ts";
import { FolderDigests } from "../../policy/folder-digest.ts";
import { diskFolders } from "../../policy/folders.ts";
import { createGrants } from "../../policy/grants.ts";
import { checkPackagesPin, checkPin } from "../../policy/pins.ts";
import { startRunner } from "../../run/create.ts";
import { createRegistry } from "../../skills/registry.ts";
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
  /** With `--policy`: why scripts would not run under it. */
  problems?: string[];
}

/** Enough to keep the workers busy, without holding every skill's scripts in memory. */
const SKILLS_AT_ONCE = 16;

export function register(command: Command): void {
  command
    .argument("<skill...>", "a skill's name, its folder, or a folder of skills")
    .option(
      "--check",
      "exit 1 unless every script fits the sandbox, or may; with --policy, has the grants that it needs",
    )
    .option("--draft-policy", "print the least policy that the scripts seem to need")
    .option("--json", "print the reports as JSON");
  addPackagesFlag(addSkillFlags(command)).action(audit);
}

function reportLines({ skill, scripts, error, problems = [] }: Report): string[] {
  const width = columnWidth(scripts.map(({ script }) => script));
  const lines = scripts.flatMap(({ script, verdict, findings }) => [
    `  ${script.padEnd(width)}  ${verdict}`,
    ...findings.map(
      ({ file, line, kind, name, optional }) => `    ${file}:${line}  ${kind}  ${name}${optional ? " (optional)" : ""}`,
    ),
  ]);
  if (error) lines.push(`  error: ${error}`);
  lines.push(...problems.map((problem) => `  policy: ${problem}`));
  return lines.length > 0 ? [skill, ...lines] : [];
}

/** Gives a function that says why a skill's scripts would not run under the policy. */
function policyCheck(
  file: string,
  flags: Flags,
  packages: Packages | undefined,
): (target: Target, scripts: ScriptAudit[]) => string[] {
  const { policy, folder } = loadPolicy(file);
  checkPackagesPin(policy.packages, packages?.digest);
  // A skill that is given by its path is judged by itself, and not beside others of its name in the default folders.
  const named = flags.skillDir ? createRegistry({ skillDirs: flags.skillDir }).foldersNamed : () => [];
  const grants = createGrants(policy, [], diskFolders(named, folder));
  return ({ name, dir, plugin }, scripts) => {
    try {
      const grant = grants.grantsFor({ name, root: dir, source: new DiskSource(dir), plugin });
      if (grant.digests.length > 0) checkPin(name, grant, new FolderDigests().scan({ dir, plugin }));
    } catch (error) {
      return [(error as Error).message];
    }
    return checkGrants({ skill: name, dir, plugin, scripts }, grants, packages);
  };
}

async function audit(words: string[], flags: Flags): Promise<void> {
  // A skill that the policy refuses is still audited, and its report says so.
  const targets = words.flatMap((word) => findTargets(word, { ...flags, policy: undefined }));
  const packages = await new PackageFolder(flags.packages).current();
  const check = flags.policy ? policyCheck(flags.policy, flags, packages) : undefined;
  const runner = await startRunner({ skillDirs: [auditorDir], packages: flags.packages }, { shortLived: true });
  const reportOn = (target: Target): Promise<Report> => {
    const { name: skill, dir, plugin } = target;
    return auditSkill(runner, dir, { packages, plugin: plugin?.dir }).then(
      (scripts) => ({ skill, dir, scripts, problems: check?.(target, scripts) }),
      (error: Error) => ({ skill, dir, scripts: [], error: error.message }),
    );
  };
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
  const { policy, doubts } = draftPolicy(reports.filter(({ error }) => !error));
  if (flags.draftPolicy) {
    printJson(policy);
    for (const doubt of [...reports.flatMap(({ error }) => error ?? []), ...doubts]) say(doubt);
  } else if (flags.json) printJson(reports);
  else {
    if (!check && Object.values(policy.skills ?? {}).some((entry) => Object.keys(entry).length > 0))
      print(["For the least policy that these need, add --draft-policy."]);
    print([counts.length > 0 ? `${total}: ${counts.join(", ")}` : total]);
  }
  const misfit = check
    ? reports.some(({ problems }) => problems?.length)
    : verdicts.some((verdict) => verdict !== "fits" && verdict !== "may_fit");
  if (reports.some(({ error }) => error) || (flags.check && misfit)) process.exitCode = 1;
}
