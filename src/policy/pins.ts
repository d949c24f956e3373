/** Holds digests against the policy's. Each throws a `Refusal`. */

import { Refusal } from "../contract/refusal.ts";
import type { Grant } from "./grants.ts";

const REPIN = (skill: string): string => `Review the change, then pin it again: skillcell pin ${skill} --policy FILE`;

/** `actual` is absent if some file could not be read. */
export function checkPin(skill: string, { digests }: Grant, actual: string | undefined): void {
  const pinned = digests.find((digest) => digest !== actual);
  if (!pinned) return;
  const cause = actual
    ? `are not those that the policy pins: their digest is ${actual}, not ${pinned}. ${REPIN(skill)}`
    : "cannot all be read, so the policy's pin cannot be checked. Check their permissions.";
  throw new Refusal("not_allowed", `The files of "${skill}" ${cause}`);
}

/** The digest of a package folder that is empty or absent: the SHA-256 of nothing. */
export const NO_PACKAGES = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

export function checkPackagesPin(pinned: string | undefined, actual = NO_PACKAGES): void {
  if (pinned === undefined || pinned === actual) return;
  const cause = `The packages are not those that the policy pins: their digest is ${actual}, not ${pinned}.`;
  throw new Refusal("not_allowed", `${cause} ${REPIN("SKILL")}`);
}
