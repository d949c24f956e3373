/**
 * A script sees only its own skill, and cannot write there. One that saves in the current folder must start
 * elsewhere. One that saves beside itself, or uses a neighbouring skill, works from a copy, where it is ordinary code.
 */

import { shellWord } from "../../backends/process/command.ts";
import type { Runner, RunRequest, RunResult } from "../../contract/types.ts";
import { resolvePath, TMP, WORK } from "../../files/paths.ts";
import type { FileView } from "../view.ts";

const LAST_CHARACTERS = 4000;
const MAX_NEIGHBOURS = 3;
/** A confined process reports no refusal for it, so only its own words tell. */
const READ_ONLY = /Read-only file system|\bEROFS\b/;
const SKILL_PATH = /(?<![\w.~/-])\/skills\/[\w./-]+/g;

/** The folders of other skills that a script's complaint names. */
function neighboursIn(said: string, baseDir: string): string[] {
  const folders = Array.from(said.matchAll(SKILL_PATH), ([path]) => /^\/skills\/[^/]+(?=\/)/.exec(resolvePath(path)));
  const others = folders.flatMap((match) => (match && match[0] !== baseDir ? match[0] : []));
  return [...new Set(others)].slice(0, MAX_NEIGHBOURS);
}

/** For a skill's script that failed in one of those ways. A copy is offered only if the session may run it. */
export function layoutRemedy(
  { skill, script, cwd = WORK }: RunRequest,
  result: RunResult,
  view: FileView,
  { allows }: Pick<Runner, "allows">,
): string | undefined {
  const { baseDir } = view.mounts.find((mount) => mount.skill === skill && !mount.isPlugin) ?? {};
  if (result.exitCode === 0 || !baseDir || !script || script.startsWith("/")) return undefined;
  // Reading a long output decodes it, which a step that succeeded should not pay for.
  const { refused, backend, stdout, stderr } = result;
  const said = `${stdout.slice(-LAST_CHARACTERS)}\n${stderr.slice(-LAST_CHARACTERS)}`;
  const writes = refused.some(({ kind }) => kind === "skill_write") || (backend === "confined" && READ_ONLY.test(said));
  if (writes && view.inSkill(cwd))
    return `The current folder is in a skill, which is read-only. Run ${shellWord(`${baseDir}/${script}`)} from ${WORK}.`;

  const mayRunCopy = allows?.bash || (backend === "sandbox" && (!allows || allows.code));
  const neighbours = neighboursIn(said, baseDir);
  if (!mayRunCopy || (!writes && neighbours.length === 0)) return undefined;

  const copy = `${TMP}${baseDir.slice("/skills".length)}/${script}`;
  const line = [baseDir, ...neighbours].map((folder) => `cp -r ${shellWord(folder)} ${TMP}/`).join("; ");
  const cause = writes
    ? "A skill's folder is read-only. If the script cannot write elsewhere,"
    : "A script sees no skill but its own. If it needs another, load that too. Then";
  return `${cause} make a copy with \`${line}\`, and run ${shellWord(copy)}, which has none of the skill's grants.`;
}
