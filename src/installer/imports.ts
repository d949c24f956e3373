/** Imports packages in the sandbox. That finds those that do not work there, and leaves the rest in the cache. */

import { UnpackedPackages } from "../backends/process/confined/packages.ts";
import { Runtimes } from "../backends/process/confined/runtime.ts";
import { Interpreters } from "../backends/process/interpreters.ts";
import type { Wheel } from "../contract/packages.ts";
import type { Runner } from "../contract/types.ts";
import { diskArchive } from "../files/disk-archive.ts";
import { type WheelFolder, WheelTree } from "../files/wheel-tree.ts";
import { moduleOf } from "../packages/check.ts";
import type { PackageFolder } from "../packages/folder.ts";
import { provides } from "../packages/known.ts";

export interface FailedImport {
  /** The package. */
  name: string;
  module: string;
  why: string;
}

const MAX_COMPILE_MS = 600_000;
const MAX_MODULES = 8;
const MAX_NAMESPACE_DEPTH = 4;
/** Packages whose top holds next to nothing, with the module that scripts import. */
const ENTRY_POINTS = new Map([
  ["matplotlib", "matplotlib.pyplot"],
  ["PIL", "PIL.Image"],
]);

/** The public modules and packages in a folder. A namespace package always imports, so what is in it counts. */
function modulesIn(folder: WheelFolder, depth = 0): string[] {
  return [...folder].flatMap(([name, child]) => {
    const module = moduleOf(name, child instanceof Map);
    if (!module || !/^[a-z]\w*$/i.test(module)) return [];
    if (!(child instanceof Map) || child.has("__init__.py")) return [module];
    return depth < MAX_NAMESPACE_DEPTH ? modulesIn(child, depth + 1).map((inner) => `${module}.${inner}`) : [];
  });
}

/** Those that are named after the package, if any are: wheels also hold stray scripts and optional plugins. */
function mainModules(wheel: Wheel): string[] {
  const all = [...new Set(modulesIn(new WheelTree(wheel.file, diskArchive(wheel)).top))];
  const named = all.filter((module) => provides(wheel.name, module));
  return (named.length > 0 ? named : all).slice(0, MAX_MODULES).map((module) => ENTRY_POINTS.get(module) ?? module);
}

/** The runner must have these wheels, and no policy, so that their code is granted nothing. */
export async function importPackages(
  runner: Runner,
  wheels: readonly Wheel[],
  say: (line: string) => void,
  signal?: AbortSignal,
): Promise<FailedImport[]> {
  const failed: FailedImport[] = [];
  for (const wheel of wheels) {
    for (const module of mainModules(wheel)) {
      if (signal?.aborted) return failed;
      say(`Importing ${module}`);
      const { error } = await runner.run({ code: `import ${module}`, timeoutMs: runner.limits.maxTimeoutMs, signal });
      if (!error || error.code === "aborted") continue;
      const raised = error.exception && `${error.exception.type}: ${error.exception.message}`;
      // After its first sentence, a refusal has advice for the author of the code that ran.
      const refusal = error.code === "needs_process" && error.message.split(/(?<=\.) /, 1).join();
      const why = refusal || raised || (error.summary ?? error.message);
      failed.push({ name: wheel.name, module, why: why.replace(/[\s\p{Cc}]+/gu, " ").trim() });
      break;
    }
  }
  return failed;
}

/** Leaves a folder's packages in the cache as confined processes get them. */
export async function unpackForProcesses(folder: PackageFolder, say: (line: string) => void): Promise<void> {
  const packages = await folder.current();
  if (process.platform !== "linux" || !packages) return;
  say("Unpacking for confined processes");
  const python = await new Runtimes(new Interpreters()).ofHost().catch(() => undefined);
  const unpacked = new UnpackedPackages(MAX_COMPILE_MS);
  await unpacked.mounts(packages, python).finally(() => unpacked.close());
}

export const describeFailure = ({ name, module, why }: FailedImport): string =>
  `${name} does not work in the sandbox: \`import ${module}\` fails. ${why}`;
