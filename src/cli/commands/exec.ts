import { createReadStream, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Command } from "commander";
import { tooMuchInput } from "../../files/budget.ts";
import { pathInside } from "../../files/host-paths.ts";
import { WORK } from "../../files/paths.ts";
import { resolveLimits } from "../../run/options.ts";
import { addRunFlags, type RunFlags, runOnce } from "../one-run.ts";
import { limitsOf } from "../options.ts";

interface Flags extends RunFlags {
  code?: string;
  skill?: string;
}

export function register(command: Command): void {
  command
    .usage("[-c CODE | FILE | -] [options] [-- argv...]")
    .argument("[words...]", "a Python file, or - for stdin, unless -c is given; then the code's arguments")
    .option("-c, --code <code>", "the code itself")
    .option("--skill <skill>", "let the code read and import a skill, without its grants");
  addRunFlags(command).action(exec);
}

async function readCode(file: string, flags: Flags): Promise<string> {
  const name = file === "-" ? "stdin" : file;
  const limits = resolveLimits(limitsOf(flags));
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      size += chunk.length;
      if (size > limits.inputBytes) throw new Error(tooMuchInput(limits));
      chunks.push(chunk);
    }
  } catch (error) {
    throw new Error(`cannot read the code in ${name}: ${(error as Error).message}`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new Error(`the code in ${name} is not UTF-8. Save it as UTF-8.`);
  }
}

async function exec(argv: string[], flags: Flags, command: Command): Promise<void> {
  const { skill, code, batch } = flags;
  const file = code === undefined ? argv.shift() : undefined;
  if (file === undefined && (code ?? batch) !== undefined) return runOnce({ skill, code }, argv, flags);
  if (file === undefined && process.stdin.isTTY) command.error("error: give -c CODE, a file, or - for stdin");
  if (file === "-" && batch === "-") command.error("error: stdin cannot hold both the code and the batch");
  const entry = { skill, code: await readCode(file ?? "-", flags) };
  if (file === undefined || file === "-") return runOnce({ ...entry, stdin: "" }, argv, flags);
  if (batch !== undefined || !statSync(file).isFile()) return runOnce(entry, argv, flags);
  // It goes in as an input too, so that it has a `__file__`, and tracebacks have its name.
  const main = { file: `${WORK}/${pathInside(process.cwd(), file) ?? basename(resolve(file))}` };
  return runOnce({ skill, main }, argv, { ...flags, input: [file, ...(flags.input ?? [])] });
}
