/** How `skillcell run` hands a result to the shell. */

import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { relative } from "node:path";
import type { ErrorCode, RunResult } from "../contract/types.ts";
import type { HostInputs } from "../files/inputs.ts";
import { findConflict, saveFiles, saveInNewFolder } from "../files/outputs.ts";
import { resultLine } from "../run/serialize.ts";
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
  not_found: 127,
  aborted: 130,
};

/** The script chose these names, so they are quoted. */
const list = (paths: readonly string[]): string =>
  paths
    .slice(0, 10)
    .map((path) => JSON.stringify(path))
    .join(", ") + (paths.length > 10 ? ", ..." : "");

export function report(result: RunResult, argv: readonly string[], inputs: HostInputs, flags: OutputFlags): void {
  const { error, stderr } = result;
  if (flags.json) {
    process.stdout.write(resultLine(result));
  } else {
    if (stderr !== "") process.stderr.write(result.stderrBytes);
    if (result.stdout !== "") process.stdout.write(result.stdoutBytes);
    // The rest of the message repeats what the script printed.
    const quoted = error?.code === "needs_process" || error?.code === "script_failed";
    const plainFailure = error?.code === "script_failed" && /^.* exited with code \d+\.(\n|$)/.test(error.message);
    if (error && !plainFailure) say(quoted ? (error.message.split("\n")[0] as string) : error.message);
    else if (result.denied.length > 0) say(`the sandbox refused: ${result.denied.join(", ")}`);
  }
  process.exitCode = result.exitCode ?? exitCodes[error?.code ?? "crashed"] ?? 125;

  const asked = (path: string): boolean => !result.ok || argv.some((argument) => argument.endsWith(path));
  const forgotten = (result.missing ?? []).filter((path) => asked(path) && existsSync(path));
  if (forgotten.length > 0) say(`${list(forgotten)} exists here, but not in the sandbox. Copy it in with --input.`);
  if (result.deleted.length > 0) say(`the script removed its copy of ${list(result.deleted)}. Yours is untouched.`);
  if (Object.keys(result.files).length > 0 && (flags.output !== undefined || !flags.json))
    save(result.files, inputs, flags);
}

function save(files: RunResult["files"], inputs: HostInputs, { output, overwrite }: OutputFlags): void {
  const isInput = (path: string, current: Buffer): boolean => current.equals(inputs.files.get(path) ?? Buffer.of());
  let folder: string;
  try {
    const conflict = output !== undefined && findConflict(files, output, overwrite ? () => true : isInput);
    if (output !== undefined && !conflict) {
      saveFiles(files, output);
      return;
    }
    if (conflict)
      say(`${list([conflict])} is in the way in ${output}${overwrite ? "" : " (--overwrite replaces files)"}`);
    folder = relative(".", saveInNewFolder(files, output ?? "."));
  } catch (error) {
    say(`cannot save in ${output ?? "this folder"}: ${(error as Error).message}`);
    folder = saveInNewFolder(files, tmpdir());
  }
  say(`saved ${list(Object.keys(files))} in ${folder}`);
}
