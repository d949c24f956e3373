/** A result on its way back: a line of JSON, then every stream and file as it is, then a state and the displays. Nothing large is encoded. */

import type { FileAttributes, Outcome } from "../contract/backend.ts";
import type { RunResult } from "../contract/types.ts";
import { encodeDisplays } from "../run/displays.ts";
import { notStarted, resultOf } from "../run/result.ts";
import type { Reply } from "./protocol.ts";

/** Redis takes no value past 512 MiB. */
const MAX_BYTES = 500 * 1024 * 1024;
const TOO_LARGE = "The result is too large for the queue. Give the script less work.";

type Sizes = [path: string, size: number][];

type Head = Pick<
  Reply,
  | "value"
  | "unsaved"
  | "differsAt"
  | "runId"
  | "exitCode"
  | "error"
  | "backend"
  | "replay"
  | "deleted"
  | "refused"
  | "missingModules"
  | "missing"
  | "fromSkill"
> & { stdout: number; stderr: number; state?: number; files: Sizes; tmpFiles: Sizes } & Pick<
    Outcome,
    "attributes" | "tmpAttributes" | "tmpLinks"
  >;

const attributesOf = (info: RunResult["fileInfo"]): FileAttributes =>
  Object.entries(info).map(([path, { mode, mtime }]) => [path, { mode, mtimeMs: mtime.getTime() }]);

export function toMessage(result: Reply): Buffer {
  const { exitCode, error, backend, replay, deleted, refused, missingModules, missing, fromSkill } = result;
  const {
    stdoutBytes,
    stderrBytes,
    files,
    tmpFiles,
    value,
    unsaved,
    differsAt,
    stateBytes = new Uint8Array(),
  } = result;
  const displays = encodeDisplays(result);
  const parts = [stdoutBytes, stderrBytes, ...Object.values(files), ...Object.values(tmpFiles), stateBytes, displays];
  if (parts.reduce((size, { length }) => size + length, 0) > MAX_BYTES) {
    return toMessage(notStarted({ code: "output_limit", message: TOO_LARGE }, backend));
  }
  const sizesOf = (tree: RunResult["files"]): Sizes => Object.entries(tree).map(([path, { length }]) => [path, length]);
  const head: Head = {
    ...{ exitCode, error, backend, replay, deleted, refused, missingModules, missing, fromSkill },
    ...{ value, unsaved, differsAt, state: stateBytes.length },
    runId: result.runId,
    stdout: stdoutBytes.length,
    stderr: stderrBytes.length,
    files: sizesOf(files),
    tmpFiles: sizesOf(tmpFiles),
    attributes: attributesOf(result.fileInfo),
    tmpAttributes: attributesOf(result.tmpFileInfo),
    tmpLinks: result.tmpLinks && Object.entries(result.tmpLinks),
  };
  return Buffer.concat([Buffer.from(`${JSON.stringify(head)}\n`), ...parts]);
}

export function fromMessage(message: Buffer): Reply {
  let at = message.indexOf("\n") + 1;
  if (at === 0) return notStarted({ code: "crashed", message: "The worker runs an older skillcell. Upgrade it." });
  const head: Head = JSON.parse(message.toString("utf8", 0, at));
  // A copy, since the message may lie in a buffer with those of other calls.
  const take = (size: number): Uint8Array => {
    at += size;
    return new Uint8Array(message.subarray(at - size, at));
  };
  const takeAll = (sizes: Sizes): [string, Uint8Array][] => sizes.map(([path, size]) => [path, take(size)]);
  const content = { stdout: take(head.stdout), stderr: take(head.stderr), files: takeAll(head.files) };
  const [tmpFiles, stateBytes] = [takeAll(head.tmpFiles), take(head.state ?? 0)];
  const outcome = { ...head, ...content, tmpFiles, displays: take(message.length - at) };
  const result: Reply = resultOf(outcome, head.backend, head.exitCode, head.error);
  for (const field of ["runId", "replay", "fromSkill", "value", "unsaved", "differsAt"] as const) {
    if (head[field] !== undefined) Object.assign(result, { [field]: head[field] });
  }
  if (stateBytes.length > 0) result.stateBytes = stateBytes;
  return result;
}
