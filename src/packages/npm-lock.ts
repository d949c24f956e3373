/** The folder's JavaScript packages, as `pylock.toml` records them: npm's own lock, with a file for each entry. */

import * as z from "zod/mini";

const NAME = String.raw`(?:@[a-z\d~][\w.~-]*/)?[a-z\d~][\w.~-]*`;
const TYPED = new RegExp(`^npm:(${NAME})(?:@(.+))?$`, "i");
/** A version, a range or a tag. npm would take anything else for a path, a URL or a repository. */
const RANGE = /^(?!\.)(?!.*\.(?:tgz|tar|gz)$)[\w .*^~<>=|+-]*$/i;

export const isNpmRequirement = (text: string): boolean => text.startsWith("npm:");
export const isRegistryRange = (range: string): boolean => RANGE.test(range);

/** Reads `npm:docx` or `npm:docx@^9`. Anything but a name in a registry gives `undefined`. */
export function parseNpmRequirement(text: string): { name: string; range: string } | undefined {
  const [, name, range = "*"] = TYPED.exec(text) ?? [];
  return name && isRegistryRange(range) ? { name, range } : undefined;
}

const matching = (pattern: RegExp) => z.string().check(z.regex(pattern));
const ranges = z.optional(z.record(z.string(), z.string()));
const names = z.optional(z.union([z.string(), z.array(z.string())]));
const flag = z.optional(z.boolean());

const entrySchema = z.object({
  /** Present where it is installed under another name. */
  name: z.optional(matching(new RegExp(`^${NAME}$`, "i"))),
  version: matching(/^\d[\w.+-]*$/),
  integrity: z.optional(z.string()),
  dependencies: ranges,
  optionalDependencies: ranges,
  peerDependencies: ranges,
  peerDependenciesMeta: z.optional(z.record(z.string(), z.object({ optional: flag }))),
  bundleDependencies: z.optional(z.array(z.string())),
  bin: z.optional(z.record(z.string(), z.string())),
  os: names,
  cpu: names,
  libc: names,
  optional: flag,
  inBundle: flag,
  hasInstallScript: flag,
  /** Absent for a package that is for another platform, or that comes inside another. */
  tarball: z.optional(z.object({ file: matching(/^[\w~][\w.+~-]*\.tgz$/), sha256: z.string() })),
});

/** By where each is installed, such as `node_modules/a/node_modules/b`. */
export const npmTreeSchema = z.record(
  matching(new RegExp(`^node_modules/${NAME}(?:/node_modules/${NAME})*$`, "i")),
  entrySchema,
);
export type NpmEntry = z.infer<typeof entrySchema>;
export type NpmTree = Record<string, NpmEntry>;

export const npmNameAt = (path: string, { name }: NpmEntry): string => name ?? path.replace(/^.*node_modules\//, "");

/** The part of a tree that these top-level packages need, found as Node finds it: in the nearest `node_modules`. */
export function neededBy(tree: NpmTree, tops: readonly string[]): NpmTree {
  const needed = new Set(tops.map((name) => `node_modules/${name}`));
  for (const path of needed) {
    const { dependencies, optionalDependencies, peerDependencies = {}, peerDependenciesMeta } = tree[path] ?? {};
    const peers = Object.keys(peerDependencies).filter((name) => !peerDependenciesMeta?.[name]?.optional);
    const folders = path
      .split(/(?<=\/|^)node_modules\//)
      .map((_, at, all) => all.slice(0, at + 1).join("node_modules/"));
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      const candidates = folders.map((folder) => `${folder.replace(/(?<=[^/])$/, "/")}node_modules/${name}`);
      const nearest = candidates.findLast((candidate) => tree[candidate]);
      if (nearest) needed.add(nearest);
    }
  }
  return Object.fromEntries(Object.entries(tree).filter(([path]) => needed.has(path)));
}
