export function sameBytes(a: Uint8Array, b: Uint8Array | undefined): boolean {
  if (a.length !== b?.length) return false;
  if (a.buffer === b.buffer && a.byteOffset === b.byteOffset) return true;
  const [left, right] = [new DataView(a.buffer, a.byteOffset), new DataView(b.buffer, b.byteOffset)];
  let i = 0;
  for (; i + 4 <= a.length; i += 4) if (left.getInt32(i, true) !== right.getInt32(i, true)) return false;
  for (; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}
