/** Installs the package folder's wheels for a native Python. No code of theirs runs. */

import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isPure, type Packages, type Wheel } from "../../../contract/packages.ts";
import { diskArchive } from "../../../files/disk-archive.ts";
import { eachInSlices } from "../../../files/slices.ts";
import { walk } from "../../../files/walk.ts";
import { WheelSource } from "../../../files/wheels.ts";
import { nativeTarget } from "../../../packages/tags.ts";
import { type PythonRuntime, VENV } from "./runtime.ts";

/** Where the packages' commands are, among the packages. No module can have this name. */
export const COMMANDS = ".bin";
/** Python would import these at its start, and a wheel runs only when a script imports it. */
const STARTUP = /^(?:site|user)customize(?:[./]|$)/;
const SHEBANG = `#!${VENV}/bin/python3`;

/** Whether the folder has wheels that were chosen for this very Python. */
export const hasNativeWheels = (packages: Packages | undefined, { release }: PythonRuntime): boolean =>
  packages?.native?.target === nativeTarget(release);

/** Those, and the pure ones of the sandbox. Its others are compiled for it alone. */
export function wheelsFor(packages: Packages, python: PythonRuntime): Wheel[] {
  const native = hasNativeWheels(packages, python) ? (packages.native?.wheels ?? []) : [];
  const isFree = ({ name }: Wheel): boolean => !native.some((wheel) => wheel.name === name);
  return [...native, ...packages.wheels.filter((wheel) => isPure(wheel) && isFree(wheel))];
}

export async function unpackWheels(wheels: readonly Wheel[], folder: string): Promise<void> {
  const source = new WheelSource({ digest: "", wheels }, diskArchive);
  const commands = new Map<string, Uint8Array | string>();
  await eachInSlices(
    walk(source, "", ({ place }) => STARTUP.test(place) || place === COMMANDS),
    ({ kind, path }) => {
      if (kind !== "file") return mkdirSync(join(folder, path), { recursive: true });
      const content = source.read(path);
      const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
      const script = /^[^/]+\.data\/scripts\/([^/]+)$/.exec(path)?.[1];
      if (script) return commands.set(script, withInterpreter(bytes));
      if (/^[^/]+\.dist-info\/entry_points\.txt$/.test(path))
        for (const [name, text] of consoleScripts(bytes.toString())) commands.set(name, text);
      // Some packages bring programs, and start them.
      const isProgram = ["#!", "\x7fELF"].some((start) => bytes.toString("latin1", 0, start.length) === start);
      return writeFileSync(join(folder, path), bytes, { mode: isProgram ? 0o755 : 0o644 });
    },
  );
  mkdirSync(join(folder, COMMANDS));
  for (const [name, content] of commands) writeFileSync(join(folder, COMMANDS, name), content, { mode: 0o755 });
}

/** A wheel's script starts with `#!python`, for the installer to replace. */
function withInterpreter(script: Buffer): Buffer {
  const isPython = script.toString("latin1", 0, 8) === "#!python";
  return isPython ? Buffer.concat([Buffer.from(SHEBANG), script.subarray(script.indexOf("\n"))]) : script;
}

/** The name and the text of a script for each `name = module:function` under `[console_scripts]`. */
function consoleScripts(entryPoints: string): [string, string][] {
  const section = entryPoints.split(/^(?=\[)/m).find((part) => part.startsWith("[console_scripts]")) ?? "";
  const lines = section.matchAll(/^[ \t]*(\w[\w.+-]*)[ \t]*=[ \t]*([\w.]+)[ \t]*:[ \t]*(\w+)([\w.]*)/gm);
  return Array.from(lines, ([, name = "", module, object, attributes]) => [
    name,
    `${SHEBANG}\nimport sys\nfrom ${module} import ${object}\nif __name__ == "__main__":\n    sys.exit(${object}${attributes}())\n`,
  ]);
}

/**
 * Runs cannot write bytecode, so each would compile all that it imports. Compiling runs nothing, and may fail. Runs give
 * the same results before it has finished, so it does not keep the host's process alive.
 */
export function compileWheels(folder: string, python: string, signal: AbortSignal): Promise<unknown> {
  const args = ["-I", "-S", "-m", "compileall", "-qq", "-x", "/tests/", "."];
  const child = spawn(python, args, { cwd: folder, env: {}, stdio: "ignore", signal });
  child.unref();
  return new Promise((resolve) => child.once("error", resolve).once("exit", resolve));
}
