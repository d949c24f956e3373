/** Calls a host function for a script. */

import { isMap } from "../../contract/is-map.ts";
import { parseJson, stringifyJson } from "../../contract/json.ts";
import type { HostFunction } from "../../contract/types.ts";
import type { Reply } from "./wire.ts";

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** The reply's body is the value as JSON, or with `error`, the message of what was thrown. Never its stack. */
export async function callFunction(
  functions: Readonly<Record<string, HostFunction>>,
  name: string,
  json: Uint8Array,
  signal: AbortSignal,
): Promise<Reply> {
  try {
    const implementation = Object.hasOwn(functions, name) ? functions[name] : undefined;
    if (!implementation) throw new Error(`The policy grants "${name}", but the host has no function of that name.`);
    const input = parseJson(decoder.decode(json));
    if (!isMap(input)) throw new TypeError("The input must be an object.");
    return { body: encoder.encode(stringifyJson((await implementation(input, { signal })) ?? null)) };
  } catch (error) {
    return { error: "THROWN", body: encoder.encode(error instanceof Error ? error.message : String(error)) };
  }
}
