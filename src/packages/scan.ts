/** The slow part of opening a package folder, which is loaded only when the folder has changed. */

import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { BadWheel, type Font, type NpmPackage, type Packages, type Wheel } from "../contract/packages.ts";
import { diskArchive, stampOf } from "../files/disk-archive.ts";
import { combineWheels, type Inspected, inspectWheel } from "./check.ts";
import { settledFiles } from "./commit.ts";
import { FONTS_FOLDER, type Index, NATIVE_FOLDER, NPM_FOLDER } from "./folder.ts";
import { type Lock, readLock } from "./lock.ts";
import { npmNameAt } from "./npm-lock.ts";
import { packagesCommand } from "./remedy.ts";
import { shellWord } from "./shell-word.ts";

const KEPT_INDEXES = 64;

export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1024 * 1024 })) hash.update(chunk);
  return hash.digest("hex");
}

/** Checks and hashes one wheel. */
export async function openWheel(path: string, forSandbox = true): Promise<{ wheel: Wheel; inspected: Inspected }> {
  const file = basename(path);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new BadWheel(`The wheel ${file} is not a file.`);
  const content = { path, stamp: stampOf(stats) };
  const inspected = inspectWheel(file, diskArchive({ file, content }), forSandbox);
  const { name, version, tops } = inspected;
  return { wheel: { name, version, file, digest: await hashFile(path), tops, content }, inspected };
}

export const combineOnDisk = (wheels: readonly Wheel[]): Packages =>
  combineWheels(wheels, diskArchive, (bytes) => createHash("sha256").update(bytes).digest("hex"));

/** `stamps` is by file name. A wheel of `earlier` that has its stamp still is not read again. */
export async function scanFolder(dir: string, stamps: Map<string, string>, earlier?: Packages): Promise<Packages> {
  const lock = readLock(dir);
  const files = settledFiles(
    dir,
    [...stamps.keys()].filter((path) => !path.includes("/")),
    lock,
  );
  if (lock) checkListed(dir, files, lock);
  const wheels: Wheel[] = [];
  for (const file of files) {
    const content = { path: join(dir, file), stamp: stamps.get(file) as string };
    const known = earlier?.wheels.find((old) => JSON.stringify(old.content) === JSON.stringify(content));
    const locked = lock?.packages.find((entry) => entry.file === file);
    const mismatch = `The wheel ${file} does not match its hash in pylock.toml. Restore it: ${packagesCommand("add", dir)}`;
    const opening = known ? Promise.resolve({ wheel: known }) : openWheel(content.path);
    const { wheel } = await opening.catch(async (error: Error) => {
      if (locked && content.stamp && (await hashFile(content.path)) !== locked.sha256) throw new BadWheel(mismatch);
      throw new BadWheel(`${error.message} Take it out of ${dir}.`);
    });
    if (locked && locked.sha256 !== wheel.digest) throw new BadWheel(mismatch);
    wheels.push(wheel);
  }
  const packages = withFonts(combineOnDisk(wheels), await scanFonts(dir, stamps, earlier));
  return lock?.native || lock?.npm ? withProcessPackages(packages, dir, lock, stamps, earlier) : packages;
}

/** Adds what only confined processes get, which a pin covers too. */
async function withProcessPackages(
  packages: Packages,
  dir: string,
  lock: Lock,
  stamps: Map<string, string>,
  earlier?: Packages,
): Promise<Packages> {
  /** The file as one of `known` has it, if it has not changed since. Otherwise it is hashed. */
  async function check<T extends Font>(file: string, sha256: string, known: readonly T[] = []) {
    const content = { path: join(dir, file), stamp: stamps.get(file) ?? "" };
    const same = known.find((old) => JSON.stringify(old.content) === JSON.stringify(content));
    if (content.stamp && (same?.digest ?? (await hashFile(content.path))) === sha256) return { content, same };
    const cause = content.stamp ? "does not match its hash in pylock.toml" : "of pylock.toml is missing";
    throw new BadWheel(`The package ${file} ${cause}. Restore it: ${packagesCommand("add", dir)}`);
  }
  const wheels: Wheel[] = [];
  for (const { file, sha256 } of lock.native?.packages ?? []) {
    const { content, same } = await check(`${NATIVE_FOLDER}/${file}`, sha256, earlier?.native?.wheels);
    wheels.push(same ?? (await openWheel(content.path, false)).wheel);
  }
  const npm: NpmPackage[] = [];
  for (const [path, entry] of Object.entries(lock.npm?.tree ?? {})) {
    const { tarball, version, bin = {} } = entry;
    if (!tarball) continue;
    const { content } = await check(`${NPM_FOLDER}/${tarball.file}`, tarball.sha256, earlier?.npm);
    npm.push({ name: npmNameAt(path, entry), version, file: tarball.file, digest: tarball.sha256, content, path, bin });
  }
  const combined = combineOnDisk(wheels);
  const native = lock.native && wheels.length > 0 ? { target: lock.native.target, wheels: combined.wheels } : undefined;
  if (!native && npm.length === 0) return packages;
  const parts = [
    packages.digest,
    native?.target,
    combined.digest,
    npm.map(({ path, digest, bin }) => [path, digest, bin]),
  ];
  const digest = `sha256:${createHash("sha256").update(JSON.stringify(parts)).digest("hex")}`;
  return { ...packages, digest, native, npm: npm.length > 0 ? npm : undefined };
}

async function scanFonts(dir: string, stamps: Map<string, string>, earlier?: Packages): Promise<Font[]> {
  const fonts: Font[] = [];
  for (const [path, stamp] of stamps) {
    if (!path.startsWith(`${FONTS_FOLDER}/`) || !stamp) continue;
    const [file, content] = [path.slice(FONTS_FOLDER.length + 1), { path: join(dir, path), stamp }];
    const known = earlier?.fonts?.find((old) => JSON.stringify(old.content) === JSON.stringify(content));
    const unreadable = ({ code }: NodeJS.ErrnoException): never => {
      throw new BadWheel(`The font ${content.path} cannot be read (${code}). Check its permissions, or take it out.`);
    };
    fonts.push(known ?? { file, content, digest: await hashFile(content.path).catch(unreadable) });
  }
  return fonts;
}

/** Fonts change what a run draws, so a pin covers them. Without any, the digest is that of the wheels alone. */
function withFonts(packages: Packages, fonts: Font[]): Packages {
  if (fonts.length === 0) return packages;
  const parts = JSON.stringify([packages.digest, fonts.map(({ file, digest }) => [file, digest])]);
  return { ...packages, fonts, digest: `sha256:${createHash("sha256").update(parts).digest("hex")}` };
}

function checkListed(dir: string, files: string[], lock: Lock): void {
  checkNoStrangers(dir, files, lock);
  const lacking = lock.lacking.find(({ always }) => always);
  if (lacking)
    throw new BadWheel(
      `pylock.toml has no wheel of ${lacking.name} for the sandbox. Build one: ${packagesCommand("add", dir)}`,
    );
  const absent = lock.packages.find(({ file }) => !files.includes(file));
  if (absent)
    throw new BadWheel(
      `The wheel ${absent.file} of pylock.toml is missing. Restore it: ${packagesCommand("add", dir)}`,
    );
}

export function checkNoStrangers(dir: string, files: string[], lock: Lock): void {
  const strangers = files.filter((file) => !lock.packages.some((entry) => entry.file === file));
  if (strangers.length === 0) return;
  const adopt = packagesCommand(`add ${strangers.map((file) => shellWord(join(dir, file))).join(" ")}`, dir);
  throw new BadWheel(`pylock.toml does not list ${strangers.join(", ")}. Delete it, or if you trust it: ${adopt}`);
}

export function saveIndex(path: string, index: Index): void {
  const folder = dirname(path);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const age = (name: string): number => statSync(join(folder, name)).mtimeMs;
    const names = readdirSync(folder);
    const stale = names.length > KEPT_INDEXES ? names.sort((a, b) => age(b) - age(a)).slice(KEPT_INDEXES / 2) : [];
    for (const name of stale) rmSync(join(folder, name), { force: true });
    const staging = `${path}.${crypto.randomUUID()}`;
    writeFileSync(staging, JSON.stringify(index));
    renameSync(staging, path);
  } catch {
    // Without a cache, the next start checks the wheels again.
  }
}
