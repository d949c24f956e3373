/** Opens what `session.save()` gave. The bytes bring no grant: the rules, limits and skills are the loading host's. */

import type { LoadOptions, State } from "../contract/types.ts";
import { readState } from "../run/notebook.ts";
import { stepsOf } from "../states/history.ts";
import { nodeHome } from "../states/node-home.ts";
import { StateHandle } from "../states/state.ts";
import { restoreFiles, type SavedSession, unpackSession } from "./saved-session.ts";
import { openSession, type Session, type SessionOptions } from "./session.ts";
import { ShellState } from "./shell/state.ts";

export interface LoadSessionOptions extends Omit<SessionOptions, "files">, Pick<LoadOptions, "signal" | "timeoutMs"> {
  /** `false` leaves out the variables of `run_python`. */
  variables?: boolean;
}

export interface LoadedSession {
  session: Session;
  /** The skills that a model could not activate now, and why. `session.activate` is for those that only a user may. */
  skipped: { skill: string; reason: string }[];
}

const WITHOUT = "To load the session without its variables, give { variables: false }.";

/** Rejects with the cause if the bytes are damaged, or if the variables cannot be brought back. */
export async function loadSession(
  bytes: Uint8Array,
  { signal, timeoutMs, variables = true, ...options }: LoadSessionOptions,
): Promise<LoadedSession> {
  if (!(bytes instanceof Uint8Array)) throw new TypeError("loadSession takes the Uint8Array that save() gave.");
  const { runner } = options;
  const fail = (cause: Error, remedy?: string): never => {
    signal?.throwIfAborted();
    const reason = `${cause.message.replace(/\.$/, "")}.`;
    throw new Error(["The session cannot be loaded:", reason, remedy].filter(Boolean).join(" "), { cause });
  };
  const saved = await unpackSession(bytes, runner.limits).catch(fail);
  const { session, cells } = openSession(options, ShellState.from(saved.shell));
  // A rebuild may write a file in another way, or fail. So the files come from the state as it is stored.
  const stored = saved.state && (await readState(saved.state, nodeHome(runner.limits), { signal }).catch(fail));
  let skillsOfCells: unknown[];
  try {
    restoreFiles(session.workspace, saved, stored);
    skillsOfCells = stored ? skillsIn(stored) : [];
  } catch (cause) {
    return fail(cause as Error);
  } finally {
    stored?.close();
  }
  const skipped = await activateAgain(session, saved);
  if (!saved.state || !variables) return { session, skipped };

  const state: State = await runner
    .loadState(saved.state, { signal, timeoutMs })
    .catch((cause) => fail(cause, WITHOUT));
  // A rebuild runs the stored cells, and each can read the skill that it names.
  const isInReach = (name: unknown): boolean =>
    saved.skills.includes(name as string) && !skipped.some(({ skill }) => skill === name);
  if (state.rebuilt && !skillsOfCells.every(isInReach)) {
    state.close();
    fail(new Error("its cells would have to run again with a skill that a model may not activate"), WITHOUT);
  }
  cells.state = state;
  return { session, skipped };
}

function skillsIn(state: StateHandle): unknown[] {
  const records = stepsOf(StateHandle.contentsOf(state).history).map(({ record }) => record.bytes);
  const skills = records.map((json) => JSON.parse(new TextDecoder().decode(json))?.request?.skill);
  return skills.filter((skill) => skill !== undefined && skill !== "");
}

/** As a model would, since the bytes cannot prove that a user asked. */
async function activateAgain(session: Session, { skills, active }: SavedSession): Promise<LoadedSession["skipped"]> {
  const skipped: LoadedSession["skipped"] = [];
  for (const skill of new Set(skills)) {
    session.deactivate();
    const { activation, text } = await session.call("Skill", { skill });
    if (!activation) skipped.push({ skill, reason: text });
  }
  if (session.context?.skill !== active) session.deactivate();
  return skipped;
}
