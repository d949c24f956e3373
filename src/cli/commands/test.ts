import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { type ExampleReport, type TestReport, testSkill } from "../../authoring/test.ts";
import { type RunnerOptions, startRunner } from "../../run/create.ts";
import { createRegistry } from "../../skills/registry.ts";
import { addRunnerFlags, type RunnerFlags, runnerOptions } from "../options.ts";
import { print, printJson } from "../print.ts";
import { findTargets, type Target } from "../targets.ts";

interface Flags extends RunnerFlags {
  update?: boolean;
  json?: boolean;
}

export function register(command: Command): void {
  command
    .argument("<skill...>", "a skill's name, its folder, or a folder of skills")
    .option("--update", "record the result of each example that has no expectation, or misses it")
    .option("--json", "print the reports as JSON");
  addRunnerFlags(command).action(test);
}

function exampleLines({ name, status, differences }: ExampleReport): string[] {
  const details = differences.flatMap(({ what, diff }) => `${what}${diff ? `:\n${diff}` : ""}`.split("\n"));
  return [`  ${status.padEnd(7)}  ${name}`, ...details.map((line) => `    ${line}`)];
}

/** Groups the skills by the search under which a runner finds just that folder by its name. */
function bySearch(targets: readonly Target[], { skillDirs }: RunnerOptions): [RunnerOptions["skillDirs"], Target[]][] {
  const groups = new Map<string, [RunnerOptions["skillDirs"], Target[]]>();
  for (const target of targets) {
    const { name, dir, path } = target;
    const shadowed = path && createRegistry({ skillDirs: [path] }).locate(name)?.dir !== dir;
    const search = path === undefined ? skillDirs : [...(shadowed ? [dir] : []), path];
    const group = groups.get(String(search)) ?? [search, []];
    group[1].push(target);
    groups.set(String(search), group);
  }
  return [...groups.values()];
}

async function test(words: string[], flags: Flags): Promise<void> {
  const targets = words.flatMap((word) => {
    const found = findTargets(word, flags);
    // In a folder of skills, those without examples are passed over, unless none has any.
    const recorded = found.filter(({ dir }) => existsSync(join(dir, "examples.json")));
    return recorded.length > 0 ? recorded : found;
  });
  const options = runnerOptions(flags);
  const reports: TestReport[] = [];
  for (const [skillDirs, skills] of bySearch(targets, options)) {
    const runner = await startRunner({ ...options, skillDirs }, { shortLived: true });
    try {
      for (const skill of skills) {
        const report = await testSkill(runner, skill, flags);
        if (!flags.json) print([report.skill, ...report.examples.flatMap(exampleLines)]);
        reports.push(report);
      }
    } finally {
      await runner.close();
    }
  }
  const statuses = reports.flatMap(({ examples }) => examples.map(({ status }) => status));
  const count = (status: string): string => `${statuses.filter((other) => other === status).length} ${status}`;
  if (flags.json) printJson(reports);
  else print([["passed", "failed", ...(flags.update ? ["updated"] : [])].map(count).join(", ")]);
  if (reports.some(({ ok }) => !ok)) process.exitCode = 1;
}
