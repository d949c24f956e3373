import { existsSync, realpathSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";

export interface GrantSubject {
  name: string;
  /** The real path of the skill's folder. */
  dir: string;
  /** Relative to the skill, with `/` separators. */
  script: string;
}

export type GrantVerdict = { kind: "granted" | "not_granted" } | { kind: "refused"; message: string };

export interface Grants {
  check(subject: GrantSubject): GrantVerdict;
}

interface NamedGrant {
  name: string;
  script: string | undefined;
  /** The only folder that had the name at the last search. Any other folder is always searched for again. */
  sole?: { dir: string; until: number };
}

/** Searching every skill folder can take longer than a run, so a name found to be unique is trusted for this long. */
const recheckMs = 1000;

/**
 * Decides which scripts run as a host process. An entry is `name`, `name/script.py`, or the path of a skill's folder
 * or of one of its scripts. Any skill can claim any name, so a name counts only while exactly one folder has it.
 */
export function createGrants(allowProcess: readonly string[], foldersNamed: (name: string) => string[]): Grants {
  const paths: string[] = [];
  const named: NamedGrant[] = [];
  for (const entry of allowProcess) {
    const [name = "", ...rest] = entry.split(/[\\/]/);
    const isPath = isAbsolute(entry) || name.startsWith(".") || (rest.length > 0 && !/\.py$/i.test(entry));
    if (isPath) paths.push(resolve(entry));
    else named.push({ name, script: rest.join("/") || undefined });
  }

  return {
    check(subject) {
      if (paths.some((path) => pathCovers(path, subject))) return { kind: "granted" };
      let verdict: GrantVerdict = { kind: "not_granted" };
      for (const grant of named) {
        if (!nameCovers(grant, subject)) continue;
        if (grant.sole?.dir === subject.dir && performance.now() < grant.sole.until) return { kind: "granted" };
        const folders = new Set([subject.dir, ...foldersNamed(grant.name)]);
        grant.sole = folders.size === 1 ? { dir: subject.dir, until: performance.now() + recheckMs } : undefined;
        if (grant.sole) return { kind: "granted" };
        verdict = {
          kind: "refused",
          message:
            `The process grant for "${grant.name}" is refused, because ${folders.size} folders have that name: ` +
            `${[...folders].join(", ")}. Grant the one you trust by its path.`,
        };
      }
      return verdict;
    },
  };
}

function pathCovers(path: string, { dir, script }: GrantSubject): boolean {
  if (!existsSync(path)) return false;
  const real = realpathSync(path);
  return real === dir || real === join(dir, script);
}

function nameCovers(grant: NamedGrant, { name, dir, script }: GrantSubject): boolean {
  if (grant.name !== name && grant.name !== basename(dir)) return false;
  if (grant.script === undefined) return true;
  // As in a request, a file in scripts/ wins, so that one grant never covers two files.
  return script === (existsSync(join(dir, "scripts", grant.script)) ? `scripts/${grant.script}` : grant.script);
}
