import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import matter from "gray-matter";
import { isFolder } from "../files/host-paths.ts";
import { packagePath } from "../paths.ts";
import { parseSkillText } from "../skills/load.ts";

const DESCRIPTION = "Counts the words of a text. Use when asked how long a text is, or which words it repeats.";

/** Writes a skill that runs, validates and passes its examples. The folder gives its name. Never overwrites. */
export function scaffoldSkill(folder: string, description = DESCRIPTION): { name: string; dir: string } {
  const dir = resolve(folder);
  const name = basename(dir);
  const template = packagePath("src/authoring/template");
  const text = matter.stringify(`\n${readFileSync(join(template, "instructions.md"), "utf8")}`, { name, description });
  const [problem] = parseSkillText(text, name).diagnostics;
  if (problem) throw new Error(problem.message);
  if (existsSync(dir) && (!isFolder(dir) || readdirSync(dir).some((entry) => entry !== ".git"))) {
    throw new Error(`"${folder}" already exists. Choose another name, or remove it.`);
  }
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "SKILL.md"), text, { flag: "wx" });
  for (const file of ["scripts/count_words.py", "examples.json"]) cpSync(join(template, file), join(dir, file));
  return { name, dir };
}
