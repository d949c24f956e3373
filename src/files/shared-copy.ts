import { bytesOf, LARGE_BYTES, sameBytes } from "./bytes.ts";

const MAX_ALIKE = 4;

/** The large copies that are still in use, by length, the newest last. */
const copies = new Map<number, WeakRef<Uint8Array>[]>();
const forgetting = new FinalizationRegistry((length: number) => {
  if (copies.get(length)?.every((copy) => !copy.deref())) copies.delete(length);
});

/** A copy that nobody may change. Equal large files share one, so fifty sessions that start from a file hold it once. */
export function sharedCopy(content: string | Uint8Array): Uint8Array {
  if (content.length < LARGE_BYTES) return bytesOf(content);
  const bytes = typeof content === "string" ? bytesOf(content) : content;
  const alike = copies.get(bytes.length) ?? [];
  const known = alike.map((copy) => copy.deref()).find((copy) => sameBytes(bytes, copy));
  if (known) return known;
  const copy = bytes === content ? bytesOf(content) : bytes;
  copies.set(copy.length, [...alike, new WeakRef(copy)].slice(-MAX_ALIKE));
  forgetting.register(copy, copy.length);
  return copy;
}
