/** Holds digests against the policy's. Each throws a `Refusal`. */

import { LRUCache } from "lru-cache";
import { Refusal } from "../contract/refusal.ts";
import { quoted } from "../files/quote.ts";
import { type Contents, matchesPin } from "./digest.ts";
import type { Grant } from "./grants.ts";
import { explainMismatch } from "./mismatch.ts";

const REPIN = (skill: string): string => `Review the change, then pin it again: skillcell pin ${skill} --policy FILE`;

/** By pin: what it last matched. */
const matched = new LRUCache<string, Contents>({ max: 200 });

/** `actual` is absent if some file could not be read. */
export function checkPin(skill: string, { digests }: Grant, actual: Contents | undefined): void {
  const refuse = (...sentences: string[]): never => {
    throw new Refusal("not_allowed", `The files of "${skill}" ${sentences.join(" ")}`);
  };
  for (const pin of digests) {
    if (!actual) refuse("cannot all be read, so the policy's pin cannot be checked. Check their permissions.");
    else if (matchesPin(actual, pin)) matched.set(pin, actual);
    else {
      const cause = `are not those that the policy pins: their digest is ${actual.digest}, not ${pin}.`;
      refuse(cause, ...explainMismatch(actual, pin, matched.get(pin)), REPIN(skill));
    }
  }
}

/** A plain process works in the skill's own folder, where nothing can be hidden from it. */
export function checkNoClutter(skill: string, clutter: readonly string[]): void {
  if (clutter.length === 0) return;
  const cause = `The pin of "${skill}" does not cover ${quoted(clutter)}, which an unconfined process would see.`;
  throw new Refusal("not_allowed", `${cause} Delete ${clutter.length > 1 ? "them" : "it"}.`);
}

/** The digest of a package folder that is empty or absent: the SHA-256 of nothing. */
export const NO_PACKAGES = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

export function checkPackagesPin(pinned: string | undefined, actual = NO_PACKAGES): void {
  if (pinned === undefined || pinned === actual) return;
  const cause = `The packages are not those that the policy pins: their digest is ${actual}, not ${pinned}.`;
  throw new Refusal("not_allowed", `${cause} ${REPIN("SKILL")}`);
}
