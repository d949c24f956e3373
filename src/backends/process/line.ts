/** A line of real bash, in confinement. Each line has a bash of its own, which says at its end what is to last. */

import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { emptyOutcome, type FileAttributes, type Outcome, type WrittenFiles } from "../../contract/backend.ts";
import { dataOf, type InputFiles } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { ShellMemory } from "../../contract/types.ts";
import { foldersOf, TMP, WORK } from "../../files/paths.ts";
import { FIXED_TIME_MS } from "../../files/times.ts";
import { runChild } from "./child.ts";
import { cleanEnvironment, shellWord } from "./command.ts";
import { type Described, type Entries, type Entry, isSame } from "./confined/mirror.ts";
import { givenAttributes, passedLimit, type Room } from "./files.ts";
import { INSTALLERS, OFFLINE } from "./installers.ts";
import { type Place, type ProcessJob, usedBy } from "./place.ts";

const NO_BYTES = new Uint8Array();
const MAX_STATE_BYTES = 4 * 1024 * 1024;
/** Bash sets these itself, and refuses most from anyone else. */
const OWN_VARIABLES = /^(?:_|PWD|SHLVL|SHELLOPTS|BASHOPTS|BASH_VERSINFO|E?UID|PPID|__skillcell_\w+)$/;

const isSettable = (name: string): boolean => /^[a-z_]\w*$/i.test(name) && !OWN_VARIABLES.test(name);

/** What bash runs before the line. The line may change any option, and define functions with the names of commands. */
function prologue(control: string, cwd: string, env: Readonly<Record<string, string>>): string {
  const exports = Object.entries(env).flatMap(([name, value]) =>
    isSettable(name) ? `export ${name}=${shellWord(value)}` : [],
  );
  const gone = `The current folder, ${cwd}, is gone, so nothing was run. It is now ${WORK}.`;
  return `exec 2>&1
${INSTALLERS}
__skillcell_save() {
  builtin local __skillcell_status=$? __skillcell_name
  builtin set +aeuvxC
  builtin compgen -e >${control}/names
  {
    builtin pwd
    while IFS= builtin read -r __skillcell_name; do
      [[ -v $__skillcell_name ]] && builtin printf '\\0%s=%s' "$__skillcell_name" "\${!__skillcell_name}"
    done <${control}/names
  } >${control}/state
  builtin return $__skillcell_status
}
trap '{ __skillcell_save; } 2>/dev/null' EXIT
cd ${shellWord(cwd)} 2>/dev/null || __skillcell_gone=1
unset OLDPWD
${exports.join("\n")}
[[ ! -v __skillcell_gone ]] || { echo ${shellWord(gone)}; exit 1; }
`;
}

/** Variables that are as the place set them are left out, so that the next line gets those of its own place. */
function readState(file: number, base: Readonly<Record<string, string>>, buffer: Buffer): ShellMemory | undefined {
  const length = readSync(file, buffer, 0, buffer.length, 0);
  const [folder = "", ...pairs] = buffer.toString("utf8", 0, length).split("\0");
  if (length === buffer.length || !folder.startsWith("/") || folder.length > 4096) return undefined;
  const variables = pairs.map((pair) => pair.split(/=(.*)/s, 2) as [string, string?]);
  const changed = variables.filter(([name, value]) => isSettable(name) && value !== undefined && base[name] !== value);
  return { cwd: folder.slice(0, -1), env: Object.fromEntries(changed) as ShellMemory["env"] };
}

let stateBuffer: Buffer | undefined;

export async function runLine(line: string, job: ProcessJob, place: Place, limits: Limits): Promise<Outcome> {
  const { mirrors, paths, seen } = place;
  if (!mirrors) throw new Error("bash outside confinement");
  const [work, tmp] = [entriesOf(job.files, job.inputTimeMs), entriesOf(job.tmpFiles, job.inputTimeMs)];
  await mirrors.work.update(work);
  await mirrors.tmp.update(tmp);
  const env = {
    ...cleanEnvironment(place),
    ...(!job.confinement?.network.length && OFFLINE),
    ...(job.timeZone && { TZ: job.timeZone }),
    ...job.grantedEnv,
  };
  writeFileSync(join(paths.control, "line"), line);
  writeFileSync(join(paths.control, "prologue"), prologue(seen.control, job.cwd ?? WORK, job.env));
  // Opened first, so that the line cannot put another file in its place.
  const state = openSync(join(paths.control, "state"), "wx+");
  try {
    // It is saved here too, in case the line sets a trap of its own.
    const driver = `. ${seen.control}/prologue; eval "$(<${seen.control}/line)"; { __skillcell_save; } 2>/dev/null`;
    const command = { file: place.program, args: ["-c", driver, "bash"], cwd: WORK, env };
    if (job.signal?.aborted) return emptyOutcome({ kind: "aborted" });
    const child = await runChild(command, job, place, limits);
    const outcome = { ...emptyOutcome(child.ending), ...child, refused: place.refused(), ...usedBy(place, []) };
    if (child.ending.kind !== "exit") return outcome;
    stateBuffer ??= Buffer.allocUnsafeSlow(MAX_STATE_BYTES);
    const memory = readState(state, env, stateBuffer);
    const room = roomAround(limits, work, tmp);
    try {
      const left = await mirrors.work.scan(room);
      const leftInTmp = left && (await mirrors.tmp.scan(room));
      if (!leftInTmp) return { ...outcome, ending: { kind: "limit", limit: passedLimit(room) ?? "fileBytes" } };
      const { links, ...changes } = differences(work, left);
      const all = differences(new Map(), leftInTmp);
      return {
        ...outcome,
        ...changes,
        ...{ tmpFiles: all.files, tmpAttributes: all.attributes, tmpLinks: all.links },
        missing: mirrors.work.leftOut.slice(0, 20),
        bash: { links: Object.fromEntries(links), memory },
      };
    } catch (error) {
      const detail = (error as Error).message.replace(paths.work, WORK).replace(paths.tmp, TMP).slice(0, 200);
      return { ...outcome, ending: { kind: "crashed", cause: "process_files", detail } };
    }
  } finally {
    closeSync(state);
  }
}

function entriesOf(inputs: InputFiles, timeMs = FIXED_TIME_MS): Entries {
  const entries = new Map<string, Entry>();
  for (const path of [...foldersOf(inputs.keys()), ...inputs.keys()]) {
    const file = inputs.get(path);
    entries.set(
      path,
      file && "link" in file ? file : { data: dataOf(file) ?? NO_BYTES, ...givenAttributes(inputs, path, timeMs) },
    );
  }
  return entries;
}

function roomAround({ fileBytes, fileEntries }: Room, ...folders: Entries[]): Room {
  const room = { fileBytes, fileEntries };
  for (const entries of folders) {
    room.fileEntries += entries.size;
    for (const entry of entries.values()) room.fileBytes += "data" in entry ? entry.data.length : 0;
  }
  return room;
}

interface Differences {
  files: WrittenFiles;
  attributes: FileAttributes;
  links: [path: string, target: string][];
  deleted: string[];
}

function differences(before: Entries, after: Entries): Differences {
  const deleted = [...before.keys()].filter((path) => !after.has(path)).sort();
  const found: Differences = { files: [], attributes: [], links: [], deleted };
  const changed = [...after.keys()].filter((path) => !isSame(after.get(path) as Entry, before.get(path))).sort();
  for (const [index, path] of changed.entries()) {
    const entry = after.get(path) as Entry;
    if ("link" in entry) {
      found.links.push([path, entry.link]);
      continue;
    }
    const { data, ...attributes } = entry;
    const isWritten = path.endsWith("/")
      ? !before.has(path) && !changed[index + 1]?.startsWith(path)
      : data !== (before.get(path) as Described | undefined)?.data;
    if (isWritten) found.files.push([path, data]);
    found.attributes.push([path, attributes]);
  }
  return found;
}
