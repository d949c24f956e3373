/** Each interface, as a way to get one job's output. */

import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { createRegistry, type Runner, type RunResult } from "skillcell";
import { createSession } from "skillcell/tools";
import { packagePath } from "../../src/paths.ts";
import { launch, serve } from "../../test/browser/site.ts";
import { cliPath, exec, succeeded, withRunner } from "../harness.ts";
import { connect, overStdio, withHttpServer } from "../interfaces/mcp.ts";
import { withQueue } from "../interfaces/queue.ts";

export type Job = { files: Record<string, string> } & (
  | { skill: string; script: string; argv: string[] }
  | { code: string }
  // Each goes on from the one before, and the output is the last one's.
  | { cells: string[] }
  // A line for real bash.
  | { command: string }
);

export interface Setting {
  folder: string;
  skills: string;
  packages: string;
  numpy: string;
  policy: string;
}

/** What comes before the function that it gives is not timed. It gives none for a job that the interface lacks. */
export type Prepare = (job: Job) => Promise<(() => Promise<string>) | undefined>;
type Interface = (setting: Setting, use: (prepare: Prepare) => Promise<void>) => Promise<void>;

const flagsOf = ({ skills, packages, policy }: Setting): string[] => [
  "--skill-dir",
  skills,
  "--packages",
  packages,
  "--policy",
  policy,
];
const optionsOf = ({ skills, packages, policy }: Setting) => ({ skillDirs: [skills], packages, policy });
const through =
  (runner: Runner): Prepare =>
  async (job) => {
    if ("command" in job) return undefined;
    if (!("cells" in job)) return async () => succeeded(await runner.run(job)).stdout;
    return async () => {
      let last: RunResult | undefined;
      for (const cell of job.cells) last = succeeded(await runner.run({ cell, state: last?.state }));
      return last?.stdout ?? "";
    };
  };
const isOneRun = (job: Job): job is Exclude<Job, { cells: string[] } | { command: string }> =>
  "script" in job || "code" in job;

async function overMcp(transport: Parameters<typeof connect>[0], use: Parameters<Interface>[1]): Promise<void> {
  const client = await connect(transport, "legacy");
  const call = async (name: string, input: Record<string, unknown>): Promise<{ stdout: string; session?: string }> => {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(JSON.stringify(content));
    return structuredContent as { stdout: string };
  };
  await use(async (job) => async () => {
    const name = "script" in job ? "run_skill_script" : "command" in job ? "run_command" : "run_python";
    if (!("cells" in job)) return (await call(name, job)).stdout;
    let last: Awaited<ReturnType<typeof call>> = { stdout: "" };
    for (const code of job.cells) last = await call(name, { code, session: last.session });
    return last.stdout;
  }).finally(() => client.close());
}

export const interfaces: Record<string, Interface> = {
  library: (setting, use) => withRunner(optionsOf(setting), (runner) => use(through(runner))),

  "command line": (setting, use) =>
    use(async (job) => {
      if (!isOneRun(job)) return undefined;
      const cwd = mkdtempSync(join(setting.folder, "call-"));
      mkdirSync(join(cwd, "in"));
      for (const [path, text] of Object.entries({ "code.py": "code" in job ? job.code : "", ...job.files }))
        writeFileSync(join(cwd, path), text);
      const entry = "script" in job ? ["run", job.skill, job.script, ...job.argv] : ["exec", "code.py"];
      return () => exec(process.execPath, [cliPath, ...entry, "--input", "in", ...flagsOf(setting)], cwd);
    }),

  "MCP, stdio": (setting, use) => overMcp(overStdio(flagsOf(setting)), use),
  "MCP, HTTP": (setting, use) => withHttpServer(flagsOf(setting), (transport) => overMcp(transport(), use)),

  session: (setting, use) =>
    withRunner(optionsOf(setting), (runner) =>
      use(async (job) => async () => {
        const session = createSession({ registry: createRegistry(optionsOf(setting)), runner, files: job.files });
        const call = async (name: string, input: object): Promise<string> => {
          const { text, isError } = await session.call(name, input);
          if (isError) throw new Error(text);
          return text;
        };
        if ("command" in job) return call("Bash", { command: job.command });
        if ("script" in job) {
          session.activate(job.skill);
          return call("Bash", { command: `python /skills/${job.skill}/scripts/${job.script} ${job.argv.join(" ")}` });
        }
        let text = "";
        for (const code of "cells" in job ? job.cells : [job.code]) text = await call("run_python", { code });
        return text;
      }),
    ),

  async batch(setting, use) {
    const child = spawn(process.execPath, [cliPath, "run", "--batch", "-", ...flagsOf(setting)]);
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const run = async (job: Job): Promise<string> => {
      child.stdin.write(`${JSON.stringify(job)}\n`);
      return succeeded(JSON.parse((await lines.next()).value)).stdout;
    };
    await use(async (job) => (isOneRun(job) ? () => run(job) : undefined)).finally(() => child.stdin.end());
  },

  queue: (setting, use) => withQueue(flagsOf(setting), (client) => use(through(client))),

  async browser({ skills, numpy, policy }, use) {
    const [browser, site] = [await launch(), await serve(packagePath("dist/browser"))];
    try {
      const script = readFileSync(join(skills, "growth/scripts/work.py"), "utf8");
      const { growth } = JSON.parse(readFileSync(policy, "utf8")).skills;
      const options = { skills: { growth: { "scripts/work.py": script } }, policy: { version: 1, skills: { growth } } };
      site.overrides.set("index.html", "<!doctype html>");
      site.overrides.set(basename(numpy), readFileSync(numpy));
      const page = await browser.newPage();
      await page.goto(site.url);
      await page.evaluate(`(async () => {
        const packages = [${JSON.stringify(basename(numpy))}];
        window.runner = await (await import("./index.js")).createRunner({ ...${JSON.stringify(options)}, packages });
      })()`);
      await use(async (job) => {
        if ("command" in job || ("skill" in job && job.skill !== "growth")) return undefined;
        await page.evaluate(`void (window.job = JSON.parse(${JSON.stringify(JSON.stringify(job))}))`);
        return () =>
          page.evaluate(`(async () => {
            let last = job.cells ? {} : await runner.run(job);
            for (const cell of job.cells ?? []) last = await runner.run({ cell, state: last.state });
            return last.error?.message ?? last.stdout.slice(0, 99);
          })()`);
      });
    } finally {
      await browser.close();
      await site.close();
    }
  },
};
