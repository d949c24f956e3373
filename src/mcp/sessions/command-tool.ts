import type { LRUCache } from "lru-cache";
import * as z from "zod";
import type { Gate } from "../../backends/gate.ts";
import { emptyOutcome } from "../../contract/backend.ts";
import { Refusal } from "../../contract/refusal.ts";
import type { Runner, RunRequest, RunResult, State } from "../../contract/types.ts";
import { concat } from "../../files/bytes.ts";
import { quotedPaths } from "../../files/host-folder.ts";
import { insidePath, resolvePath, WORK } from "../../files/paths.ts";
import { quoted } from "../../files/quote.ts";
import { Workspace } from "../../files/workspace.ts";
import { encodeDisplays } from "../../run/displays.ts";
import { resultOf } from "../../run/result.ts";
import { requestFromJson } from "../../run/serialize.ts";
import { type Line as BashLine, describeBash, runLine } from "../../tools/bash-tool.ts";
import { runSkillScriptInput, toTimeoutMs } from "../../tools/run-skill-script.ts";
import { guardingSecrets } from "../../tools/secrets.ts";
import { ShellState } from "../../tools/shell/state.ts";
import { parseInput, type Tool, toDefinition } from "../../tools/tool.ts";
import { FileView } from "../../tools/view.ts";
import { textOf } from "../reading.ts";
import { type Remarks, refused, sessionOutput, toToolResult } from "../run-result.ts";
import { annotationsOf } from "../run-tool.ts";
import { Mirror } from "./mirror.ts";
import { bytesOf } from "./saving.ts";
import { contentsOf, type Session, withSkill } from "./session.ts";
import { asOutcome, enterChanges, filesForShell, noteOnKept } from "./shell-files.ts";
import { callInSession, type SessionToolOptions, type Step, sessionInput, sessionWorkspaceInput } from "./step.ts";

const NAME = "run_command";
const MAX_SKILLS = 20;

export interface CommandToolOptions extends SessionToolOptions {
  /** When each skill was last activated by this caller, the latest last. */
  activations: ReadonlyMap<string, number>;
  /** The mirrors that are not in use, by the sessions of their caller. */
  mirrors: LRUCache<object, Mirror>;
  lines: Gate;
}

interface Line extends BashLine {
  skill: string | undefined;
  files: RunRequest["files"];
  mentioned: string[];
}

const describe = ({ runner, workspace }: CommandToolOptions): string =>
  "Runs a command line. Pass a result's session, here or to run_python, to go on with its files. " +
  (workspace ? "/work is the user's workspace. " : "") +
  "To see a picture, give run_python: from IPython.display import Image; Image('page.png'). " +
  describeBash(runner);

/** `run_command`: a session's `Bash`. */
export function commandTool(options: CommandToolOptions): Tool {
  const { runner, workspace, maxBytes } = options;
  const plain = z.strictObject({
    command: z.string().describe("The command line."),
    session: sessionInput,
    skill: z.string().optional().describe("The skill whose relative paths the command uses. Default: the last loaded."),
    timeout: z
      .number()
      .gt(0)
      .optional()
      .describe(`Seconds for the whole line, at most ${runner.limits.maxTimeoutMs / 1000}.`),
    files: runSkillScriptInput.shape.files,
  });
  const whole = plain.extend(sessionWorkspaceInput);
  const { inputSchema } = toDefinition(NAME, "", workspace ? whole : plain);
  return {
    get definition() {
      return { name: NAME, description: describe(options), inputSchema };
    },
    title: "Run a command line",
    outputSchema: toDefinition(NAME, "", sessionOutput).inputSchema,
    hints: { ...annotationsOf(options), idempotentHint: false },
    async call(given, signal, onProgress) {
      try {
        const { command, skill, timeout, files: listed, ...input } = parseInput(whole, given);
        const { files } = requestFromJson({ files: listed });
        const [timeoutMs, mentioned] = [toTimeoutMs(timeout, runner.limits), pathsIn(command)];
        const line = { command, skill: skill || undefined, files, mentioned, timeoutMs, signal, onProgress };
        return await callInSession({ ...input, text: command, mentioned, files, signal }, options, (step) =>
          carryOutInTurn(step, line, options),
        );
      } catch (error) {
        return toToolResult(refused(error), options, maxBytes);
      }
    },
  };
}

/** The paths of the workspace that a line's words may name. */
function pathsIn(command: string): string[] {
  const words = command.split(/[\s"'=<>|&;()]+/).flatMap((word) => {
    const path = resolvePath(word, WORK);
    return (path.startsWith(`${WORK}/`) && insidePath(path.slice(WORK.length + 1))) || [];
  });
  return [...new Set([...words, ...quotedPaths(command)])];
}

/** The session's skills, with those that the caller has activated since, and those that the line names. */
function withSkillsOf({ command, skill }: Line, session: Session, options: CommandToolOptions): Session {
  const { registry, activations, idleMs } = options;
  // A pinned skill may have changed since it was activated.
  let skills = session.skills.filter((name) => registry.locate(name));
  let { activatedMs } = session;
  for (const [name, timeMs] of activations) {
    if (timeMs <= Math.max(session.activatedMs, Date.now() - idleMs) || !registry.locate(name)) continue;
    [skills, activatedMs] = [withSkill(skills, name), timeMs];
  }
  const isAllowed = (name: string): boolean =>
    skills.includes(name) || activations.has(name) || !registry.get(name).disableModelInvocation;
  for (const [, name = ""] of command.matchAll(/\/skills\/([\w.-]+)/g)) {
    if (!skills.includes(name) && registry.locate(name) && isAllowed(name)) skills = [name, ...skills];
  }
  if (skill) {
    const { name } = registry.get(skill);
    if (!isAllowed(name)) throw new Refusal("not_allowed", `Only the user may load the skill "${name}".`);
    skills = withSkill(skills, name);
  }
  return { ...session, skills: skills.slice(-MAX_SKILLS), activatedMs };
}

async function carryOutInTurn(step: Step, line: Line, options: CommandToolOptions): Promise<[RunResult, Remarks]> {
  const { lines, caller } = options;
  const done = await lines.pass(() => carryOut(step, line, options), { caller, signal: line.signal });
  if (Array.isArray(done)) return done;
  if (done.ending.kind === "aborted") throw new Refusal("aborted", "The call was cancelled.");
  throw new Refusal("busy", "Too many commands are waiting, so nothing was run. Try again later.");
}

async function carryOut(step: Step, line: Line, options: CommandToolOptions): Promise<[RunResult, Remarks]> {
  const { runner, registry, sessions, mirrors, caller } = options;
  const { skills, activatedMs } = withSkillsOf(line, step.next, options);
  const files = await filesForShell(step, line.mentioned, line.files, runner.limits);
  const mirror = mirrors.get(sessions) ?? new Mirror(new Workspace(runner.limits));
  mirrors.delete(sessions);
  await mirror.show(files, (entry) => {
    try {
      return bytesOf(entry, step.view);
    } catch (error) {
      throw new Error(`Nothing was run. A file of the workspace cannot be read: ${(error as Error).message}.`);
    }
  });

  const view = new FileView(runner.limits, mirror.workspace);
  for (const name of skills) view.mountSkill(name, registry.get(name));
  const state = step.next.shell ? ShellState.from(step.next.shell) : new ShellState();
  let backend: RunResult["backend"] = "sandbox";
  let runId: string | undefined;
  const run: Runner["run"] = async (request) => {
    const result = await runner.run({ ...request, caller, session: step.turn.name });
    if (result.backend !== "sandbox") backend = result.backend;
    runId = result.runId;
    return result;
  };
  const guarded = guardingSecrets(Object.create(runner, { run: { value: run } }), view);
  const { steps, status, failure } = await runLine(line, view, guarded, { state });
  const [work, tmp] = [mirror.difference("files"), mirror.difference("tmpFiles")];
  mirrors.set(sessions, mirror);

  const notes = [...files.notes, ...noteOnKept(work)];
  // A cell has such a database open, and would not see it change.
  const { withheld } = contentsOf(step.next.state as State);
  const locked = withheld.filter(
    (path) => work.removed.includes(path) || work.changed.some(([other]) => other === path),
  );
  if (locked.length > 0) {
    work.changed = work.changed.filter(([path]) => !locked.includes(path));
    work.removed = work.removed.filter((path) => !locked.includes(path));
    notes.push(
      `run_python has an open transaction on ${quoted(locked)}, so the command's changes to it were not kept.`,
    );
  }
  const lost = await enterChanges(step, work, tmp).then(
    () => undefined,
    (error: Error) => `The command ran, but the session does not have its changes to files. ${error.message}`,
  );
  const ledger = lost === undefined ? step.view.ledger : step.next.ledger;
  step.next = { ...step.next, ledger, shell: state.toJSON(), skills, activatedMs };

  const outcome = { ...emptyOutcome({ kind: "closed" }), ...asOutcome(work) };
  Object.assign(outcome, { stdout: concat(steps.output), displays: encodeDisplays(steps) });
  const error = failure ? { code: "script_failed" as const, message: failure } : undefined;
  const result = resultOf(outcome, backend, status ?? null, error);
  result.stdout = await textOf(result.stdoutBytes);
  if (runId) result.runId = runId;
  const remarks = await step.save(result, lost === undefined);
  return [result, { ...remarks, notes: [...notes, ...(remarks.notes ?? [])], failure: lost, isTerminal: true }];
}
