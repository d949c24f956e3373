export function sameBytes(a: Uint8Array, b: Uint8Array | undefined): boolean {
  if (a.length !== b?.length) return false;
  if (a.buffer === b.buffer && a.byteOffset === b.byteOffset) return true;
  const [left, right] = [new DataView(a.buffer, a.byteOffset), new DataView(b.buffer, b.byteOffset)];
  let i = 0;
  for (; i + 4 <= a.length; i += 4) if (left.getInt32(i, true) !== right.getInt32(i, true)) return false;
  for (; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

export function concat(parts: readonly (Uint8Array | readonly number[])[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let position = 0;
  for (const part of parts) {
    whole.set(part, position);
    position += part.length;
  }
  return whole;
}

/** A copy, so that the caller may reuse its buffer, and no more of a pooled buffer is sent than was given. */
export const bytesOf = (content: string | Uint8Array): Uint8Array =>
  typeof content === "string" ? new TextEncoder().encode(content) : new Uint8Array(content);

export const byteLength = (text: string): number => (/[\u0080-\uffff]/.test(text) ? bytesOf(text).length : text.length);

/** A file of this size is shared, and read only where it is touched. A smaller one is cheaper to copy whole. */
export const LARGE_BYTES = 1024 * 1024;
