/** How `run` and `exec` hand a result to the shell. */

import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import type { ErrorCode, RunResult } from "../contract/types.ts";
import type { HostFolder, Staged } from "../files/host-folder.ts";
import { isFolder, pathInside, realPath } from "../files/host-paths.ts";
import { quoted } from "../files/quote.ts";
import type { ProtectedOptions } from "../run/protected-paths.ts";
import { remarksOn } from "../run/remarks.ts";
import { resultLine } from "../run/serialize.ts";
import { splitDisplays } from "./displays.ts";
import { say } from "./say.ts";

export interface OutputFlags {
  output?: string;
  overwrite?: boolean;
  json?: boolean;
}

/** For a script that did not exit by itself. They follow `timeout(1)` and the shells. */
const exitCodes: Partial<Record<ErrorCode, number>> = {
  invalid_request: 2,
  timeout: 124,
  not_allowed: 126,
  needs_process: 126,
  not_found: 127,
  aborted: 130,
};

/** Refuses an `--output` that could not take a file, before there is any to lose. */
export async function checkOutput(output: string, options: ProtectedOptions): Promise<void> {
  const { causeOf, protectedPaths, protectorOf } = await import("./saving.ts");
  const folder = realPath(output);
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    if (output === "") throw new Error("it is empty");
    if (!isFolder(nearest)) throw new Error(`${nearest === folder ? "it" : nearest} is not a folder`);
    accessSync(nearest, constants.W_OK | constants.X_OK);
    const around = protectorOf(folder, await protectedPaths(options, folder));
    if (around) throw new Error(`it is part of ${around.what}, which a run may not change`);
  } catch (error) {
    throw new Error(`--output ${output} cannot be used: ${causeOf(error)}. Nothing was run.`);
  }
}

export async function report(
  result: RunResult,
  staged: Staged,
  here: HostFolder,
  flags: OutputFlags,
  options: ProtectedOptions,
): Promise<void> {
  const { error } = result;
  // Its own code would pass for an answer: 0 for "all is well", or 1 for "there are findings".
  const refused = error?.code === "needs_process" && options.onRefusal !== "report";
  process.exitCode = refused ? 126 : (result.exitCode ?? exitCodes[error?.code ?? "crashed"] ?? 125);
  const { pictures, text } = splitDisplays(result, staged.inputs.files.keys());
  let printedFiles = false;
  if (flags.json) {
    const line = resultLine(result);
    printedFiles = line.whole && (await new Promise((resolve) => process.stdout.write(line.text, resolve))) == null;
    if (!line.whole) process.stdout.write(line.text);
    if (!printedFiles) process.exitCode ||= 1;
  } else {
    // The rest of the output has been shown as it came.
    if (text) process.stdout.write(text);
    const summary = result.exitCode === null ? (error?.summary ?? error?.message) : error?.summary;
    for (const line of [summary, ...remarksOn(result)]) if (line) say(line);
  }
  for (const note of here.notesOn(result, staged)) say(note);

  const { output, overwrite } = flags;
  const files = { ...result.files, ...pictures };
  const wrote = [files, result.fileInfo, result.tmpFiles].some((paths) => Object.keys(paths).length > 0);
  if (!wrote || (printedFiles && output === undefined)) return;
  const { deliver, protectedPaths } = await import("./saving.ts");
  const folder = realPath(output ?? ".");
  const names = Object.keys(pictures);
  if (names.length > 0) say(`what the run showed is among its files, as ${quoted(names)}`);
  const { notes, failed } = await deliver(Object.assign(result, { files }), staged, here, {
    folder,
    direct: output !== undefined,
    rescue: true,
    replace: overwrite ? "any" : "inputs",
    protect: () => protectedPaths(options, folder),
    show: (path) => (pathInside(here.root, path) ?? path) || "this folder",
  });
  // In the manner of the other lines on stderr.
  for (const { text, plain } of notes) if (!plain) say(text.replace(/^./, (first) => first.toLowerCase()));
  if (failed) process.exitCode ||= 1;
}
