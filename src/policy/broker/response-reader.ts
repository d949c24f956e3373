/**
 * Reads one HTTP/1 response, as RFC 9110 and 9112 tell a client to. Node's parsers are made for servers and proxies,
 * which must refuse much that a client must accept: folded headers, bare line feeds, a length that is given twice.
 */

import { TooLarge } from "./transport.ts";
import { FIELD_NAME, type Header, type Reply, valuesOf } from "./wire.ts";

/** For the head, with any interim responses before it. Also for the trailers, and for the lines around one chunk. */
const MAX_HEAD_BYTES = 128 * 1024;
const STATUS_LINE = /^HTTP\/1\.(\d)[ \t]+([1-9]\d\d)(?:[ \t]+(.*))?$/;
const CHUNK_SIZE = /^([\da-f]+)[ \t]*(?:;|$)/i;

/** The guest gets only the code. */
export const failure = (code: "CLOSED" | "EPROTO" | "TIMEOUT"): Error => Object.assign(new Error(code), { code });

/** It pauses for more bytes, and is given them, or nothing once the connection has ended. */
type Reading<T> = Generator<void, T, Buffer | undefined>;

export class ResponseReader {
  /** Set once the final response's head is whole. */
  head: Pick<Reply, "status" | "reason" | "headers"> | undefined;
  /** Set once the response is whole, if the connection can carry another. */
  reusable = false;
  /** One buffer with room to spare, since an object for each small chunk would take many times the limit. */
  #body = Buffer.alloc(0);
  #bodyLength = 0;
  readonly #reading: Reading<void>;
  #unread: Buffer = Buffer.alloc(0);
  #ended = false;
  #lineRoom = MAX_HEAD_BYTES;
  #room: number;

  /** Whatever follows the head counts towards `maxBytes`, framing included. */
  constructor(method: string, maxBytes: number) {
    this.#room = maxBytes;
    this.#reading = this.#response(method);
    this.#reading.next();
  }

  /** What has come so far, without its framing. */
  get body(): Buffer {
    return this.#body.subarray(0, this.#bodyLength);
  }

  /** Takes the next bytes, or nothing for the end of the connection. Says whether the response is whole, or throws. */
  feed(bytes: Buffer | undefined): boolean {
    return this.#reading.next(bytes).done === true;
  }

  *#response(method: string): Reading<void> {
    const [minor, head] = yield* this.#finalHead();
    const listed = (name: string): string[] =>
      valuesOf(head.headers, name).flatMap((value) => value.toLowerCase().split(",").map(trim).filter(Boolean));
    const hasBody = method !== "HEAD" && head.status !== 204 && head.status !== 304;
    const codings = listed("transfer-encoding").filter((coding) => coding !== "identity");
    const lengths = new Set(listed("content-length").map((text) => (/^\d+$/.test(text) ? Number(text) : -1)));
    const [length] = lengths;
    const unclear = codings.length > 0 ? codings.slice(0, -1).includes("chunked") : lengths.size > 1 || length === -1;
    if (hasBody && unclear) throw failure("EPROTO");
    this.head = head;

    if (hasBody && codings.at(-1) === "chunked") yield* this.#chunks();
    else if (hasBody && codings.length === 0 && length !== undefined) yield* this.#content(length);
    else if (hasBody) while (yield* this.#more()) this.#append(this.#take(this.#unread.length));

    const options = listed("connection");
    const persists = !options.includes("close") && (minor > 0 || options.includes("keep-alive"));
    // After anything doubtful, the next bytes could be the rest of this response.
    const doubtful = this.#unread.length > 0 || (codings.length > 0 && (lengths.size > 0 || minor === 0));
    this.reusable = persists && !doubtful && !this.#ended;
  }

  *#finalHead(): Reading<[minor: number, head: { status: number; reason: string; headers: Header[] }]> {
    for (;;) {
      const line = yield* this.#line();
      if (line === "") continue;
      const [, minor, digits, reason = ""] = STATUS_LINE.exec(line) ?? [];
      const status = Number(digits);
      // No request asks for another protocol.
      if (!digits || status === 101) throw failure("EPROTO");
      const headers = yield* this.#fields();
      if (status >= 200) return [Number(minor), { status, reason, headers }];
    }
  }

  /** A line that is no field is passed over, with any lines that continue it. */
  *#fields(): Reading<Header[]> {
    const lines: string[][] = [[""]];
    for (let line = yield* this.#line(); line !== ""; line = yield* this.#line()) {
      if (/^[ \t]/.test(line)) lines.at(-1)?.push(trim(line));
      else lines.push([line]);
    }
    return lines.flatMap(([first = "", ...folded]): Header[] => {
      const colon = first.indexOf(":");
      const name = trim(first.slice(0, Math.max(colon, 0)));
      return FIELD_NAME.test(name) ? [[name, trim([trim(first.slice(colon + 1)), ...folded].join(" "))]] : [];
    });
  }

  *#chunks(): Reading<void> {
    for (;;) {
      this.#lineRoom = MAX_HEAD_BYTES;
      const digits = CHUNK_SIZE.exec(trim(yield* this.#line()))?.[1];
      if (!digits) throw failure("EPROTO");
      const size = Number.parseInt(digits, 16);
      if (size === 0) break;
      yield* this.#content(size);
      if ((yield* this.#line()) !== "") throw failure("EPROTO");
    }
    // The trailers are dropped. The content is whole without them, and some servers close the connection here.
    while ((yield* this.#line(true)) !== "");
  }

  *#content(length: number): Reading<void> {
    for (let left = length; left > 0; ) {
      if (!(yield* this.#more())) throw failure("CLOSED");
      const part = this.#take(left);
      this.#append(part);
      left -= part.length;
    }
  }

  /** One character for each byte, without the line's end. A control character becomes a space. */
  *#line(mayEnd = false): Reading<string> {
    for (let line = ""; yield* this.#more(); ) {
      const end = this.#unread.indexOf(10);
      const part = this.#take(end === -1 ? this.#unread.length : end + 1);
      this.#lineRoom -= part.length;
      if (this.#lineRoom < 0) throw failure("EPROTO");
      line += part.toString("latin1");
      if (end !== -1) return line.replace(/\r?\n$/, "").replace(/[^\t\x20-\x7e\x80-\xff]/g, " ");
    }
    if (mayEnd) return "";
    throw failure("CLOSED");
  }

  /** Waits until there is something to read. False if there never will be. */
  *#more(): Reading<boolean> {
    while (this.#unread.length === 0 && !this.#ended) {
      const bytes = yield;
      if (bytes) this.#unread = bytes;
      else this.#ended = true;
    }
    return this.#unread.length > 0;
  }

  #append(part: Buffer): void {
    const length = this.#bodyLength + part.length;
    if (length > this.#body.length) this.#body = Buffer.concat([this.body], length + Math.min(length, this.#room));
    this.#bodyLength += part.copy(this.#body, this.#bodyLength);
  }

  #take(most: number): Buffer {
    const part = this.#unread.subarray(0, most);
    this.#unread = this.#unread.subarray(part.length);
    if (this.head) this.#room -= part.length;
    if (this.#room < 0) throw new TooLarge();
    return part;
  }
}

/** Not `String.trim`, which would also take the byte 0xA0 off the end of a character in UTF-8. */
function trim(text: string): string {
  const isBlank = (at: number): boolean => text[at] === " " || text[at] === "\t";
  let [start, end] = [0, text.length];
  while (isBlank(start)) start++;
  while (end > start && isBlank(end - 1)) end--;
  return text.slice(start, end);
}
