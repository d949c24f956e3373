import { normalName } from "../contract/packages.ts";
import { commit } from "./commit.ts";
import { servedBy } from "./known.ts";
import { type Listed, listLock } from "./listing.ts";
import { type Lock, type Locked, lockedFiles, lockText, type NpmLock, type Request } from "./lock.ts";
import { requirementName } from "./names.ts";
import { isNpmRequirement, neededBy, parseNpmRequirement } from "./npm-lock.ts";
import { packagesCommand } from "./remedy.ts";
import { readState } from "./state.ts";
import { parseWheelName } from "./tags.ts";

/**
 * Removes packages, and with a lock also what only they needed. It needs no network, and opens no wheel.
 * `allNative` removes all of the host Python's wheels too.
 */
export function removePackages(dir: string, given: readonly string[], allNative = false): Listed[] {
  const { files, lock } = readState(dir);
  const nameOf = (file: string): string => parseWheelName(file)?.name ?? file;
  const all = [...new Set([...files, ...(lock?.packages.map(({ file }) => file) ?? [])])];
  const names = given
    .filter((word) => !isNpmRequirement(word))
    .map((word) => (all.includes(word) ? nameOf(word) : normalName(word)));
  if (lock?.lacking[0])
    throw new Error(
      `pylock.toml has no wheel of ${lock.lacking[0].name} yet. First run: ${packagesCommand("add", dir)}`,
    );
  const held = [...all.map(nameOf), ...(lock?.native?.packages.map(({ name }) => name) ?? [])];
  const absent = names.find((name) => !held.includes(name) && !held.includes(servedBy(name) ?? name));
  if (absent) {
    const forNode = lock?.npm?.tree[`node_modules/${absent}`] ? ` JavaScript's is npm:${absent}.` : "";
    throw new Error(`There is no package ${absent} in ${dir}.${forNode}`);
  }

  const npm = withoutNpm(lock?.npm, given.filter(isNpmRequirement), dir);
  const next = lock && { ...without(allNative ? withoutNative(lock) : lock, names), npm };
  const unneeded = lockedFiles(lock).filter((file) => !lockedFiles(next).includes(file));
  const going = [...new Set([...all.filter((file) => names.includes(nameOf(file))), ...unneeded])];
  commit(dir, { base: lock, coming: new Map(), going, lock: next && lockText(next) });
  const wheels = all.map((file) => ({ name: nameOf(file), version: parseWheelName(file)?.version ?? "", file }));
  const others = lock ? listLock(lock).filter(({ kind }) => kind) : [];
  return [...wheels, ...others.map(({ sha256, ...rest }) => rest)]
    .filter(({ file }) => going.includes(file))
    .map(({ file, ...rest }) => rest);
}

const withoutNative = (lock: Lock): Lock => ({
  ...lock,
  native: undefined,
  requests: lock.requests.filter(({ native }) => !native),
});

/** The name under which these wheels have a package: its own, or that of the one that serves it. */
const nameIn = (packages: Locked[], name: string): string =>
  packages.some((entry) => entry.name === name) ? name : (servedBy(name) ?? name);

function without(lock: Lock, given: string[]): Lock {
  const nameOf = ({ requirement }: Request): string => requirementName(requirement) ?? "";
  const names = given.flatMap((name) => [name, nameIn(lock.packages, name)]);
  const requests = lock.requests.filter((request) => !names.includes(nameIn(lock.packages, nameOf(request))));
  const neededOf = (packages: Locked[], asking: Request[]): Locked[] => {
    const needed = new Set(asking.filter(({ constraint }) => !constraint).map((one) => nameIn(packages, nameOf(one))));
    for (const name of needed) {
      for (const dependency of packages.find((entry) => entry.name === name)?.dependencies ?? []) {
        if (names.includes(dependency)) throw new Error(`${name} needs ${dependency}. Remove both, or neither.`);
        needed.add(dependency);
      }
    }
    return packages.filter(({ name }) => needed.has(name));
  };
  const packages = neededOf(
    lock.packages,
    requests.filter(({ native }) => !native),
  );
  const native = lock.native && { ...lock.native, packages: neededOf(lock.native.packages, requests) };
  return { ...lock, requests, packages, native };
}

function withoutNpm(npm: NpmLock | undefined, given: string[], dir: string): NpmLock | undefined {
  const nameOf = (requirement: string): string => parseNpmRequirement(requirement)?.name ?? "";
  const absent = given.find((word) => !npm?.tree[`node_modules/${nameOf(word)}`]);
  if (absent) throw new Error(`There is no package ${absent} in ${dir}.`);
  if (!npm || given.length === 0) return npm;
  const names = given.map(nameOf);
  const requests = npm.requests.filter(({ requirement }) => !names.includes(nameOf(requirement)));
  const tops = requests.map(({ requirement }) => nameOf(requirement));
  for (const top of tops) {
    const tree = neededBy(npm.tree, [top]);
    const needed = names.find((name) => tree[`node_modules/${name}`]);
    if (needed) throw new Error(`npm:${top} needs npm:${needed}. Remove both, or neither.`);
  }
  return requests.length > 0 ? { requests, tree: neededBy(npm.tree, tops) } : undefined;
}
