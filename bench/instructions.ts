/**
 * `tsx bench/instructions.ts FOLDER...`: the share of the command lines in SKILL.md files that a session accepts.
 * Add `--list` to see the others. File commands run for real. A script is found, and then not started.
 */

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { createRegistry, createRunner, listSkillFiles, type Runner } from "../src/index.ts";
import { skillsUnder } from "../src/skills/walk.ts";
import { createSession } from "../src/tools/index.ts";

const PYTHON = /^(?:\S*\/)?(?:python[\d.]*|pip3?|uv)$|\.py$/;
/** What counts as a file command, whether or not a session has it. */
const FILES = new Set(
  `ls cat mkdir cp mv rm echo pwd head tail wc unzip zip cd touch chmod ln rmdir find grep sed awk sort uniq cut tr tee
   diff comm tar gzip gunzip file stat tree du basename dirname realpath readlink mktemp printf xargs`.split(/\s+/),
);
const SHELL = new Set("export set unset source . test [ true false exit read date sleep".split(" "));
const BLOCK = /^( *)```(?:bash|sh|shell|zsh|console)\r?\n(.*?)^ *```/gms;

function namesIn(node: SyntaxNode, names: string[] = []): string[] {
  if (node.type === "Command" && node.name) names.push(node.name.value);
  forEachChild(node, (child) => void namesIn(child, names));
  return names;
}

/** The statements of a block. A model would fill in `<placeholders>`, and leave out a prompt's `$`. */
function linesOf(block: string, indent: string): string[] {
  const text = block
    .replace(new RegExp(`^${indent}(?:\\$ )?`, "gm"), "")
    .replace(/(?<!<)<([A-Za-z][^<>\n]*?)(?<! 2| )>/g, (_, words: string) => words.replace(/[^\w./-]+/g, "_"));
  const { commands, errors } = parse(text);
  return errors?.length
    ? text.split(/(?<!\\)\n/)
    : commands.map((one, at) => text.slice(one.pos, commands[at + 1]?.pos));
}

function isInScope(line: string): boolean {
  const names = namesIn(parse(line)).filter((name) => !SHELL.has(name));
  return names.length > 0 && names.every((name) => PYTHON.test(name) || FILES.has(name));
}

const real = await createRunner({ workers: 1 });
const succeeded = await real.run({ code: "" });
const runner: Runner = Object.create(real, {
  run: {
    value: (request) =>
      request.args
        ? real.run({ ...request, skill: undefined, args: { ...(request.args as object), cwd: "/work" } })
        : Promise.resolve(succeeded),
  } satisfies { value: Runner["run"] },
});

const total = { skills: 0, lines: 0, accepted: 0 };
for (const folder of process.argv.slice(2).filter((word) => word !== "--list")) {
  const count = { skills: 0, lines: 0, accepted: 0 };
  const seen = new Set<string>();
  for (const { file, dir } of skillsUnder(folder)) {
    const blocks = [...readFileSync(file, "utf8").matchAll(BLOCK)];
    const registry = createRegistry({ skillDirs: [dir] });
    const name = blocks.length > 0 && registry.discover().skills.find((skill) => skill.dir === dir)?.name;
    if (!name) continue;
    const scripts = new Set(listSkillFiles(dir).map((path) => basename(path)));
    const before = count.lines;
    for (const [, indent = "", block = ""] of blocks) {
      const session = createSession({ runner, registry });
      if ((await session.call("Skill", { skill: name })).isError) session.activate(name);
      session.deactivate();
      for (const written of linesOf(block, indent)) {
        const command = written
          .replace(/\$?\{baseDir\}/g, `/skills/${name}`)
          .replace(/^\s*#.*$/gm, "")
          .trim();
        if (!isInScope(command) || seen.size === seen.add(`${name} ${command}`).size) continue;
        const { text } = await session.call("Bash", { command, timeout: 5000 });
        // Input files are not there, so most commands fail. These are the ways in which the session is the cause.
        const lost = /can't open file "(.*?)"/.exec(text)?.[1];
        const refusal = /Nothing was run, because .*?\. This|Cannot run .*|.* is not supported here/.exec(text)?.[0];
        const why = refusal ?? (lost && scripts.has(basename(lost)) ? `${lost} was not found` : undefined);
        count.lines++;
        if (!why) count.accepted++;
        else if (process.argv.includes("--list"))
          console.log(`  ${why}\t${name}\t${JSON.stringify(command.slice(0, 160))}`);
      }
    }
    if (count.lines > before) count.skills++;
  }
  for (const key of ["skills", "lines", "accepted"] as const) total[key] += count[key];
  console.log(`${basename(folder)}: ${count.accepted} of ${count.lines} lines, in ${count.skills} skills`);
}
console.log(
  `${((100 * total.accepted) / total.lines).toFixed(1)}%: ${total.accepted} of ${total.lines} lines, in ${total.skills} skills`,
);
await real.close();
