import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { NATIVE_FOLDER } from "../packages/folder.ts";
import type { BuiltFrom, Locked } from "../packages/lock.ts";
import { hashFile, openWheel } from "../packages/scan.ts";
import type { State } from "../packages/state.ts";
import { parseWheelName } from "../packages/tags.ts";
import type { Builder } from "./build.ts";
import { isRemote } from "./client.ts";
import type { HostPython } from "./host-python.ts";
import type { Offer } from "./links.ts";
import { type Chosen, Unbuildable } from "./resolve.ts";
import { type Fetched, headersOf, type Supply } from "./supply.ts";
import type { Want } from "./wants.ts";

export interface Held extends Chosen {
  /** Otherwise it was missing or changed, and has been fetched again. */
  present: boolean;
}

async function inPlace(path: string, forSandbox = true): Promise<Fetched> {
  const { wheel, inspected } = await openWheel(path, forSandbox);
  return { wheel, path, metadata: headersOf(inspected.info("METADATA")) };
}

function offerFor({ name, version, file }: Pick<Offer, "name" | "version" | "file">, location: string): Offer {
  return { name, version, file, location, tag: parseWheelName(file)?.tag };
}

/** A lock's URL, or its path from the folder. */
export const locationOf = (dir: string, origin: string): string => (isRemote(origin) ? origin : resolve(dir, origin));

/** Builds a wheel again, from the same source with the same tools, unless `--find-links` has it. */
async function rebuild(
  locked: Locked,
  from: BuiltFrom,
  offer: Offer,
  supply: Supply,
  builder: Builder,
): Promise<Fetched> {
  const { name, file, sha256 } = locked;
  const linked = (await supply.linked(name)).find((other) => other.file === file);
  if (linked && !isRemote(linked.location) && (await hashFile(linked.location)) === sha256) return supply.fetch(linked);
  const source = await supply.findExact({ ...offer, file: from.file }, from.sha256, async (found) => {
    await supply.download(found);
    return found;
  });
  const remedy = "Name a folder that has the wheel with --find-links.";
  const built = await builder.build(source, from.builtWith).catch((error: Error) => {
    throw error instanceof Unbuildable
      ? new Error(`${file} could not be built again: ${error.message}. ${remedy}`)
      : error;
  });
  if (built.wheel.digest !== sha256)
    throw new Error(`${file} was built again, and does not match its hash in pylock.toml. ${remedy}`);
  return built;
}

/** The wheels that the folder should have now, but for those that a file among `typed` replaces. */
export function heldWheels(
  { dir, files, lock }: State,
  supply: Supply,
  builder: Builder,
  typed: Want[],
): Promise<Held[]> {
  if (!lock) {
    return Promise.all(
      files.map(async (file) => {
        const fetched = await inPlace(join(dir, file));
        const { name, version } = fetched.wheel;
        return { ...fetched, offer: offerFor({ name, version, file }, fetched.path), dependencies: [], present: true };
      }),
    );
  }
  // Downloads go on together, and builds one at a time.
  let builds: Promise<unknown> = Promise.resolve();
  const restore = (locked: Locked, offer: Offer): Promise<Fetched> => {
    const { source, sha256 } = locked;
    if (!source) return supply.findExact(offer, sha256, (found) => supply.fetch(found));
    const building = builds.then(() => rebuild(locked, source, offer, supply, builder));
    builds = building;
    return building;
  };
  const holding = lock.packages.map(async (locked): Promise<Held[]> => {
    const { name, file, sha256, origin, dependencies, source } = locked;
    const path = join(dir, file);
    const offer = offerFor(locked, locationOf(dir, origin));
    const present = files.includes(file) && (await hashFile(path)) === sha256;
    if (!present && typed.some((want) => want.offer?.name === name)) return [];
    const elsewhere = offer.location === path ? { ...offer, location: "" } : offer;
    return [
      {
        ...(await (present ? inPlace(path, false) : restore(locked, elsewhere))),
        source,
        offer,
        dependencies,
        present,
      },
    ];
  });
  return Promise.all(holding).then((lists) => lists.flat());
}

/** The same for the host's wheels. With `host`, only for those that it can use. */
export function heldNative(
  state: State,
  supply: Supply,
  builder: Builder,
  typed: Want[],
  host?: HostPython,
): Promise<Held[]> {
  const dir = join(state.dir, NATIVE_FOLDER);
  const all = state.lock?.native?.packages ?? [];
  const packages = all.filter((locked) => !host || host.takes([offerFor(locked, "")]).length > 0);
  const files = packages.map(({ file }) => file).filter((file) => existsSync(join(dir, file)));
  return heldWheels({ dir, files, lock: { packages, lacking: [], requests: [] } }, supply, builder, typed);
}
