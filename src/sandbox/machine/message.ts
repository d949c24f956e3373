const encoder = new TextEncoder();

/** A message for `guest/entry.py`: fields that hold no NUL, then a byte that UTF-8 never has, then any bytes. */
export function message(fields: readonly string[], tail: Uint8Array = new Uint8Array()): Uint8Array {
  const head = encoder.encode(fields.join("\0"));
  const whole = new Uint8Array(head.length + 1 + tail.length);
  whole.set(head);
  whole[head.length] = 0xff;
  whole.set(tail, head.length + 1);
  return whole;
}
