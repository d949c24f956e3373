import * as z from "zod";
import { defaultLimits, type Limits } from "../contract/limits.ts";
import type { Runner, RunRequest } from "../contract/types.ts";
import { WORK } from "../files/paths.ts";
import { Workspace } from "../files/workspace.ts";
import { decodeContent, requestFromJson } from "../run/serialize.ts";
import { Cells } from "./cells.ts";
import { describeGrants } from "./grants.ts";
import { describePackages } from "./packages.ts";
import { runSkillScriptInput, timeoutInput, toTimeoutMs } from "./run-skill-script.ts";
import { skillFor } from "./shell/requests.ts";
import { asProgress, callTool, defineTool, type Tool, wholeText } from "./tool.ts";
import type { FileView } from "./view.ts";

export const runPythonInput = z.object({
  code: z.string().describe("Python, as in a notebook's cell."),
  skill: z.string().optional().describe("A skill whose files the code reads, at /skills/<name>, or imports."),
  timeout: timeoutInput(defaultLimits),
  stdin: runSkillScriptInput.shape.stdin,
  files: runSkillScriptInput.shape.files,
});

/** `files` says what becomes of them. */
export const describeCells = (runner: Runner, files: string): string =>
  "Runs Python in a sandbox, as a cell of a notebook. It returns what the code prints, the value of its last " +
  "expression, and the figures and pictures that it shows. Variables and imports last from call to call. " +
  `${files} ${describePackages(runner)}${describeGrants(runner)}`;

function toCodeRequest({ timeout, skill, ...rest }: z.output<typeof runPythonInput>, limits: Limits): RunRequest {
  return { ...requestFromJson(rest), skill: skill || undefined, timeoutMs: toTimeoutMs(timeout, limits) };
}

export interface RunPythonOptions {
  /** Where its files last, such as a session's. Default: a new one. */
  workspace?: Workspace;
}

export interface RunPythonTool extends Tool {
  readonly workspace: Workspace;
  /** Frees the variables, once the calls so far have ended. The files stay. */
  close(): Promise<void>;
}

const cellInput = (limits: Limits) => ({
  code: runPythonInput.shape.code,
  timeout: timeoutInput(limits),
  restart: z.boolean().optional().describe("Forget all variables and imports first. Files stay."),
});

const NAMES = { name: "run_python", title: "Run Python" };

/** The `run_python` tool. Its `call` always resolves, and calls run one at a time, in order. */
export function runPythonTool(
  runner: Runner,
  { workspace = new Workspace(runner.limits) }: RunPythonOptions = {},
): RunPythonTool {
  const cells = new Cells(runner, workspace);
  let lastSkill: string | undefined;
  const tool = defineTool({
    ...NAMES,
    description: () => describeCells(runner, "So do files in the working directory and in /tmp."),
    input: z.strictObject({ ...runPythonInput.shape, ...cellInput(runner.limits) }),
    async run({ files = {}, restart, ...input }, signal, onProgress) {
      workspace.update(Object.fromEntries(Object.entries(files).map(([path, file]) => [path, decodeContent(file)])));
      // What was imported from a skill may open its files in any later call.
      const { code, skill = restart ? undefined : lastSkill, ...rest } = toCodeRequest(input, runner.limits);
      const before = cells.state;
      const result = await cells.run({ ...rest, cell: code, skill, signal, onOutput: asProgress(onProgress) }, restart);
      if (cells.state !== before) lastSkill = skill;
      return result;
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
    async close() {
      await previous;
      cells.close();
    },
  };
}

/** A session's `run_python`. It takes no skill and no files, since the session's rules bound how those enter. */
export function sessionPythonTool(runner: Runner, view: FileView, cells: Cells): Tool {
  const files =
    "It starts in /work, and has the same files as the other tools. It can import from the skill that was activated " +
    "last, or from the one whose folder the code names.";
  return defineTool({
    ...NAMES,
    description: () => describeCells(runner, files),
    input: z.strictObject(cellInput(runner.limits)),
    async run({ code, timeout, restart }, signal, onProgress) {
      const [skill, timeoutMs] = [skillFor([code], { view, cwd: WORK })?.skill, toTimeoutMs(timeout, runner.limits)];
      const result = await cells.run(
        { cell: code, skill, timeoutMs, signal, onOutput: asProgress(onProgress) },
        restart,
      );
      return { ...result, text: wholeText(result) || "[No output.]", remark: undefined };
    },
  });
}
