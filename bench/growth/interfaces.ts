/** Each interface, as a way to get one job's output. */

import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { createRegistry, type Runner } from "skillcell";
import { createSession } from "skillcell/tools";
import { packagePath } from "../../src/paths.ts";
import { launch, serve } from "../../test/browser/site.ts";
import { cliPath, exec, succeeded, withRunner } from "../harness.ts";
import { connect, overStdio, withHttpServer } from "../interfaces/mcp.ts";
import { withQueue } from "../interfaces/queue.ts";

export type Job = { files: Record<string, string> } & (
  | { skill: string; script: string; argv: string[]; code?: undefined }
  | { code: string }
);

export interface Setting {
  folder: string;
  skills: string;
  packages: string;
  numpy: string;
  policy: string;
}

/** What comes before the function that it gives is not timed. */
export type Prepare = (job: Job) => Promise<() => Promise<string>>;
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
  async (job) =>
  async () =>
    succeeded(await runner.run(job)).stdout;

async function overMcp(transport: Parameters<typeof connect>[0], use: Parameters<Interface>[1]): Promise<void> {
  const client = await connect(transport, "legacy");
  await use(async (job) => async () => {
    const name = job.code === undefined ? "run_skill_script" : "run_python";
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: job });
    if (isError) throw new Error(JSON.stringify(content));
    return (structuredContent as { stdout: string }).stdout;
  }).finally(() => client.close());
}

export const interfaces: Record<string, Interface> = {
  library: (setting, use) => withRunner(optionsOf(setting), (runner) => use(through(runner))),

  "command line": (setting, use) =>
    use(async (job) => {
      const cwd = mkdtempSync(join(setting.folder, "call-"));
      mkdirSync(join(cwd, "in"));
      for (const [path, text] of Object.entries({ "code.py": job.code ?? "", ...job.files }))
        writeFileSync(join(cwd, path), text);
      const entry = job.code === undefined ? ["run", job.skill, job.script, ...job.argv] : ["exec", "code.py"];
      return () => exec(process.execPath, [cliPath, ...entry, "--input", "in", ...flagsOf(setting)], cwd);
    }),

  "MCP, stdio": (setting, use) => overMcp(overStdio(flagsOf(setting)), use),
  "MCP, HTTP": (setting, use) => withHttpServer(flagsOf(setting), (transport) => overMcp(transport(), use)),

  session: (setting, use) =>
    withRunner(optionsOf(setting), (runner) =>
      use(async (job) => async () => {
        const session = createSession({ registry: createRegistry(optionsOf(setting)), runner, files: job.files });
        if (job.code === undefined) session.activate(job.skill);
        const command =
          job.code === undefined
            ? `python /skills/${job.skill}/scripts/${job.script} ${job.argv.join(" ")}`
            : `python - <<'END'\n${job.code}\nEND`;
        const { text, isError } = await session.call("Bash", { command });
        if (isError) throw new Error(text);
        return text;
      }),
    ),

  async batch(setting, use) {
    const child = spawn(process.execPath, [cliPath, "run", "--batch", "-", ...flagsOf(setting)]);
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    await use(async (job) => async () => {
      child.stdin.write(`${JSON.stringify(job)}\n`);
      return succeeded(JSON.parse((await lines.next()).value)).stdout;
    }).finally(() => child.stdin.end());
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
        await page.evaluate(`void (window.job = JSON.parse(${JSON.stringify(JSON.stringify(job))}))`);
        return () =>
          page.evaluate("runner.run(job).then((result) => result.error?.message ?? result.stdout.slice(0, 99))");
      });
    } finally {
      await browser.close();
      await site.close();
    }
  },
};
