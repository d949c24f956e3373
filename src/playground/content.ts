import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import type { Content } from "../run/serialize.ts";

export type Files = Readonly<Record<string, Uint8Array>>;

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export const bytesOf = (content: Content): Uint8Array =>
  typeof content === "string"
    ? new TextEncoder().encode(content)
    : Uint8Array.from(atob(content.base64), (character) => character.charCodeAt(0));

export const filesOf = (contents: Record<string, Content>): Record<string, Uint8Array> =>
  Object.fromEntries(Object.entries(contents).map(([path, content]) => [path, bytesOf(content)]));

/** `undefined` for bytes that an editor would damage. */
export function textOf(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : strictUtf8.decode(bytes);
  } catch {
    return undefined;
  }
}

const digests = new WeakMap<Uint8Array, string>();

/** Of bytes that nobody changes. */
export function digestOf(bytes: Uint8Array): string {
  if (!digests.has(bytes)) digests.set(bytes, bytesToHex(sha256(bytes)));
  return digests.get(bytes) as string;
}

export function sizeOf(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export const mebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;

/** "a, b, and c", of a list that may be long. */
export function listOf(items: readonly string[], most = 5): string {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return new Intl.ListFormat("en").format(shown);
}
