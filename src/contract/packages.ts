export interface InstalledPackage {
  /** The distribution's name, normalised: `python-docx`. */
  name: string;
  version: string;
}

/** A wheel that has passed its checks. */
export interface Wheel extends InstalledPackage {
  /** For messages. */
  file: string;
  /** SHA-256 of the file, in hex. */
  digest: string;
  /** The names that it puts at the top of `/packages`. A folder's ends in `/`. */
  tops: string[];
  /** On disk, `stamp` tells that the file is still the one that was checked. */
  content: { path: string; stamp: string } | Blob;
}

/** A file in the package folder's `fonts`, where `file` is its path. */
export type Font = Pick<Wheel, "file" | "digest" | "content">;

/** A JavaScript package's tarball. */
export interface NpmPackage extends InstalledPackage, Pick<Wheel, "file" | "digest" | "content"> {
  /** Where it is installed: `node_modules/docx`. */
  path: string;
  /** Its commands, each with its file. */
  bin: Record<string, string>;
}

/** Wheels that can be used together. Never changed once made: other wheels make another object. */
export interface Packages {
  /** `sha256:` and a hash of the digests of all its files, the same wherever they are kept. */
  digest: string;
  /** By name. */
  wheels: readonly Wheel[];
  /** By path. Absent if there are none. */
  fonts?: readonly Font[] | undefined;
  /** For confined processes: wheels for one Python of the host, such as `python3.12-x64`. */
  native?: { target: string; wheels: readonly Wheel[] } | undefined;
  /** For confined processes. Absent if there are none. */
  npm?: readonly NpmPackage[] | undefined;
}

/** Whether it has no compiled code, and so suits any Python. */
export const isPure = ({ file }: Wheel): boolean => /-none-any\.whl$/i.test(file);

/** The wheels cannot be used. The message names the file, and is whole. */
export class BadWheel extends Error {}

export const PACKAGES_PATH = "/packages";
export const NODE_MODULES_PATH = "/node_modules";

/** PEP 503: the one spelling of a distribution's name. */
export const normalName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");
