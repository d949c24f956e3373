const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** A message to or from the guest: fields that hold no NUL, then a byte that UTF-8 never has, then any bytes. */
export function message(fields: readonly string[], tail: Uint8Array = new Uint8Array()): Uint8Array {
  const head = encoder.encode(fields.join("\0"));
  const whole = new Uint8Array(head.length + 1 + tail.length);
  whole.set(head);
  whole[head.length] = 0xff;
  whole.set(tail, head.length + 1);
  return whole;
}

export function readMessage(whole: Uint8Array): { fields: string[]; tail: Uint8Array } {
  const end = Math.max(whole.subarray(0, 65_536).indexOf(0xff), 0);
  return { fields: decoder.decode(whole.subarray(0, end)).split("\0"), tail: whole.slice(end + 1) };
}
