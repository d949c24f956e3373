import type { Command } from "commander";
import { addRunFlags, type RunFlags, runOnce } from "../one-run.ts";

export function register(command: Command): void {
  command
    .usage("<skill> <script> [options] [-- argv...]")
    .argument("[words...]", "the skill, a file in its scripts/ or a path inside it, and the script's arguments")
    .option("-m, --module <name>", "run a module, as python -m would from the skill's folder, in place of <script>");
  addRunFlags(command).action(run);
}

async function run([skill, ...argv]: string[], flags: RunFlags & { module?: string }, command: Command): Promise<void> {
  const { module } = flags;
  const script = module === undefined ? argv.shift() : undefined;
  const named = skill !== undefined && (script ?? module) !== undefined;
  if (!named && flags.batch === undefined) command.error("error: name a skill and a script");
  await runOnce({ skill, script, module }, argv, flags);
}
