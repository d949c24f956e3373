/** The folder's `pylock.toml`, in the format of PEP 751. What only confined processes get is under `[tool.skillcell]`. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import * as z from "zod/mini";
import { BadWheel, normalName } from "../contract/packages.ts";
import { LOCK_FILE, NATIVE_FOLDER, NPM_FOLDER } from "./folder.ts";
import { markerHolds } from "./markers.ts";
import { type NpmTree, npmTreeSchema } from "./npm-lock.ts";
import { fitsSandbox, parseWheelName } from "./tags.ts";

/** Something that the folder must go on satisfying. */
export interface Request {
  requirement: string;
  /** The skill that needs it. Without one, the user asked for it. */
  skill?: string;
  /** It limits a version, and asks for nothing. */
  constraint?: boolean;
  /** The sandbox cannot have it, so only the host's Python does. */
  native?: boolean;
}

/** The source release that a wheel was built from. */
export interface BuiltFrom {
  file: string;
  sha256: string;
  /** The build tools, as `name==version`. */
  builtWith: string[];
}

export interface Locked {
  name: string;
  version: string;
  file: string;
  sha256: string;
  /** A URL, or a path from the folder. For a wheel that was built, it is the source release's. */
  origin: string;
  dependencies: string[];
  source?: BuiltFrom;
}

/** A package that another tool's lock needs, and of which it has no wheel for the sandbox. */
export interface Lacking {
  name: string;
  /** It has no marker. */
  always: boolean;
  sdist?: { file: string; origin: string; hashes: Record<string, string> };
}

export interface NpmLock {
  requests: Request[];
  tree: NpmTree;
}

export interface Lock {
  packages: Locked[];
  lacking: Lacking[];
  requests: Request[];
  /** The wheels that meet the same requests for one Python of the host. */
  native?: { target: string; packages: Locked[] } | undefined;
  npm?: NpmLock | undefined;
}

const text = z.optional(z.string());
const fileSchema = z.object({
  name: text,
  url: text,
  path: text,
  hashes: z.optional(z.record(z.string(), z.string())),
});
const flag = z.optional(z.boolean());
const requestsSchema = z.array(z.object({ requirement: z.string(), skill: text, constraint: flag, native: flag }));
const packageSchema = z.object({
  name: z.string(),
  marker: text,
  dependencies: z.optional(z.array(z.object({ name: z.string() }))),
  sdist: z.optional(fileSchema),
  wheels: z.optional(z.array(fileSchema)),
  tool: z.optional(z.object({ skillcell: z.optional(z.object({ "built-with": z.array(z.string()) })) })),
});
const ownSchema = z.object({
  requests: requestsSchema,
  native: z.optional(z.object({ target: z.string(), packages: z.array(packageSchema) })),
  npm: z.optional(z.object({ requests: requestsSchema, tree: npmTreeSchema })),
});
const lockSchema = z.object({
  "lock-version": z.string().check(z.regex(/^1\./)),
  "default-groups": z.optional(z.array(z.string())),
  packages: z.optional(z.array(packageSchema)),
  tool: z.optional(z.object({ skillcell: z.optional(ownSchema) })),
});
type Entry = z.infer<typeof packageSchema>;
type LockedFile = NonNullable<Lacking["sdist"]>;

function fileOf({ name, url, path, hashes = {} }: z.infer<typeof fileSchema>): LockedFile {
  const origin = url ?? path ?? "";
  return { file: name ?? decodeURIComponent(origin.replace(/^.*[\\/]/, "")), origin, hashes };
}

function sha256Of({ file, hashes }: LockedFile): string {
  if (!hashes.sha256) throw new Error(`it has no sha256 of ${file}`);
  return hashes.sha256.toLowerCase();
}

/** An entry's first wheel that fits. */
function wheelOf({ dependencies = [], wheels = [], sdist, tool }: Entry, fits = fitsSandbox): Locked | undefined {
  for (const wheel of wheels.map(fileOf)) {
    const { file, origin } = wheel;
    const named = parseWheelName(file);
    if (!named || !fits(named.tag, named.name)) continue;
    const needs = dependencies.map((other) => normalName(other.name));
    const locked = { name: named.name, version: named.version, file, sha256: sha256Of(wheel), dependencies: needs };
    const builtWith = tool?.skillcell?.["built-with"];
    if (!sdist || !builtWith) return { ...locked, origin };
    const source = fileOf(sdist);
    return { ...locked, origin: source.origin, source: { file: source.file, sha256: sha256Of(source), builtWith } };
  }
  return undefined;
}

/** Another tool's lock works too. Its markers are evaluated for the sandbox. */
export function readLock(dir: string): Lock | undefined {
  const path = join(dir, LOCK_FILE);
  try {
    const { data, error } = lockSchema.safeParse(parse(new TextDecoder().decode(readFileSync(path))));
    if (!data) throw new Error(`${error.issues[0]?.path.join(".")} is missing or wrong`);
    const packages: Locked[] = [];
    const lacking: Lacking[] = [];
    for (const entry of data.packages ?? []) {
      const { name, marker, sdist } = entry;
      const wheel = wheelOf(entry);
      const needed = !marker || markerHolds(marker, data["default-groups"]);
      // A wheel that is not needed here may be in the folder all the same, and is then no stranger.
      if (wheel && (needed || existsSync(join(dir, wheel.file)))) packages.push(wheel);
      else if (needed && !marker && !sdist) throw new Error(`it has no wheel of ${name} for the sandbox`);
      else if (needed) lacking.push({ name: normalName(name), always: !marker, sdist: sdist && fileOf(sdist) });
    }
    const all = [...packages, ...lacking].map(({ name }) => ({ requirement: name }));
    const { requests = all, native, npm } = data.tool?.skillcell ?? {};
    const forHost = native?.packages.flatMap((entry) => wheelOf(entry, () => true) ?? []) ?? [];
    return { packages, lacking, requests, native: native && { target: native.target, packages: forHost }, npm };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    const why = (error as Error).message.split("\n", 1).join();
    throw new BadWheel(`${path} cannot be used: ${why}. Mend it, or delete it to use the wheels as they are.`);
  }
}

const fileTable = (name: string, origin: string, sha256: string): object => ({
  name,
  [/^https?:/.test(origin) ? "url" : "path"]: origin,
  hashes: { sha256 },
});

const wheelTables = (packages: Locked[]): object[] =>
  packages
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, version, file, sha256, origin, dependencies, source }) => ({
      name,
      version,
      ...(dependencies.length > 0 && { dependencies: dependencies.map((other) => ({ name: other })) }),
      ...(source && { sdist: fileTable(source.file, origin, source.sha256) }),
      wheels: [fileTable(file, source ? file : origin, sha256)],
      ...(source && { tool: { skillcell: { "built-with": source.builtWith } } }),
    }));

const requestTables = (requests: Request[]): object[] =>
  requests.map(({ requirement, skill, constraint, native }) => ({ requirement, skill, constraint, native }));

export function lockText({ packages, requests, native, npm }: Omit<Lock, "lacking">): string {
  const head = { "lock-version": "1.0", "requires-python": "==3.14.*", "created-by": "skillcell" };
  const skillcell = {
    requests: requestTables(requests),
    native: native && { target: native.target, packages: wheelTables(native.packages) },
    npm: npm && { requests: requestTables(npm.requests), tree: npm.tree },
  };
  return `${stringify({ ...head, packages: wheelTables(packages), tool: { skillcell } }).trimEnd()}\n`;
}

/** The paths, from the folder, of all that a lock lists. */
export const lockedFiles = (lock: Lock | undefined): string[] => [
  ...(lock?.packages ?? []).map(({ file }) => file),
  ...(lock?.native?.packages ?? []).map(({ file }) => `${NATIVE_FOLDER}/${file}`),
  ...Object.values(lock?.npm?.tree ?? {}).flatMap(({ tarball }) => (tarball ? `${NPM_FOLDER}/${tarball.file}` : [])),
];
