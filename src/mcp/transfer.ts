/** `PUT` and `GET /files/<path>`: a caller's workspace, as plain bytes. */

import { constants, type FileHandle, open } from "node:fs/promises";
import type { Limits } from "../contract/limits.ts";
import { insidePath } from "../files/paths.ts";
import { isSecret } from "../files/private.ts";
import { QuotaExceeded } from "../files/quota.ts";
import { quoted } from "../files/quote.ts";
import { causeOf } from "../files/save.ts";
import { Obstacle } from "../files/save-plan.ts";
import { chunksOf, HttpError, refusal } from "./body.ts";
import type { Caller } from "./caller.ts";
import type { ServedWorkspace } from "./workspace.ts";

const CHUNK_BYTES = 256 * 1024;
const MAX_LOGGED_PATH = 1024;

/** A script wrote the file, so a browser must save it, and must not show it, run it or let another site load it. */
const INERT = {
  "content-type": "application/octet-stream",
  "content-disposition": "attachment",
  "content-security-policy": "sandbox; default-src 'none'",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** `encoded` is what follows `/files/`. Every request is logged once, whatever becomes of it. */
export async function transfer(request: Request, encoded: string, caller: Caller): Promise<Response> {
  const { method } = request;
  const { workspace } = caller;
  const path = decodePath(encoded);
  const record = (status: number, bytes = 0): void =>
    caller.record({ event: "transfer", method, path: (path ?? encoded).slice(0, MAX_LOGGED_PATH), status, bytes });
  try {
    if (!workspace) throw new HttpError(404, "You have no workspace on this server, so it has no files to transfer.");
    if (!path) throw new HttpError(400, "After /files/ comes a file's path in the workspace, percent-encoded.");
    if (method === "GET" || method === "HEAD") return await download(method, workspace, path, record);
    if (method !== "PUT") throw new HttpError(405, "A file can be fetched with GET and stored with PUT.");
    const { bytes, replaced } = await upload(request, workspace, path, caller.service.runner.limits);
    record(replaced ? 200 : 201, bytes);
    return Response.json({ path, bytes }, { status: replaced ? 200 : 201 });
  } catch (error) {
    const status = statusOf(error);
    record(status);
    const message = error instanceof HttpError ? error.message : `Cannot ${method} the file: ${causeOf(error)}.`;
    return refusal(status, message, status === 405 ? { allow: "GET, HEAD, PUT" } : undefined);
  }
}

function decodePath(encoded: string): string | undefined {
  try {
    const path = decodeURIComponent(encoded);
    return insidePath(path) === path && !/\\|\/$/.test(path) ? path : undefined;
  } catch {
    return undefined;
  }
}

const STATUS_OF_CODE: Record<string, number> = {
  EACCES: 403,
  EPERM: 403,
  EROFS: 403,
  ENOENT: 404,
  ENAMETOOLONG: 400,
  ENOSPC: 507,
  EDQUOT: 507,
};

function statusOf(error: unknown): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof QuotaExceeded) return 507;
  if (error instanceof Obstacle) return error.cause.endsWith("in its way") ? 409 : 403;
  return STATUS_OF_CODE[(error as NodeJS.ErrnoException).code ?? ""] ?? 500;
}

function upload(request: Request, workspace: ServedWorkspace, path: string, limits: Limits) {
  // Either would be stored as if it were the whole, plain file.
  if (request.headers.has("content-range")) throw new HttpError(400, "Send the whole file, without Content-Range.");
  if ((request.headers.get("content-encoding") ?? "identity") !== "identity") {
    throw new HttpError(415, "Send the file as it is, without Content-Encoding.");
  }
  // No more than a run could take as input, or add to the workspace.
  const limit = limits.inputBytes <= limits.fileBytes ? "inputBytes" : "fileBytes";
  return workspace.store(path, chunksOf(request, limits[limit], `limits.${limit}`));
}

async function download(
  method: string,
  workspace: ServedWorkspace,
  path: string,
  record: (status: number, bytes: number) => void,
): Promise<Response> {
  const found = workspace.find(path);
  if ([path, found?.path ?? ""].some((way) => way.split("/").some(isSecret))) {
    throw new HttpError(403, `${quoted([path])} may hold secrets, and is not served.`);
  }
  if (found?.kind !== "file") throw new HttpError(404, `The workspace has no file ${quoted([path])}.`);
  const file = await open(
    `${workspace.root}/${found.path}`,
    constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK,
  );
  const { size, mtimeMs } = await file.stat();
  const headers = { ...INERT, "content-length": String(size) };
  const end = async (bytes: number): Promise<void> => {
    record(200, bytes);
    await file.close();
  };
  if (method === "GET" && size > 0) return new Response(streamOf(file, size, mtimeMs, end), { headers });
  await end(0);
  return new Response(null, { headers });
}

/** Breaks off if the file is written to meanwhile, so nobody gets parts of two versions. `end` is called once. */
function streamOf(
  file: FileHandle,
  size: number,
  mtimeMs: number,
  end: (bytes: number) => Promise<void>,
): ReadableStream<Uint8Array> {
  let sent = 0;
  let ending: Promise<void> | undefined;
  const finish = (): Promise<void> => {
    ending ??= end(sent);
    return ending;
  };
  return new ReadableStream({
    async pull(controller) {
      try {
        const chunk = new Uint8Array(Math.min(CHUNK_BYTES, size - sent));
        const { bytesRead } = await file.read(chunk, 0, chunk.length, sent);
        const hasChanged = bytesRead === 0 || (sent + bytesRead === size && (await file.stat()).mtimeMs !== mtimeMs);
        if (hasChanged) throw new Error("The file changed while it was being sent.");
        sent += bytesRead;
        if (sent === size) await finish();
        controller.enqueue(chunk.subarray(0, bytesRead));
        if (sent === size) controller.close();
      } catch (error) {
        await finish();
        throw error;
      }
    },
    cancel: finish,
  });
}
