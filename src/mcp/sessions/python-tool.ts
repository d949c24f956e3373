import * as z from "zod";
import type { Replay, RunRequest, RunResult } from "../../contract/types.ts";
import { quotedPaths } from "../../files/host-folder.ts";
import { insidePath } from "../../files/paths.ts";
import { quoted } from "../../files/quote.ts";
import { clampTime, FIXED_TIME_MS } from "../../files/times.ts";
import { requestFromJson } from "../../run/serialize.ts";
import { contentOf, type Tree } from "../../states/files.ts";
import { describeCells, runPythonInput } from "../../tools/run-python.ts";
import { timeoutInput, toTimeoutMs } from "../../tools/run-skill-script.ts";
import { asProgress, parseInput, type Tool, toDefinition } from "../../tools/tool.ts";
import { restoreReplay } from "../journals.ts";
import { textOf } from "../reading.ts";
import { type Remarks, refused, sessionOutput, toToolResult } from "../run-result.ts";
import { annotationsOf, replayInput } from "../run-tool.ts";
import { filesOf, withSkill } from "./session.ts";
import { describeTime } from "./sessions.ts";
import { callInSession, type SessionToolOptions, type Step, sessionInput, sessionWorkspaceInput } from "./step.ts";

const NAME = "run_python";
const HOW_TO_CONTINUE =
  'This call had no "session", so it started afresh. To use the variables of an earlier call, pass the "session" that ' +
  "its result named.";

function describe({ runner, workspace, idleMs }: SessionToolOptions): string {
  const files = workspace
    ? "The current folder is the user's workspace, and written files are saved there. A session may rewrite the files " +
      "that it made. To replace one of the user's, set overwrite."
    : "Pass the content of input files in files. Written files come back in the result.";
  const session =
    "That is so within a session. Each result names one: pass it as session to go on, or the call starts afresh. " +
    `A session ends after ${describeTime(idleMs)} without a call.`;
  return describeCells(runner, `${session} ${files}`);
}

/** `run_python`, whose calls are the cells of a session. */
export function pythonTool(options: SessionToolOptions): Tool {
  const { runner, workspace, journals, maxBytes } = options;
  // Strict, so that a misspelt field is not dropped in silence.
  const plain = z.strictObject({
    ...runPythonInput.shape,
    session: sessionInput,
    timeout: timeoutInput(runner.limits),
    ...replayInput,
  });
  const whole = plain.extend(sessionWorkspaceInput);
  const { inputSchema } = toDefinition(NAME, "", workspace ? whole : plain);
  return {
    get definition() {
      return { name: NAME, description: describe(options), inputSchema };
    },
    title: "Run Python",
    outputSchema: toDefinition(NAME, "", sessionOutput).inputSchema,
    hints: { ...annotationsOf(options), idempotentHint: false },
    async call(given, signal, onProgress) {
      try {
        const { code, skill, timeout, session, inputs, overwrite, replay: record, ...rest } = parseInput(whole, given);
        const replay = record && restoreReplay(record, journals);
        const request: RunRequest = {
          ...requestFromJson(rest),
          ...replay,
          cell: code,
          skill: skill || undefined,
          timeoutMs: toTimeoutMs(timeout, runner.limits),
          onOutput: asProgress(onProgress),
        };
        const mentioned = workspace ? quotedPaths(code) : [];
        const timeOf = timesOf(replay, options.isDeterministic);
        const call = { session, inputs, overwrite, text: code, mentioned, files: request.files, timeOf, signal };
        return await callInSession(call, options, (step) => runCell(step, request, mentioned, options));
      } catch (error) {
        return toToolResult(refused(error), options, maxBytes);
      }
    },
  };
}

/** The times that the workspace's files have in place of their own. */
function timesOf(replay: Replay | undefined, isDeterministic: boolean): (path: string) => number | undefined {
  const times = replay?.fileTimes;
  if (!times) return () => (replay || isDeterministic ? FIXED_TIME_MS : undefined);
  return (path) => {
    const time = Object.hasOwn(times, path) ? Date.parse(times[path] as string) : Number.NaN;
    return Number.isNaN(time) ? undefined : clampTime(time);
  };
}

async function runCell(
  step: Step,
  request: RunRequest,
  mentioned: string[],
  { workspace, registry, isDeterministic }: SessionToolOptions,
): Promise<[RunResult, Remarks]> {
  const { view } = step;
  const before = step.next.state;
  // A module that an earlier cell imported may import more of its skill.
  const skill = request.skill ?? step.next.skills.findLast((name) => registry.locate(name));
  await view.refresh();
  const result = await step.runCell({ ...request, skill });
  const { state, skills } = step.next;
  const isKept = state !== before;
  if (isKept && request.skill) step.next = { ...step.next, skills: withSkill(skills, request.skill) };
  if (isKept && state && before) keepChangedTmp(result, filesOf(before).tmpFiles, filesOf(state).tmpFiles);
  // The result would decode them all at once.
  result.stdout = await textOf(result.stdoutBytes);
  result.stderr = await textOf(result.stderrBytes);
  const hasOwnTimes = request.fileTimes !== undefined || (request.now === undefined && !isDeterministic);
  if (workspace && result.replay && hasOwnTimes) {
    result.replay.fileTimes ??= {};
    await view.scanTo([...mentioned, ...step.inputs]);
    for (const path of [...mentioned, ...step.inputs, ...view.opened]) {
      const found = path && view.entryAt(path);
      if (found) result.replay.fileTimes[path] ??= new Date(found.mtimeMs).toISOString();
    }
  }

  const remarks = await step.save(result, isKept);
  const leftOut = (result.missing ?? []).filter((given) => {
    const path = insidePath(given.replace(/^\/work\//, ""));
    return path && !view.entryAt(path) && !view.entryAt(`${path}/`) && workspace?.find(path, view.source);
  });
  const notes = [
    leftOut.length > 0 &&
      `${quoted(leftOut)} is left out, as a secret or a link to a folder. To see it, name it in "inputs".`,
    result.unsaved &&
      `${quoted(result.unsaved)} has an open transaction, so it is not saved or returned until a later cell commits it.`,
    !isKept && before && result.replay && "The session is as it was before this call.",
    result.error?.exception?.type === "NameError" && !step.isContinued && HOW_TO_CONTINUE,
  ];
  return [
    result,
    { ...remarks, notes: [...(remarks.notes ?? []), ...notes.filter((note) => typeof note === "string")] },
  ];
}

/** A cell's result has all of `/tmp`, of which earlier results have told the rest. */
function keepChangedTmp(result: RunResult, before: Tree, after: Tree): void {
  const changed = [...after.keys()].filter((path) => !path.endsWith("/") && after.get(path) !== before.get(path));
  const files = changed.flatMap((path) => {
    const bytes = contentOf(after.get(path))?.bytes;
    return bytes ? [[path, bytes]] : [];
  });
  result.tmpFiles = Object.fromEntries(files);
}
