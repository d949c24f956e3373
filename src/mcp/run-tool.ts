import * as z from "zod";
import { Refusal } from "../contract/refusal.ts";
import type { Runner, RunRequest } from "../contract/types.ts";
import type { Source } from "../files/source.ts";
import { notStarted } from "../run/result.ts";
import { describeRunPython, runPythonInput, toCodeRequest } from "../tools/run-python.ts";
import {
  runSkillScriptDefinition,
  runSkillScriptInput,
  timeoutInput,
  toRunRequest,
} from "../tools/run-skill-script.ts";
import { refuseSecretPaths } from "../tools/secrets.ts";
import { asProgress, parseInput, READ_ONLY, type Tool, type ToolHints, toDefinition } from "../tools/tool.ts";
import { type JournalStore, replaySchema, restoreReplay } from "./journals.ts";
import type { OutputStore } from "./outputs.ts";
import { textOf } from "./reading.ts";
import { runOutput, toToolResult } from "./run-result.ts";
import { inSkill } from "./skill-tools.ts";
import type { Prepared, ServedWorkspace } from "./workspace.ts";

export interface RunToolOptions {
  runner: Runner;
  /** The name under which runs wait their turn, and are logged. */
  caller?: string | undefined;
  outputs: OutputStore;
  journals: JournalStore;
  workspace?: ServedWorkspace;
  /** The skill at `/skills/<name>`, private files included. */
  skillAt(folder: string): Source | undefined;
  /** Whether any script may run as a host process. */
  hasGrants: boolean;
  /** Whether the policy lets this tool's runs act outside: on a host, through a function or as a process. */
  reachesOut: boolean;
  /** The size of a result. */
  maxBytes: number;
}

const replayInput = {
  replay: replaySchema.optional().describe("The replay record of an earlier result, to repeat that run exactly."),
};

const workspaceInput = {
  inputs: z.array(z.string()).optional().describe("More files and folders of the workspace to copy in."),
  overwrite: z.boolean().optional().describe("Lets the run replace the files that were copied in. Default false."),
};

function annotationsOf({ workspace, hasGrants, reachesOut }: RunToolOptions): ToolHints {
  const openWorldHint = hasGrants || reachesOut;
  if (!workspace && !openWorldHint) return READ_ONLY;
  return { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint };
}

function descriptionOf({ workspace, hasGrants, reachesOut }: RunToolOptions): string {
  return [
    runSkillScriptDefinition.description,
    workspace
      ? "Files of the user's workspace that argv or inputs name are copied in, and written files are saved there. " +
        "To update a file that exists, name it and set overwrite."
      : "Pass the content of input files in files. Written files come back in the result.",
    hasGrants
      ? "Some skills run as ordinary processes, with the user's rights and the network. The others run in a sandbox."
      : reachesOut
        ? "The script runs in a sandbox. Some skills may reach the hosts that the server's policy grants them."
        : "The script runs in a sandbox, without the network or other programs.",
  ].join(" ");
}

interface Spec<Shape extends z.ZodRawShape> {
  name: string;
  title: string;
  description(): string;
  shape: Shape;
  toRequest(input: z.output<z.ZodObject<Shape>>): RunRequest;
}

/** A tool that makes one run, with the workspace around it. */
function toolOf<Shape extends z.ZodRawShape>(spec: Spec<Shape>, options: RunToolOptions): Tool {
  const { runner, workspace, maxBytes } = options;
  // Strict, so that a misspelt field is not dropped in silence.
  const plain = z.strictObject({
    ...(spec.shape as z.ZodRawShape),
    timeout: timeoutInput(runner.limits),
    ...replayInput,
  });
  const whole = plain.extend(workspaceInput);
  const { inputSchema } = toDefinition(spec.name, "", workspace ? whole : plain);
  return {
    get definition() {
      return { name: spec.name, description: spec.description(), inputSchema };
    },
    title: spec.title,
    outputSchema: toDefinition(spec.name, "", runOutput).inputSchema,
    hints: annotationsOf(options),
    async call(given, signal, onProgress) {
      let request: RunRequest;
      let staged: Prepared | undefined;
      try {
        const { inputs, overwrite, replay, ...input } = parseInput(whole, given);
        if (!workspace && inputs?.length) {
          throw new Error('"inputs" needs a server started with --workspace. Pass the content in "files".');
        }
        request = {
          ...spec.toRequest(input as z.output<z.ZodObject<Shape>>),
          ...(replay && restoreReplay(replay, options.journals)),
          caller: options.caller,
        };
        staged = await workspace?.prepare(request, inputs ?? [], overwrite ?? false);
        refuseSecretPaths(staged?.request ?? request, options.skillAt);
      } catch (error) {
        const code = error instanceof Refusal ? error.code : "invalid_request";
        return toToolResult(notStarted({ code, message: (error as Error).message }), options, maxBytes);
      }
      const result = await runner.run({ ...(staged?.request ?? request), signal, onOutput: asProgress(onProgress) });
      // The result would decode them all at once.
      result.stdout = await textOf(result.stdoutBytes);
      result.stderr = await textOf(result.stderrBytes);
      return toToolResult(result, options, maxBytes, signal?.aborted ? undefined : await staged?.finish(result));
    },
  };
}

export const runTool = (options: RunToolOptions): Tool =>
  toolOf(
    {
      name: runSkillScriptDefinition.name,
      title: "Run a skill's script",
      description: () => descriptionOf(options),
      shape: runSkillScriptInput.shape,
      toRequest(input) {
        const module = /^-m +(\S+)$/.exec(input.script)?.[1];
        return {
          ...toRunRequest(input, options.runner.limits),
          script: module ? undefined : inSkill(input.script),
          module,
        };
      },
    },
    options,
  );

export function codeTool(options: RunToolOptions): Tool {
  const { runner, workspace } = options;
  const files = workspace
    ? "Files last: written ones are saved in the user's workspace, and a file there is copied in if the code has its " +
      "relative path in quotes. Name folders, and files whose path is computed, in inputs. To update a file that " +
      "exists, set overwrite."
    : "Nor do files last on this server: pass their content in files, and written ones come back in the result.";
  return toolOf(
    {
      name: "run_python",
      title: "Run Python",
      description: () => describeRunPython(runner, files),
      shape: runPythonInput.shape,
      toRequest: (input) => toCodeRequest(input, runner.limits),
    },
    options,
  );
}
