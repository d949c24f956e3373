import * as z from "zod";
import type { Runner, RunRequest } from "../contract/types.ts";
import { Refusal } from "../run/refusal.ts";
import { notStarted } from "../run/result.ts";
import { runSkillScriptDefinition, runSkillScriptInput, toRunRequest } from "../tools/run-skill-script.ts";
import { parseInput, READ_ONLY, type Tool, type ToolHints, toDefinition } from "../tools/tool.ts";
import type { OutputStore } from "./outputs.ts";
import { replaySchema, runOutput, toToolResult } from "./run-result.ts";
import { inSkill } from "./skill-tools.ts";
import type { Prepare, Prepared } from "./workspace.ts";

export interface RunToolOptions {
  runner: Runner;
  outputs: OutputStore;
  workspace?: Prepare;
  /** Whether any script may run as a host process. */
  hasGrants: boolean;
  /** The size of a result. */
  maxBytes: number;
}

/** Strict, so that a misspelt field is not dropped in silence. */
const plainInput = z.strictObject({
  ...runSkillScriptInput.shape,
  replay: replaySchema.optional().describe("The replay record of an earlier result, to repeat that run exactly."),
});

const workspaceInput = plainInput.extend({
  inputs: z.array(z.string()).optional().describe("Workspace files and folders to copy in, beyond those in argv."),
  overwrite: z.boolean().optional().describe("Lets the script replace the files that were copied in. Default false."),
});

function annotationsOf({ workspace, hasGrants }: RunToolOptions): ToolHints {
  if (!workspace && !hasGrants) return READ_ONLY;
  return { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: hasGrants };
}

function descriptionOf({ workspace, hasGrants }: RunToolOptions): string {
  return [
    runSkillScriptDefinition.description,
    workspace
      ? "Files of the user's workspace that argv or inputs name are copied in, and written files are saved there. " +
        "To update a file that exists, name it and set overwrite."
      : "Pass the content of input files in files. Written files come back in the result.",
    hasGrants
      ? "Some skills run as ordinary processes, with the user's rights and the network. The others run in a sandbox."
      : "The script runs in a sandbox, without the network or other programs.",
  ].join(" ");
}

function requestOf({ replay, ...input }: z.output<typeof plainInput>): RunRequest {
  const module = /^-m +(\S+)$/.exec(input.script)?.[1];
  return { ...toRunRequest(input), script: module ? undefined : inSkill(input.script), module, ...replay };
}

export function runTool(options: RunToolOptions): Tool {
  const { runner, outputs, workspace, maxBytes } = options;
  const { name } = runSkillScriptDefinition;
  return {
    definition: toDefinition(name, descriptionOf(options), workspace ? workspaceInput : plainInput),
    title: "Run a skill's script",
    outputSchema: toDefinition(name, "", runOutput).inputSchema,
    hints: annotationsOf(options),
    async call(given, signal) {
      let request: RunRequest;
      let staged: Prepared | undefined;
      try {
        const { inputs, overwrite, ...input } = parseInput(workspaceInput, given);
        if (!workspace && inputs?.length) {
          throw new Error('"inputs" needs a server started with --workspace. Pass the content in "files".');
        }
        request = requestOf(input);
        staged = await workspace?.(request, inputs ?? [], overwrite ?? false);
      } catch (error) {
        const code = error instanceof Refusal ? error.code : "invalid_request";
        return toToolResult(notStarted({ code, message: (error as Error).message }), outputs, maxBytes);
      }
      const result = await runner.run({ ...(staged?.request ?? request), signal });
      return toToolResult(result, outputs, maxBytes, signal?.aborted ? undefined : await staged?.finish(result));
    },
  };
}
