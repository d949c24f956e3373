/** The folder's `pylock.toml`, in the format of PEP 751. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import * as z from "zod/mini";
import { BadWheel } from "../contract/packages.ts";
import { LOCK_FILE } from "./folder.ts";
import { normalName } from "./names.ts";
import { fitsSandbox, parseWheelName } from "./tags.ts";

/** Something that the folder must go on satisfying. */
export interface Request {
  requirement: string;
  /** The skill that needs it. Without one, the user asked for it. */
  skill?: string;
  /** It limits a version, and asks for nothing. */
  constraint?: boolean;
}

export interface Locked {
  name: string;
  version: string;
  file: string;
  sha256: string;
  /** A URL, or a path from the folder. */
  origin: string;
  dependencies: string[];
}

export interface Lock {
  packages: Locked[];
  requests: Request[];
}

const text = z.optional(z.string());
const fileSchema = z.object({ name: text, url: text, path: text, hashes: z.object({ sha256: z.string() }) });
const requestSchema = z.object({ requirement: z.string(), skill: text, constraint: z.optional(z.boolean()) });
const lockSchema = z.object({
  "lock-version": z.string().check(z.regex(/^1\./)),
  packages: z.optional(
    z.array(
      z.object({
        name: z.string(),
        marker: text,
        dependencies: z.optional(z.array(z.object({ name: z.string() }))),
        wheels: z.optional(z.array(fileSchema)),
      }),
    ),
  ),
  tool: z.optional(z.object({ skillcell: z.optional(z.object({ requests: z.array(requestSchema) })) })),
});

/** Another tool's lock works too, if each package that it always needs has a wheel for the sandbox. */
export function readLock(dir: string): Lock | undefined {
  const path = join(dir, LOCK_FILE);
  try {
    const { data, error } = lockSchema.safeParse(parse(new TextDecoder().decode(readFileSync(path))));
    if (!data) throw new Error(`${error.issues[0]?.path.join(".")} is missing or wrong`);
    const packages = (data.packages ?? []).flatMap(({ name, marker, dependencies = [], wheels = [] }): Locked[] => {
      for (const { name: given, url, path, hashes } of wheels) {
        const origin = url ?? path ?? "";
        const file = given ?? decodeURIComponent(origin.replace(/^.*[\\/]/, ""));
        const named = parseWheelName(file);
        if (!named || !fitsSandbox(named.tag, named.name)) continue;
        const needs = dependencies.map((other) => normalName(other.name));
        const sha256 = hashes.sha256.toLowerCase();
        return [{ name: named.name, version: named.version, file, sha256, origin, dependencies: needs }];
      }
      if (marker) return [];
      throw new Error(`it has no wheel of ${name} for the sandbox`);
    });
    return {
      packages,
      requests: data.tool?.skillcell?.requests ?? packages.map(({ name }) => ({ requirement: name })),
    };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    const why = (error as Error).message.split("\n", 1).join();
    throw new BadWheel(`${path} cannot be used: ${why}. Mend it, or delete it to use the wheels as they are.`);
  }
}

export function lockText({ packages, requests }: Lock): string {
  const entries = packages
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, version, file, sha256, origin, dependencies }) => ({
      name,
      version,
      ...(dependencies.length > 0 && { dependencies: dependencies.map((other) => ({ name: other })) }),
      wheels: [{ name: file, [/^https?:/.test(origin) ? "url" : "path"]: origin, hashes: { sha256 } }],
    }));
  const head = { "lock-version": "1.0", "requires-python": "==3.14.*", "created-by": "skillcell" };
  const plain = requests.map(({ requirement, skill, constraint }) => ({ requirement, skill, constraint }));
  return `${stringify({ ...head, packages: entries, tool: { skillcell: { requests: plain } } }).trimEnd()}\n`;
}
