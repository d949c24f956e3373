/** The files that lie among others but are not to be handed out with them. */

import { TOOLING_FOLDERS } from "../skills/layout.ts";
import type { Source } from "./source.ts";

const SECRET =
  /^\.(?:env(?:\.(?!(?:.*\.)?(?:example|sample|template)$).*)?|envrc|git|hg|svn|ssh|aws|gnupg|netrc|npmrc|pypirc|git-credentials)$/i;

/** Credentials, and version control, which holds every credential that was ever committed. */
export const isSecret = (name: string): boolean => SECRET.test(name);

/** Of a skill, neither these nor its installed packages are for a model or a caller to read. */
export const isPrivate = (name: string): boolean => isSecret(name) || TOOLING_FOLDERS.has(name.toLowerCase());

/** A plugin is often a whole repository, with settings and tokens in files such as `.mcp.json`. */
export const isHidden = (name: string): boolean => name.startsWith(".") || isPrivate(name);

/** A skill without its private files, nor the links to them. */
export function withoutPrivate(skill: Source, hides = isPrivate): Source {
  const shown = new WeakMap<object, ReturnType<Source["list"]>>();
  return {
    list(folder) {
      const all = skill.list(folder);
      const entries =
        shown.get(all) ??
        new Map(
          [...all].filter(
            ([name, entry]) =>
              !hides(name) && !(entry.kind === "link" && entry.target.split("/").some((part) => hides(part))),
          ),
        );
      shown.set(all, entries);
      return entries;
    },
    size: (file) => skill.size(file),
    read: (file) => skill.read(file),
  };
}
