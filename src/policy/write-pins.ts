/** What `skillcell pin` does. */

import { existsSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { DiskSource } from "../files/disk.ts";
import { pathInside, realPath } from "../files/host-paths.ts";
import type { SkillLocation, SkillRegistry } from "../skills/registry.ts";
import { readPolicyFile } from "./file.ts";
import { FolderDigests } from "./folder-digest.ts";
import { diskFolders } from "./folders.ts";
import { keysFor } from "./grants.ts";
import { parsePolicy } from "./parse.ts";
import { NO_PACKAGES } from "./pins.ts";
import type { Policy } from "./types.ts";

/** Writes the digests of skills and of the packages into a policy file, which it makes if need be. Says what it did. */
export function writePins(
  file: string,
  skills: readonly SkillLocation[],
  registry: SkillRegistry,
  packages = NO_PACKAGES,
): string[] {
  const exists = existsSync(file);
  // As it was written, so that its keys keep their order.
  const policy = (exists ? readPolicyFile(file).value : { version: 1 }) as Policy;
  parsePolicy(policy, file);
  const folder = dirname(resolve(file));
  const entries = new Map(Object.entries(policy.skills ?? {}));
  const report = (what: string, before: string | undefined, digest: string): string =>
    `${before === digest ? "unchanged" : before ? "changed  " : "pinned   "}  ${digest}  ${what}`;

  const served = registry.discover().skills;
  const lines = skills.flatMap((skill) => {
    const { dir } = skill;
    // It may have been asked for by the name of a link to it, which no key can stand for.
    const located = registry.locate(skill.name);
    const { name } = located?.dir === dir ? located : skill;
    // A skill has a plugin only where the search finds it through one.
    const { plugin } = served.find((other) => other.dir === dir) ?? skill;
    if (pathInside(plugin?.dir ?? dir, realPath(file)) !== undefined) {
      throw new Error(`${file} is inside "${name}", so writing the digest would change it. Keep the policy elsewhere.`);
    }
    const digest = new FolderDigests().scan({ dir, plugin })?.digest;
    if (!digest) throw new Error(`The files of "${name}" cannot all be read. Check their permissions.`);
    const subject = { name, root: dir, source: new DiskSource(dir), plugin };
    // The entry of a name belongs to the folder that the name leads to, and not to a namesake.
    const namesake = skills.some((other) => other.name === name && other.dir !== dir);
    const leadsTo = registry.locate(name)?.dir ?? (namesake ? undefined : dir);
    const keys = keysFor([...entries.keys()], subject, diskFolders(registry.foldersNamed, folder), leadsTo === dir);
    const path = `./${relative(realPath(folder), dir).replaceAll("\\", "/")}`.replace("./../", "../");
    if (keys.length === 0) keys.push(leadsTo === dir ? name : path);
    return keys.map((key) => {
      const entry = entries.get(key);
      entries.set(key, { ...entry, digest });
      return report(key, entry?.digest, digest);
    });
  });

  const target = exists ? realpathSync(file) : file;
  const text = `${JSON.stringify({ ...policy, packages, skills: Object.fromEntries(entries) }, null, 2)}\n`;
  // A server that starts meanwhile reads the old policy or the new one, and never half of one.
  writeFileSync(`${target}.${process.pid}`, text, { flag: "wx", mode: exists ? statSync(target).mode : undefined });
  renameSync(`${target}.${process.pid}`, target);
  return [...lines, report("the packages", policy.packages, packages)];
}
