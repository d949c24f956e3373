import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { packagePath } from "../../src/paths.ts";
import { exec, python } from "../harness.ts";

/** The Python of a venv that has these requirements. It is kept between runs. */
export async function pythonWith(requirements: string[]): Promise<string> {
  const venv = packagePath("node_modules/.cache/skillcell/bench-venv");
  if (!existsSync(venv)) await exec(python, ["-m", "venv", venv]);
  await exec(join(venv, "bin/python"), ["-m", "pip", "install", "--quiet", ...requirements]);
  return join(venv, "bin/python");
}

/** The folder that `SKILLCELL_TEST_WHEELS` names, and a native Python with the same versions of these packages. */
export async function samePackages(names: string[]): Promise<{ packages: string; native: string } | undefined> {
  if (!process.env.SKILLCELL_TEST_WHEELS) {
    console.log(`Skipped. Set SKILLCELL_TEST_WHEELS to a folder with ${names.join(", ")}.\n`);
    return undefined;
  }
  const packages = resolve(process.env.SKILLCELL_TEST_WHEELS);
  const native = await pythonWith(names.map((name) => wheelIn(packages, name).split("-", 2).join("==")));
  return { packages, native };
}

export function wheelIn(packages: string, name: string): string {
  const file = readdirSync(packages).find((one) => one.toLowerCase().startsWith(`${name}-`));
  if (!file) throw new Error(`${packages} lacks ${name}.`);
  return file;
}
