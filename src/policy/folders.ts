import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { Folders } from "./grants.ts";

/** A relative path in the policy starts at `policyFolder`, and one in `allowProcess` at the working directory. */
export function diskFolders(named: Folders["named"], policyFolder = "."): Folders {
  return {
    named,
    follow(path, from) {
      const absolute = resolve(from === "policy" ? policyFolder : ".", path);
      return () => (existsSync(absolute) ? realpathSync.native(absolute) : undefined);
    },
  };
}
