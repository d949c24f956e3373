/** `--tokens`: a file of JSON, from each caller's name to `sha256:<hex>` of its token. */

import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { isMap } from "../contract/is-map.ts";

const NAME = /^[a-z0-9][a-z0-9_-]*$/;
/** A name is also a folder's. */
const MAX_NAME_LENGTH = 255;

export const digestOf = (token: string): string => `sha256:${hash("sha256", token)}`;

/** From digests to names. No message quotes a value, since that may be a token which was pasted in by mistake. */
function parse(bytes: Buffer): Map<string, string> {
  // Windows PowerShell writes UTF-16.
  const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  let entries: unknown;
  try {
    entries = JSON.parse(text);
  } catch {
    throw new Error("it is not JSON");
  }
  if (!isMap(entries)) throw new Error('it must be an object, such as {"ana": "sha256:<hex>"}');
  const names = new Map<string, string>();
  for (const [name, value] of Object.entries(entries)) {
    if (!NAME.test(name) || name.length > MAX_NAME_LENGTH) {
      const shown = JSON.stringify(name.slice(0, 40));
      throw new Error(`the name ${shown} must match [a-z0-9][a-z0-9_-]*, in at most ${MAX_NAME_LENGTH} characters`);
    }
    const digest = typeof value === "string" ? value.toLowerCase() : "";
    if (!/^sha256:[0-9a-f]{64}$/.test(digest)) {
      throw new Error(`the value of "${name}" must be "sha256:" and the 64 hex digits of its token's SHA-256`);
    }
    if (digest === digestOf("")) throw new Error(`the token of "${name}" is empty`);
    if (names.has(digest)) throw new Error(`"${names.get(digest)}" and "${name}" have the same token`);
    names.set(digest, name);
  }
  return names;
}

/** Read for every request, so a change holds from the next one. */
export class TokensFile {
  readonly #path: string;
  #bytes: Buffer | undefined;
  #names = new Map<string, string>();
  /** Every token that the file has had since the start, so that the log can say whose a withdrawn one was. */
  readonly #everNamed = new Map<string, string>();

  /** Throws if the file cannot be used. */
  constructor(path: string) {
    this.#path = path;
    this.#refresh();
  }

  /** Throws while the file cannot be used: its last good content may hold a token that was meant to be withdrawn. */
  find(token: string): { name: string; withdrawn: boolean } | undefined {
    this.#refresh();
    // The time that this takes can only tell of digests, from which no token follows.
    const digest = digestOf(token);
    const name = this.#everNamed.get(digest);
    return name === undefined ? undefined : { name, withdrawn: !this.#names.has(digest) };
  }

  #refresh(): void {
    try {
      const bytes = readFileSync(this.#path);
      if (this.#bytes?.equals(bytes)) return;
      this.#names = parse(bytes);
      this.#bytes = bytes;
      for (const [digest, name] of this.#names) this.#everNamed.set(digest, name);
    } catch (error) {
      throw new Error(`Cannot use the tokens file ${this.#path}: ${(error as Error).message}.`);
    }
  }
}
