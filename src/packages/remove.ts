import { type InstalledPackage, normalName } from "../contract/packages.ts";
import { commit } from "./commit.ts";
import { servedBy } from "./known.ts";
import { type Lock, lockText, type Request } from "./lock.ts";
import { requirementName } from "./names.ts";
import { packagesCommand } from "./remedy.ts";
import { readState } from "./state.ts";
import { parseWheelName } from "./tags.ts";

/** Removes packages, and with a lock also what only they needed. It needs no network, and opens no wheel. */
export function removePackages(dir: string, given: readonly string[]): InstalledPackage[] {
  const { files, lock } = readState(dir);
  const nameOf = (file: string): string => parseWheelName(file)?.name ?? file;
  const all = [...new Set([...files, ...(lock?.packages.map(({ file }) => file) ?? [])])];
  const names = given.map((word) => (all.includes(word) ? nameOf(word) : nameIn(lock, normalName(word))));
  if (lock?.lacking[0])
    throw new Error(
      `pylock.toml has no wheel of ${lock.lacking[0].name} yet. First run: ${packagesCommand("add", dir)}`,
    );
  const absent = names.find((name) => !all.some((file) => nameOf(file) === name));
  if (absent) throw new Error(`There is no package ${absent} in ${dir}.`);

  const next = lock && without(lock, names);
  const unneeded = lock?.packages.filter((entry) => !next?.packages.includes(entry)).map(({ file }) => file);
  const going = all.filter((file) => names.includes(nameOf(file)) || unneeded?.includes(file));
  commit(dir, { base: lock, coming: [], going, lock: next && lockText(next) });
  return going.map((file) => ({ name: nameOf(file), version: parseWheelName(file)?.version ?? "" }));
}

/** The name under which the lock has a package: its own, or that of the one that serves it. */
const nameIn = (lock: Lock | undefined, name: string): string =>
  lock?.packages.some((entry) => entry.name === name) ? name : (servedBy(name) ?? name);

function without(lock: Lock, names: string[]): Lock {
  const nameOf = ({ requirement }: Request): string => nameIn(lock, requirementName(requirement) ?? "");
  const requests = lock.requests.filter((request) => !names.includes(nameOf(request)));
  const needed = new Set(requests.filter(({ constraint }) => !constraint).map(nameOf));
  for (const name of needed) {
    for (const dependency of lock.packages.find((entry) => entry.name === name)?.dependencies ?? []) {
      if (names.includes(dependency)) throw new Error(`${name} needs ${dependency}. Remove both, or neither.`);
      needed.add(dependency);
    }
  }
  return { ...lock, requests, packages: lock.packages.filter(({ name }) => needed.has(name)) };
}
