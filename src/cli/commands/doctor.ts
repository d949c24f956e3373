import type { Command } from "commander";
import { findSystemPython, programsNamed } from "../../backends/process/python.ts";
import { packagePath } from "../../paths.ts";
import { startRunner } from "../../run/create.ts";
import { columnWidth, print, printJson } from "../print.ts";

interface Check {
  name: string;
  works: boolean;
  /** What was found, or else why not and how to get it. */
  detail: string;
}

/** What skills most often start, and the Debian package of each. */
const PROGRAMS: Record<string, string> = {
  bash: "bash",
  git: "git",
  curl: "curl",
  pdftotext: "poppler-utils",
  pandoc: "pandoc",
  soffice: "libreoffice-nogui",
};

export function register(command: Command): void {
  command.option("--json", "print the checks as JSON").action(doctor);
}

const check = (name: string, attempt: () => Promise<string>): Promise<Check> =>
  attempt().then(
    (detail) => ({ name, works: true, detail }),
    (error: Error) => ({ name, works: false, detail: error.message }),
  );

/** Each backend is tried with a real run. */
async function run(script: string, argv: string[] = []): Promise<string> {
  const runner = await startRunner(
    { skillDirs: [packagePath("src/cli/probe")], fallback: "confined", workers: 1 },
    { shortLived: true },
  );
  const result = await runner.run({ skill: "probe", script, argv }).finally(() => runner.close());
  if (!result.ok) throw new Error(result.error.message);
  return result.stdout.trim();
}

async function doctor({ json }: { json?: boolean }): Promise<void> {
  const sandbox = await check("sandbox", async () => `${await run("version.py")}, on Node ${process.versions.node}`);
  const confined = await check("confinement", () => run("programs.sh", Object.keys(PROGRAMS)));
  const inside = confined.works ? confined.detail.split("\n") : undefined;
  if (inside) confined.detail = `bubblewrap at ${programsNamed("bwrap").next().value}`;
  const checks = [sandbox, confined];
  if (inside) checks.push(await check("confined Python", () => run("version.py", ["start-a-program"])));
  checks.push(
    await check("plain process", () => findSystemPython().then(({ path, minor }) => `Python 3.${minor} at ${path}`)),
  );
  for (const [name, debian] of Object.entries(PROGRAMS)) {
    const onHost = programsNamed(name).next().value;
    const found = inside ? inside.find((path) => path.endsWith(`/${name}`)) : onHost;
    const remedy = `Install it from the system's packages (on Debian, ${debian}).`;
    const cause = onHost
      ? `${onHost} is outside the system's folders, where a confined run cannot see it.`
      : "Not found.";
    checks.push({ name, works: found !== undefined, detail: found ?? `${cause} ${remedy}` });
  }

  const width = columnWidth(checks.map(({ name }) => name));
  if (json) printJson(checks);
  else print(checks.map(({ name, works, detail }) => `${works ? "ok" : "no"}  ${name.padEnd(width)}  ${detail}`));
  // The rest is optional.
  if (!sandbox.works) process.exitCode = 1;
}
