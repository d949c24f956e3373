import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Packages } from "../contract/packages.ts";
import { stampOf } from "../files/disk-archive.ts";
import { isFontFile } from "../files/fonts.ts";
import { cacheDir, homeFolder } from "../paths.ts";

export const LOCK_FILE = "pylock.toml";
export const FONTS_FOLDER = "fonts";
/** These hold the packages of confined processes. Only the files that the lock lists count there. */
export const NATIVE_FOLDER = "native";
export const NPM_FOLDER = "npm";
/** Exists while the folder is being changed: see `commit.ts`. */
export const CHANGE_FILE = ".changing";
/** A file that is rewritten in place does not change its folder's times, so the files are looked at this often. */
const RECHECK_MS = 250;
/** File times are coarse: a folder that changed this lately may change again with no new time. */
const SETTLE_MS = 50;

/** What `scan.ts` found when the files had these stamps. */
export interface Index {
  stamps: string;
  packages: Packages;
}

export function defaultPackagesDir(): string {
  const { SKILLCELL_PACKAGES, XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  const data = XDG_DATA_HOME || (process.platform === "win32" && LOCALAPPDATA) || join(homeFolder(), ".local", "share");
  return SKILLCELL_PACKAGES || join(data, "skillcell", "packages");
}

/** macOS leaves `._name.whl` files in copies, which are no wheels. */
export const isWheelFile = (name: string): boolean => /^[^.].*\.whl$/i.test(name);

/**
 * A folder of wheels, as it is now. Checking and hashing them is slow, so what that finds is kept in the user's cache
 * for as long as the files stay the same. After that a start costs a `stat` for each wheel, and a run one in all.
 */
export class PackageFolder {
  readonly dir: string;
  readonly #mustExist: boolean;
  #seen: { folder: string; until: number } | undefined;
  #stamps: string | undefined;
  #packages: Packages | Promise<Packages | undefined> | undefined;

  /** The default folder need not exist. */
  constructor(dir?: string) {
    this.dir = resolve(dir ?? defaultPackagesDir());
    this.#mustExist = dir !== undefined;
  }

  /** `undefined` if it holds nothing. It is a promise only while the folder is read anew, or if it cannot be used. */
  current(): Packages | Promise<Packages | undefined> | undefined {
    const stats = statFolder(this.dir);
    if (!stats?.isDirectory()) {
      const absent = `There is no package folder ${this.dir}. "skillcell packages add" makes one.`;
      return this.#mustExist ? Promise.reject(new Error(absent)) : undefined;
    }
    const [folder, now] = [stampOf(stats), Date.now()];
    if (this.#seen?.folder === folder && now < this.#seen.until) return this.#packages;
    let files: Map<string, string>;
    try {
      files = stampFiles(this.dir);
    } catch (error) {
      return Promise.reject(new Error(`The package folder cannot be read: ${(error as Error).message}.`));
    }
    const stamps = JSON.stringify([this.dir, ...files]);
    this.#seen = now - stats.ctimeMs > SETTLE_MS ? { folder, until: now + RECHECK_MS } : undefined;
    if (stamps === this.#stamps) return this.#packages;
    this.#stamps = stamps;
    const index = files.size > 0 ? readIndex(indexPath(stats)) : undefined;
    if (files.size === 0 || index?.stamps === stamps) this.#packages = index?.packages;
    else this.#packages = this.#scan(files, stamps, indexPath(stats), index);
    return this.#packages;
  }

  async #scan(files: Map<string, string>, stamps: string, path: string, old?: Index): Promise<Packages | undefined> {
    const { scanFolder, saveIndex } = await import("./scan.ts");
    try {
      const found = await scanFolder(this.dir, files, old?.packages);
      const packages = found.wheels.length > 0 || found.fonts || found.native || found.npm ? found : undefined;
      if (packages) saveIndex(path, { stamps, packages });
      if (this.#stamps === stamps) this.#packages = packages;
      return packages;
    } catch (error) {
      // What was seen may have been the middle of a change.
      this.#seen = undefined;
      if (this.#stamps === stamps && JSON.stringify([this.dir, ...stampFiles(this.dir)]) === stamps) throw error;
      return this.current();
    }
  }
}

function statFolder(dir: string): Stats | undefined {
  try {
    return statSync(dir, { throwIfNoEntry: false });
  } catch {
    // A service's home may be closed to it, or be /dev/null.
    return undefined;
  }
}

function stampFiles(dir: string): Map<string, string> {
  const names = readdirSync(dir).flatMap((name) => {
    if (name === FONTS_FOLDER && statFolder(join(dir, name))?.isDirectory()) return listFonts(dir, name);
    if ((name === NATIVE_FOLDER || name === NPM_FOLDER) && statFolder(join(dir, name))?.isDirectory())
      return readdirSync(join(dir, name)).map((file) => `${name}/${file}`);
    return isWheelFile(name) || name === LOCK_FILE || name === CHANGE_FILE ? [name] : [];
  });
  return new Map(
    names.sort().map((name) => {
      const stats = statSync(join(dir, name), { throwIfNoEntry: false });
      return [name, stats?.isFile() ? stampOf(stats) : ""];
    }),
  );
}

/** Their paths from `dir`. Below `fonts` itself, a link to a font is followed and a link to a folder is not. */
function listFonts(dir: string, folder: string): string[] {
  return readdirSync(join(dir, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? listFonts(dir, path) : isFontFile(entry.name) ? [path] : [];
  });
}

/** The number in the name goes up when the checks or the index change. */
const indexPath = ({ dev, ino }: Stats): string => join(cacheDir(), "wheel-index", `2-${dev}-${ino}.json`);

function readIndex(path: string): Index | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8")) as Index;
  } catch {
    return undefined;
  }
}
