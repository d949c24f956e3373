import * as z from "zod";
import { defaultLimits, type Limits } from "../contract/limits.ts";
import type { Runner, RunRequest, RunResult } from "../contract/types.ts";
import { remarksOn } from "../run/remarks.ts";
import { requestFromJson } from "../run/serialize.ts";
import { filesInput } from "./content.ts";
import { presentDisplays } from "./displays.ts";
import { refuseSecretPaths } from "./secrets.ts";
import { asProgress, clip, parseInput, type Tool, type ToolDefinition, toDefinition } from "./tool.ts";

export const timeoutInput = ({ timeoutMs, maxTimeoutMs }: Limits): z.ZodOptional<z.ZodNumber> =>
  z
    .number()
    .gt(0)
    .optional()
    .describe(`Seconds. Default ${timeoutMs / 1000}, at most ${maxTimeoutMs / 1000}.`);

export const toTimeoutMs = (seconds: number | undefined, { maxTimeoutMs }: Limits): number | undefined =>
  seconds && Math.min(Math.ceil(seconds * 1000), maxTimeoutMs);

export const runSkillScriptInput = z.object({
  skill: z.string().describe("The skill's name, or its folder's name."),
  script: z.string().describe('A file in the skill\'s scripts/ folder, such as "score_lead.py".'),
  args: z.string().optional().describe("A string of JSON. The script gets it as its one argument."),
  timeout: timeoutInput(defaultLimits),
  argv: z.array(z.string()).optional().describe("Ordinary command-line arguments, in place of args."),
  stdin: z.string().optional().describe("The script's standard input."),
  files: filesInput.optional().describe("Files for the working directory."),
});
export type RunSkillScriptInput = z.output<typeof runSkillScriptInput>;

export const runSkillScriptDefinition: ToolDefinition = toDefinition(
  "run_skill_script",
  "Runs a script of a skill and returns what it prints. The skill's instructions say which script to run " +
    "and what it takes. Each run starts afresh, with only the files that the call gives it.",
  runSkillScriptInput,
);

export function toRunRequest(
  { args, timeout, argv, ...rest }: RunSkillScriptInput,
  limits: Limits = defaultLimits,
): RunRequest {
  return {
    ...requestFromJson(rest),
    // Models fill in fields that they do not mean to use with empty values.
    args: args || undefined,
    argv: argv?.length ? argv : undefined,
    timeoutMs: toTimeoutMs(timeout, limits),
  };
}

const failureText = (cause: string): string => `{"error": ${JSON.stringify(`Script failed: ${cause}`)}}`;

/** The script's trimmed stdout, or the JSON text `{"error": "Script failed: ..."}`. */
export const resultText = (result: RunResult): string => textWithin(result, 4000);

/** `resultText`, with no more of each stream of a failure than its last `length` characters. */
export function textWithin(result: RunResult, length: number): string {
  if (result.ok) return result.stdout.trim();
  const { message } = result.error;
  // A script reports its own failure on either stream. The output of a run that was cut short explains nothing.
  const streams = result.exitCode !== null ? [result.stdout, result.stderr] : [];
  const unsaid = streams
    .map((text) => text.trim().slice(-length).toWellFormed())
    .filter((text) => !message.includes(text));
  return failureText([clip(message, "", 2 * length), ...unsaid].join("\n"));
}

/** Linters and scanners print their findings and exit 1. In the error's JSON a report is escaped, and may be cut. */
export const reportOf = ({ error }: RunResult, stdout: string): string =>
  error?.code === "script_failed" && stdout.trim().includes("\n") ? `The script printed:\n${stdout.trim()}` : "";

/** The `run_skill_script` tool. Its `call` always resolves. */
export function runSkillScriptTool(runner: Runner): Tool {
  const { name, description } = runSkillScriptDefinition;
  return {
    definition: toDefinition(name, description, runSkillScriptInput.extend({ timeout: timeoutInput(runner.limits) })),
    async call(input, signal, onProgress) {
      try {
        const request = toRunRequest(parseInput(runSkillScriptInput, input), runner.limits);
        refuseSecretPaths(request);
        const result = await runner.run({ ...request, signal, onOutput: asProgress(onProgress) });
        const shown = presentDisplays(result, { advice: "Give the script less work in one call." });
        const remark = [
          shown.text,
          ...remarksOn(result),
          reportOf(result, clip(result.stdout, "Have the script print less.")),
        ]
          .filter(Boolean)
          .join("\n");
        return { ...shown, text: resultText(result), isError: !result.ok, ...(remark && { remark }) };
      } catch (error) {
        return { text: failureText((error as Error).message), isError: true };
      }
    },
  };
}
