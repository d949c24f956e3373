import { join, resolve } from "node:path";
import { hashFile, openWheel } from "../packages/scan.ts";
import type { State } from "../packages/state.ts";
import { isRemote } from "./client.ts";
import type { Chosen } from "./resolve.ts";
import { type Fetched, headersOf, type Supply } from "./supply.ts";
import type { Want } from "./wants.ts";

export interface Held extends Chosen {
  /** Otherwise it was missing or changed, and has been fetched again. */
  present: boolean;
}

async function inPlace(path: string): Promise<Fetched> {
  const { wheel, inspected } = await openWheel(path);
  return { wheel, path, metadata: headersOf(inspected.info("METADATA")) };
}

/** The wheels that the folder should have now, but for those that a file among `typed` replaces. */
export function heldWheels({ dir, files, lock }: State, supply: Supply, typed: Want[]): Promise<Held[]> {
  if (!lock) {
    return Promise.all(
      files.map(async (file) => {
        const fetched = await inPlace(join(dir, file));
        const { name, version } = fetched.wheel;
        return { ...fetched, offer: { name, version, file, location: fetched.path }, dependencies: [], present: true };
      }),
    );
  }
  const holding = lock.packages.map(async ({ name, version, file, sha256, origin, dependencies }): Promise<Held[]> => {
    const path = join(dir, file);
    const offer = { name, version, file, sha256, location: isRemote(origin) ? origin : resolve(dir, origin) };
    const present = files.includes(file) && (await hashFile(path)) === sha256;
    if (!present && typed.some((want) => want.offer?.name === name)) return [];
    const elsewhere = offer.location === path ? { ...offer, location: "" } : offer;
    return [{ ...(await (present ? inPlace(path) : supply.fetchExact(elsewhere))), offer, dependencies, present }];
  });
  return Promise.all(holding).then((lists) => lists.flat());
}
