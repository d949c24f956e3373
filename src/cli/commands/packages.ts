import { resolve } from "node:path";
import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import type { IndexFlags } from "../../installer/settings.ts";
import type { Progress } from "../../installer/supply.ts";
import type { Question } from "../../installer/wants.ts";
import { defaultPackagesDir, PackageFolder } from "../../packages/folder.ts";
import { type Listed, listLock, listWheel } from "../../packages/listing.ts";
import { readLock } from "../../packages/lock.ts";
import { removePackages } from "../../packages/remove.ts";
import { addPackagesFlag, addSkillFlags, collect, type SkillFlags } from "../options.ts";
import { columnWidth, counted, print, printJson } from "../print.ts";
import { findTargets } from "../targets.ts";

interface Flags {
  packages?: string;
  json?: boolean;
  native?: boolean;
}

interface AddFlags extends Flags, SkillFlags, IndexFlags {
  for?: string[];
  upgrade?: boolean;
  yes?: boolean;
  trustSources?: boolean;
  pyodideUrl?: string;
}

export function register(command: Command): void {
  const sub = (name: string, summary: string): Command =>
    addPackagesFlag(command.command(name).description(summary)).option("--json", "print the result as JSON");
  addSkillFlags(sub("add", "Add packages; with none named, restore what pylock.toml lists"))
    .argument(
      "[requirement...]",
      "such as pandas, 'lxml>=5', npm:docx, or the path or URL of a wheel or a source release",
    )
    .option("--for <skill>", "what a skill, or a folder of skills, declares and imports (repeatable)", collect)
    .option("--native", "also for confined processes: the host Python's wheels, and what --for finds on npm")
    .option("-U, --upgrade", "take the newest versions of what is named")
    .option("-y, --yes", "take an import's own name for its package's, where it is not well known")
    .option("--trust-sources", "follow the indexes and URLs in a skill's own files")
    .option("-i, --index-url <url>", "the package index, in place of PyPI")
    .option("--extra-index-url <url>", "an index to ask first (repeatable)", collect)
    .option("-f, --find-links <place>", "a folder or a page of wheels (repeatable)", collect)
    .option("--no-index", "use --find-links alone")
    .option("--pyodide-url <url>", "a mirror of Pyodide's distribution")
    .action(add);
  sub("list", "List the packages").action(list);
  sub("remove", "Remove packages, and what only they needed")
    .argument("[name...]", "such as pandas, or npm:docx")
    .option("--native", "all of the host Python's wheels")
    .action(remove);
}

const folderOf = (flags: Flags): string => resolve(flags.packages ?? defaultPackagesDir());
const nameOf = ({ name, kind }: Listed): string => (kind === "npm" ? `npm:${name}` : name);
const versionOf = ({ version, kind }: Listed): string => (kind === "native" ? `${version} (native)` : version);
const marked = (mark: string, packages: Listed[]): string[] =>
  packages.map((one) => `${mark} ${nameOf(one)} ${versionOf(one)}`).sort();

async function add(requirements: string[], flags: AddFlags): Promise<void> {
  const [{ addPackages }, { Supply }, { readSettings }, { pyodideDistribution }, { describeFailure }] =
    await Promise.all([
      import("../../installer/add.ts"),
      import("../../installer/supply.ts"),
      import("../../installer/settings.ts"),
      import("../../installer/distribution.ts"),
      import("../../installer/imports.ts"),
    ]);
  const dir = folderOf(flags);
  const skills = (flags.for ?? []).flatMap((word) => findTargets(word, flags));
  const interrupt = new AbortController();
  const stop = (): void => interrupt.abort(new Error("Interrupted. The folder is as it was."));
  process.once("SIGINT", stop).once("SIGTERM", stop);
  const { signal } = interrupt;
  const progress = showProgress();
  const supply = new Supply(readSettings(flags), pyodideDistribution(flags.pyodideUrl), progress, signal);
  const skipped: string[] = [];
  const skip = (why: string, needed: boolean): void => {
    skipped.push(`Left out${needed ? "" : " (optional)"}: ${why}`);
    if (needed) process.exitCode = 1;
  };
  const confirm = async (question: Question): Promise<boolean> =>
    (question.kind === "guess" ? flags.yes : flags.trustSources) ?? ask(question);
  try {
    const { upgrade, native } = flags;
    const changes = await addPackages({ dir, requirements, skills, upgrade, native, supply, confirm, skip, signal });
    if (changes.failed.some(({ asked }) => asked)) process.exitCode = 1;
    if (flags.json) return printJson({ dir, ...changes, skipped });
    progress.clear();
    const built = changes.built.map(({ name }) => `${name} was built from source, without extensions.`);
    const summary = `Added ${counted(changes.added.length, "package")} to ${dir}.`;
    print([...marked("-", changes.removed), ...marked("+", changes.added), ...built, summary]);
    print([...skipped, ...changes.failed.map(describeFailure)], process.stderr);
  } finally {
    progress.clear();
    await supply.close();
  }
}

/** Steps go to stderr. A terminal also gets a running count of bytes, on a line that the next step replaces. */
function showProgress(): Progress & { clear(): void } {
  const { stderr } = process;
  let total = 0;
  const clear = (): void => void (stderr.isTTY && stderr.write("\r\x1b[K"));
  return {
    clear,
    say(line) {
      clear();
      print([line], stderr);
    },
    downloaded(bytes) {
      total += bytes;
      if (stderr.isTTY) stderr.write(`\r${(total / 1e6).toFixed(1)} MB`);
    },
  };
}

/** With nobody at a terminal, the answer is no. */
async function ask(question: Question): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const text =
    question.kind === "guess"
      ? `${question.skill} uses ${question.name}. Anyone may have published a package of that name.`
      : `${question.skill} gets packages from ${question.location}, says its ${question.file}.`;
  print([text], process.stderr);
  const terminal = createInterface(process.stdin, process.stderr);
  try {
    return /^y/i.test(await terminal.question("Use it? [y/N] "));
  } finally {
    terminal.close();
  }
}

async function list(flags: Flags): Promise<void> {
  const folder = new PackageFolder(flags.packages);
  const wheels = (await folder.current())?.wheels ?? [];
  const lock = readLock(folder.dir);
  const all = [...wheels.map(listWheel), ...(lock ? listLock(lock).filter(({ kind }) => kind) : [])];
  if (flags.json) return printJson(all);
  const width = columnWidth(all.map(nameOf));
  print(all.map((one) => `${nameOf(one).padEnd(width)}  ${versionOf(one)}`));
  print([`${counted(all.length, "package")} in ${folder.dir}`], process.stderr);
}

function remove(names: string[], flags: Flags): void {
  const dir = folderOf(flags);
  if (names.length === 0 && !flags.native) throw new Error("Name the packages to remove.");
  const removed = removePackages(dir, names, flags.native);
  if (flags.json) printJson({ dir, removed });
  else print([...marked("-", removed), `Removed ${counted(removed.length, "package")} from ${dir}.`]);
}
