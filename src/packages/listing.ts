/** A folder's packages as the commands show them. */

import type { InstalledPackage, Wheel } from "../contract/packages.ts";
import { NATIVE_FOLDER, NPM_FOLDER } from "./folder.ts";
import type { Lock } from "./lock.ts";
import { npmNameAt } from "./npm-lock.ts";

export interface Listed extends InstalledPackage {
  /** Absent for the sandbox's wheels. */
  kind?: "native" | "npm";
}

export interface ListedFile extends Listed {
  /** Its path from the package folder. */
  file: string;
  sha256: string;
}

export const listWheel = ({ name, version, file, digest }: Wheel): ListedFile => ({
  name,
  version,
  file,
  sha256: digest,
});

/** A pure wheel that serves the sandbox and the host alike is listed once. */
export function listLock({ packages, native, npm }: Lock): ListedFile[] {
  const wheels = packages.map(({ name, version, file, sha256 }) => ({ name, version, file, sha256 }));
  const forHost = (native?.packages ?? [])
    .filter(({ sha256 }) => !wheels.some((wheel) => wheel.sha256 === sha256))
    .map(
      ({ name, version, file, sha256 }): ListedFile => ({
        name,
        version,
        kind: "native",
        file: `${NATIVE_FOLDER}/${file}`,
        sha256,
      }),
    );
  const forNode = new Map<string, ListedFile>();
  for (const [path, entry] of Object.entries(npm?.tree ?? {})) {
    if (!entry.tarball) continue;
    const [file, { sha256 }] = [`${NPM_FOLDER}/${entry.tarball.file}`, entry.tarball];
    forNode.set(file, { name: npmNameAt(path, entry), version: entry.version, kind: "npm", file, sha256 });
  }
  return [...wheels, ...forHost, ...forNode.values()];
}
