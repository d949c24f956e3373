import * as z from "zod";
import { defaultLimits, type Limits } from "../contract/limits.ts";
import type { Runner, RunRequest } from "../contract/types.ts";
import { quoted } from "../files/quote.ts";
import { Workspace } from "../files/workspace.ts";
import { remarksOn } from "../run/remarks.ts";
import { decodeContent, requestFromJson } from "../run/serialize.ts";
import { presentDisplays } from "./displays.ts";
import { describeGrants } from "./grants.ts";
import { describePackages } from "./packages.ts";
import { resultText, runSkillScriptInput, timeoutInput, toTimeoutMs } from "./run-skill-script.ts";
import { asProgress, callTool, clipBytes, defineTool, type Tool } from "./tool.ts";

export const runPythonInput = z.object({
  code: z.string().describe("A whole Python program. Print what you want to see."),
  skill: z.string().optional().describe("A skill whose files the code reads, at /skills/<name>, or imports."),
  timeout: timeoutInput(defaultLimits),
  stdin: runSkillScriptInput.shape.stdin,
  files: runSkillScriptInput.shape.files,
});

/** `files` says what becomes of them. */
export const describeRunPython = (runner: Runner, files: string): string =>
  "Runs Python code in a sandbox, and returns what it prints, and the pictures that it shows, as with plt.show(). " +
  "Each call starts a new interpreter, so variables and " +
  `imports do not last. ${files} ${describePackages(runner)}${describeGrants(runner)}`;

export function toCodeRequest(
  { timeout, skill, ...rest }: z.output<typeof runPythonInput>,
  limits: Limits,
): RunRequest {
  return { ...requestFromJson(rest), skill: skill || undefined, timeoutMs: toTimeoutMs(timeout, limits) };
}

export interface RunPythonOptions {
  /** Where its files last, such as a session's. Default: a new one. */
  workspace?: Workspace;
}

const ADVICE = "Print less, or write to a file.";

/** The `run_python` tool. Its `call` always resolves, and calls run one at a time, in order. */
export function runPythonTool(
  runner: Runner,
  { workspace = new Workspace(runner.limits) }: RunPythonOptions = {},
): Tool & { readonly workspace: Workspace } {
  const tool = defineTool({
    name: "run_python",
    title: "Run Python",
    description: () => describeRunPython(runner, "Files in the working directory and in /tmp last from call to call."),
    input: z.strictObject({ ...runPythonInput.shape, timeout: timeoutInput(runner.limits) }),
    async run({ files = {}, ...input }, signal, onProgress) {
      workspace.update(Object.fromEntries(Object.entries(files).map(([path, file]) => [path, decodeContent(file)])));
      const request = { ...toCodeRequest(input, runner.limits), signal, onOutput: asProgress(onProgress) };
      const { result, notes, failure } = await workspace.step((files) => runner.run({ ...request, ...files }));
      const printed = result.ok
        ? [result.stdoutBytes, result.stderrBytes].map((bytes) => clipBytes(bytes, ADVICE).trim())
        : [resultText(result)];
      const written = result.exitCode !== null && !failure ? Object.keys(result.files) : [];
      const shown = presentDisplays(result);
      return {
        ...shown,
        text: [...printed, shown.text, ...remarksOn(result), ...notes, failure].filter(Boolean).join("\n"),
        isError: !result.ok || failure !== undefined,
        ...(written.length > 0 && { remark: `Wrote ${quoted(written)}.` }),
      };
    },
  });
  let previous: Promise<unknown> = Promise.resolve();
  return {
    workspace,
    title: tool.title,
    get definition() {
      return tool.definition;
    },
    call(input, signal, onProgress) {
      const result = previous.then(() => callTool(tool, input, signal, onProgress));
      previous = result;
      return result;
    },
  };
}
