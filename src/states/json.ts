/** JSON among a saved state's bytes. A few bytes of it can take so much of the heap that the process dies. */

const MAX_HEAP_BYTES = 512 * 1024 * 1024;
const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = Array.from('"\\,[{', (sign) => sign.charCodeAt(0));

/** Throws if the values would take too much. The JSON ends at a byte that UTF-8 never has, if not before. */
export function checkJsonSize(bytes: Uint8Array): void {
  let [heapBytes, inString] = [0, false];
  for (let at = 0; at < bytes.length && bytes[at] !== 0xff; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) inString = !inString;
    if (inString && byte === BACKSLASH) at++;
    else if (!inString)
      heapBytes += byte === BRACKET || byte === BRACE ? 64 : byte === QUOTE ? 24 : byte === COMMA ? 8 : 0;
    if (heapBytes > MAX_HEAP_BYTES) throw new Error("it has too many values");
  }
}

export function readJson(bytes: Uint8Array): unknown {
  checkJsonSize(bytes);
  return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
}
