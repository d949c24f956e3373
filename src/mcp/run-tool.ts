import * as z from "zod";
import type { Runner, RunRequest } from "../contract/types.ts";
import type { Source } from "../files/source.ts";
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
import { refused, runOutput, toToolResult } from "./run-result.ts";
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

export const replayInput = {
  replay: replaySchema.optional().describe("The replay record of an earlier result, to repeat that run exactly."),
};

const workspaceInput = {
  inputs: z.array(z.string()).optional().describe("More files and folders of the workspace to copy in."),
  overwrite: z.boolean().optional().describe("Lets the run replace the files that were copied in. Default false."),
};

export function annotationsOf({ workspace, hasGrants, reachesOut }: RunToolOptions): ToolHints {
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

/** `run_skill_script`, with the workspace around it. */
export function runTool(options: RunToolOptions): Tool {
  const { name } = runSkillScriptDefinition;
  const { runner, workspace, maxBytes } = options;
  // Strict, so that a misspelt field is not dropped in silence.
  const plain = z.strictObject({
    ...runSkillScriptInput.shape,
    timeout: timeoutInput(runner.limits),
    ...replayInput,
  });
  const whole = plain.extend(workspaceInput);
  const { inputSchema } = toDefinition(name, "", workspace ? whole : plain);
  return {
    get definition() {
      return { name, description: descriptionOf(options), inputSchema };
    },
    title: "Run a skill's script",
    outputSchema: toDefinition(name, "", runOutput).inputSchema,
    hints: annotationsOf(options),
    async call(given, signal, onProgress) {
      let request: RunRequest;
      let staged: Prepared | undefined;
      try {
        const { inputs, overwrite, replay, ...input } = parseInput(whole, given);
        if (!workspace && inputs?.length) {
          throw new Error('"inputs" needs a server started with --workspace. Pass the content in "files".');
        }
        const module = /^-m +(\S+)$/.exec(input.script)?.[1];
        request = {
          ...toRunRequest(input, runner.limits),
          script: module ? undefined : inSkill(input.script),
          module,
          ...(replay && restoreReplay(replay, options.journals)),
          caller: options.caller,
        };
        staged = await workspace?.prepare(request, inputs ?? [], overwrite ?? false);
        refuseSecretPaths(staged?.request ?? request, options.skillAt);
      } catch (error) {
        return toToolResult(refused(error), options, maxBytes);
      }
      const result = await runner.run({ ...(staged?.request ?? request), signal, onOutput: asProgress(onProgress) });
      // The result would decode them all at once.
      result.stdout = await textOf(result.stdoutBytes);
      result.stderr = await textOf(result.stderrBytes);
      return toToolResult(result, options, maxBytes, signal?.aborted ? undefined : await staged?.finish(result));
    },
  };
}
