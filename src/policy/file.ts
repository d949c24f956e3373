import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { loadPolicyObject, parsePolicy } from "./parse.ts";
import type { LoadedPolicy, Policy } from "./types.ts";

/** Takes the `policy` option. `folder` is where the policy's relative paths start. */
export function loadPolicy(given: Policy | string): LoadedPolicy & { folder: string } {
  if (typeof given !== "string") return { ...loadPolicyObject(given), folder: process.cwd() };
  const { value, bytes } = readPolicyFile(given);
  return { policy: parsePolicy(value, given), bytes, folder: dirname(resolve(given)) };
}

/** The file's JSON, not yet checked. */
export function readPolicyFile(file: string): { value: unknown; bytes: Uint8Array } {
  try {
    const bytes = readFileSync(file);
    // Windows PowerShell saves UTF-16.
    const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
    const value = JSON.parse(text);
    refuseRepeatedKeys(text);
    return { value, bytes };
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "there is no such file" : message;
    throw new TypeError(
      `The policy ${file} ${error instanceof SyntaxError ? "is not JSON" : "cannot be read"}: ${cause}.`,
    );
  }
}

/** `JSON.parse` keeps the last of two, where a reviewer may have read only the first. */
function refuseRepeatedKeys(json: string): void {
  const open: Set<string>[] = [];
  for (const [token, string, colon] of json.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/g)) {
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (colon) {
      const key: string = JSON.parse(string as string);
      if (open.at(-1)?.has(key)) throw new Error(`it has the key ${string} twice in one object`);
      open.at(-1)?.add(key);
    }
  }
}
