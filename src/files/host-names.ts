/** A run's disk takes any name, and tells `A` from `a`. This finds names that the host's disk can take. */

import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { databaseOf } from "./database.ts";
import { fold } from "./host-paths.ts";
import { eachInSlices } from "./slices.ts";
import { isAscii } from "./spelling.ts";

/** Windows forbids these or reads them as a separator, and drops a final dot or space. */
const MISREAD = /[^ -\u{10ffff}]|[\\:*?"<>|]|[. ]$/gu;
/** These name devices, whatever extension follows. */
const DEVICE = /^(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]|conin\$|conout\$)(?= *(?:\.|$))/i;

/** A name such as `PACKAG~1.JSO` can be the short form of another file's. */
const SHORT_FORM = /~(?=\d)/g;
const windows = process.platform === "win32";

/** Whether a new file can have this name on this system. */
export const isHostName = (name: string): boolean => !windows || (name.search(MISREAD) < 0 && !DEVICE.test(name));

/** The nearest name that is an ordinary file's, and no other's. */
const hostName = (name: string): string =>
  windows ? name.replace(MISREAD, "_").replace(DEVICE, "$&_").replace(SHORT_FORM, "_") : name;

/** A new path in the same folder, for a file that is there only for a moment. */
export const hiddenBeside = (path: string): string =>
  join(dirname(path), `.skillcell-${randomBytes(8).toString("hex")}`);

/** This differs from one disk to the next on any system, so it is tried in the folder, or the nearest one above. */
function ignoresCase(folder: string): boolean {
  if (!existsSync(folder) && dirname(folder) !== folder) return ignoresCase(dirname(folder));
  const probe = hiddenBeside(join(folder, "-"));
  try {
    writeFileSync(probe, "", { flag: "wx" });
  } catch {
    return true;
  }
  const ignores = existsSync(join(folder, basename(probe).toUpperCase()));
  rmSync(probe);
  return ignores;
}

function namesIn(folder: string): Set<string> {
  try {
    return new Set(readdirSync(folder));
  } catch {
    return new Set();
  }
}

/** Of one folder's names, those that must change, each with its new one. */
async function renameIn(folder: string, names: ReadonlySet<string>): Promise<Map<string, string>> {
  const changed = new Map<string, string>();
  const folded = new Set<string>();
  let arePlain = true;
  await eachInSlices(names, (name) => {
    folded.add(fold(name));
    arePlain &&= isAscii(name) && hostName(name) === name;
  });
  const haveTwins = folded.size < names.size;
  if (arePlain && !haveTwins) return changed;

  const onDisk = namesIn(folder);
  const stored = new Map([...onDisk].map((name) => [name.normalize(), name]));
  const keyOf = haveTwins && !ignoresCase(folder) ? (name: string) => name.normalize() : fold;
  const usable = (name: string): string => (onDisk.has(name) && isHostName(name) ? name : hostName(name));
  /** How many names have asked for each key. */
  const claims = new Map<string, number>();
  // A name that is on the disk has the first claim, and one that changes anyway comes later. Last come journals, which
  // take the names of their databases.
  const rank = (name: string): number =>
    names.has(databaseOf(name) ?? "") ? 3 : usable(name) !== name ? 2 : onDisk.has(name) ? 0 : 1;
  const ranks: string[][] = [[], [], [], []];
  await eachInSlices(names, (name) => ranks[rank(name)]?.push(name));
  await eachInSlices(ranks.flat(), (given) => {
    const database = databaseOf(given) ?? "";
    const wanted = usable((changed.get(database) ?? database) + given.slice(database.length));
    let name = onDisk.has(wanted) ? wanted : (stored.get(wanted.normalize()) ?? wanted);
    while (claims.has(keyOf(name)) && !(name === given && onDisk.has(name))) {
      const count = (claims.get(keyOf(wanted)) ?? 1) + 1;
      claims.set(keyOf(wanted), count);
      name = wanted.replace(/(?<=.)(?=\.|$)/su, `_${count}`);
    }
    claims.set(keyOf(name), claims.get(keyOf(name)) ?? 1);
    if (name !== given) changed.set(given, name);
  });
  return changed;
}

/** The name that each file or folder on these paths gets in `top`, by its path, if that is not its own name. */
export async function changedNames(paths: readonly string[], top: string): Promise<Map<string, string>> {
  interface Folder {
    names: Set<string>;
    folders: Map<string, Folder>;
  }
  const root: Folder = { names: new Set(), folders: new Map() };
  await eachInSlices(paths, (path) => {
    const steps = path.split("/");
    const last = steps.pop();
    let folder = root;
    for (const name of steps) {
      const inner = folder.folders.get(name) ?? { names: new Set(), folders: new Map() };
      folder.names.add(name);
      folder.folders.set(name, inner);
      folder = inner;
    }
    if (last) folder.names.add(last);
  });
  const all = new Map<string, string>();
  const queue: [Folder, prefix: string, target: string][] = [[root, "", top]];
  await eachInSlices(queue, async ([{ names, folders }, prefix, target]) => {
    const changed = await renameIn(target, names);
    for (const [given, name] of changed) all.set(prefix + given, name);
    for (const [name, inner] of folders)
      queue.push([inner, `${prefix}${name}/`, `${target}/${changed.get(name) ?? name}`]);
  });
  return all;
}
