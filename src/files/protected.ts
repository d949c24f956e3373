/** Where no saver writes: what a script put there would be trusted, or run, outside the sandbox. */

import { TOOLING_FOLDERS } from "./skill-layout.ts";

export interface Protected {
  /** The real path of a file or a folder, which need not exist. */
  path: string;
  /** Finishes "it belongs to ...". */
  what: string;
  /** Set where only files of this name, in lower case, are kept out. */
  only?: string;
}

/** The name of a file that is still being written, and will take another's place. */
export const isDraft = (name: string): boolean => /^\.skillcell-[0-9a-f]{16}$/.test(name);

/** Hidden, but no program takes orders from them. `.rels` is part of every unpacked Office document. */
const HARMLESS = /^\.(?:rels|gitkeep|keep|nojekyll|ds_store)$/;

/** What agents, test runners, package managers, build tools and interpreters pick up without being told to. */
const PICKED_UP = new RegExp(
  `^(?:${[
    "(?:agents?|claude|gemini|qwen|warp|crush)(?:\\.(?:local|override))?\\.md|copilot-instructions\\.md|opencode\\.jsonc?",
    "(?:conftest|setup|noxfile|sitecustomize|usercustomize)\\.py|pyproject\\.toml|setup\\.cfg|(?:tox|pytest|mypy)\\.ini",
    "(?:uv|pytest|mise|bunfig|cargo|rust-toolchain)\\.toml|pipfile|pyvenv\\.cfg|requirements[\\w.-]*\\.txt|site-packages",
    "(?:package|package-lock|npm-shrinkwrap|deno|composer)\\.jsonc?|pnpm-(?:workspace|lock)\\.yaml|(?:yarn|uv|bun)\\.lock",
    "[^.]+\\.config\\.[cm]?[jt]s|(?:gulp|grunt)file\\.[cm]?js|binding\\.gyp|lefthook\\.ya?ml|.*\\.code-workspace",
    "(?:gnu)?makefile|(?:just|rake|gem|vagrant|jenkins|docker)file|(?:taskfile|(?:docker-)?compose(?:\\.override)?)\\.ya?ml",
    "cmakelists\\.txt|build\\.rs|go\\.(?:mod|work)|pom\\.xml|(?:build|settings)\\.gradle(?:\\.kts)?|gradlew|mvnw",
  ].join("|")})$`,
);

/** Whether other programs take code or settings from a file or folder of this name, which is in lower case. */
export const isPickedUp = (name: string): boolean =>
  name.startsWith(".") ? !HARMLESS.test(name) : TOOLING_FOLDERS.has(name) || PICKED_UP.test(name);
