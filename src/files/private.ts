/** The files that lie among others but are not to be handed out with them. */

import { TOOLING_FOLDERS } from "./skill-layout.ts";
import { joinPath, type Source } from "./source.ts";

const SECRET =
  /^\.(?:env(?:\.(?!(?:.*\.)?(?:example|sample|template)$).*)?|envrc|git|hg|svn|ssh|aws|gnupg|netrc|npmrc|pypirc|git-credentials)$/i;

/** Credentials, and version control, which holds every credential that was ever committed. */
export const isSecret = (name: string): boolean => SECRET.test(name);

/** What a file manager leaves in a folder that it has shown. Only a regular file counts as such. */
export const isClutter = (name: string): boolean => [".DS_Store", "Thumbs.db", "desktop.ini"].includes(name);

/** Of a skill, neither these nor its installed packages are for a model or a caller to read. */
export const isPrivate = (name: string): boolean => isSecret(name) || TOOLING_FOLDERS.has(name.toLowerCase());

/** A plugin is often a whole repository, with settings and tokens in files such as `.mcp.json`. */
export const isHidden = (name: string): boolean => name.startsWith(".") || isPrivate(name);

export const holdsSecrets = (skill: Source, folder = ""): boolean =>
  [...skill.list(folder)].some(
    ([name, { kind }]) =>
      isSecret(name) || (kind === "folder" && !isPrivate(name) && holdsSecrets(skill, joinPath(folder, name))),
  );

/** A skill without its private files and the `folders` named, nor the links to them, and without clutter. */
export function withoutPrivate(skill: Source, hides = isPrivate, folders: readonly string[] = []): Source {
  const isOut = (path: string): boolean =>
    path.split("/").some((name) => hides(name)) || folders.some((folder) => `${path}/`.startsWith(`${folder}/`));
  const shown = new WeakMap<object, ReturnType<Source["list"]>>();
  return {
    list(folder) {
      const all = skill.list(folder);
      const entries =
        shown.get(all) ??
        new Map(
          [...all].filter(
            ([name, entry]) =>
              !isOut(joinPath(folder, name)) &&
              !(entry.kind === "file" && isClutter(name)) &&
              !(entry.kind === "link" && isOut(entry.target)),
          ),
        );
      shown.set(all, entries);
      return entries;
    },
    size: (file) => skill.size(file),
    version: skill.version?.bind(skill),
    read: (file) => skill.read(file),
    open: (file) => skill.open?.(file),
  };
}
