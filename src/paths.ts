import { existsSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";

const NO_HOME = "/nonexistent";

let root: string | undefined;

/** This file is one folder deep, both as source and in the bundles. An application's bundler moves it elsewhere. */
function findRoot(): string {
  // Bundlers try to follow `new URL(path, import.meta.url)`, and would fail the build with a message of their own.
  const here: string | undefined = import.meta.dirname;
  if (here && existsSync(join(here, "../src/sandbox/guest"))) return join(here, "../");
  throw new Error(
    "skillcell cannot find its own files, as happens when it is bundled. Mark the package as external, and deploy " +
      'all of node_modules/skillcell. Next.js: serverExternalPackages: ["skillcell"]. esbuild: --external:skillcell. ' +
      'webpack: target: "node20", externalsType: "import", externals: [/^skillcell(\\/|$)/].',
  );
}

/** A path inside the installed package. */
export function packagePath(relative: string): string {
  root ??= findRoot();
  return join(root, relative);
}

/**
 * A container's user may have neither `HOME` nor an entry in `passwd`. It gets a folder that does not exist, as a
 * system account does. An empty `HOME` counts as none, or the current folder would stand in for it.
 */
export function homeFolder(): string {
  try {
    return homedir() || userInfo().homedir || NO_HOME;
  } catch {
    return NO_HOME;
  }
}

export const cacheDir = (): string => join(process.env.XDG_CACHE_HOME || join(homeFolder(), ".cache"), "skillcell");
