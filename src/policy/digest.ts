/** The digest of a skill. Policies store it, so how it is made never changes. */

import type { FileMap } from "../contract/job.ts";

/** A file's SHA-256 in hex, or the text of a link. A folder counts too, as Python can import an empty one. */
export type Listed = [path: string, kind: "file" | "link" | "folder", content: string];

export function digestOf(listed: Listed[], sha256: (bytes: Uint8Array) => string): string {
  const lines = listed.sort(([a], [b]) => (a < b ? -1 : 1)).map((entry) => `${entry.join("\0")}\0`);
  return `sha256:${sha256(new TextEncoder().encode(lines.join("")))}`;
}

const digests = new WeakMap<FileMap, string>();

/** The same digest as these files would have on disk. */
export function digestOfMount(files: FileMap, sha256: (bytes: Uint8Array) => string): string {
  const known = digests.get(files);
  if (known) return known;
  const listed = new Map<string, Listed>();
  for (const [path, bytes] of files) {
    for (const { index } of path.matchAll(/\//g))
      listed.set(path.slice(0, index), [path.slice(0, index), "folder", ""]);
    if (!path.endsWith("/")) listed.set(path, [path, "file", sha256(bytes)]);
  }
  const digest = digestOf([...listed.values()], sha256);
  digests.set(files, digest);
  return digest;
}
