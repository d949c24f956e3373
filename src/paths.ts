import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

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

export const cacheDir = (): string => join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "skillcell");
