/** The `paths` of a `network` item: globs over a request's path, once that is decoded and normalised. */

/** Common servers take no longer one, and it bounds the time that a match takes. */
const MAX_PATH = 8192;
/** Once decoded, some server reads each of these as a separator, an escape, or the end of the path. */
const AMBIGUOUS = /[/\\%;?#\p{Cc}]/u;
/** Windows drops the dots and spaces that end a name, and so may take this for `..`. */
const ONLY_DOTS = /^[. ]+$/;
const UNRESERVED = /^[\w.~-]$/;

export interface CheckedPath {
  /** Decoded. The last is empty if the path ends in a slash. */
  segments: string[];
  /** The same path, for the request line. No server or browser finds anything in it to normalise. */
  sent: string;
}

/** Some servers turn full-width dots and slashes into plain ones. */
function isPlain(segment: string): boolean {
  const folded = segment.normalize("NFKC");
  return !AMBIGUOUS.test(folded) && !ONLY_DOTS.test(folded);
}

/** An escape of a reserved character stays, since a server may tell `a%3Ab` from `a:b`. */
const respell = (written: string): string =>
  written.replace(/%[\da-f]{2}|[^\w.~!$&'()*+,=:@-]/gi, (found) => {
    const byte = found.length === 3 ? Number.parseInt(found.slice(1), 16) : found.charCodeAt(0);
    const character = String.fromCharCode(byte);
    return UNRESERVED.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  });

/** `path` has no query, and a character for each byte. Gives nothing if servers could read it in more than one way. */
export function checkPath(path: string): CheckedPath | undefined {
  if (path.length > MAX_PATH || /%(?![\da-f]{2})/i.test(path)) return undefined;
  const written = path.split("/").slice(1).map(respell);
  const kept: string[] = [];
  for (const segment of written) {
    if (segment === "..") kept.pop();
    else if (segment !== "." && segment !== "") kept.push(segment);
  }
  if (/^\.{0,2}$/.test(written.at(-1) ?? "")) kept.push("");
  try {
    const isClear = written.every((segment) => /^\.\.?$/.test(segment) || isPlain(decodeURIComponent(segment)));
    return isClear ? { segments: kept.map(decodeURIComponent), sent: `/${kept.join("/")}` } : undefined;
  } catch {
    // It is not UTF-8.
    return undefined;
  }
}

/** Brackets and braces are left out: whoever writes `/users/{id}` means a wildcard, and would get none. */
export function isGlob(glob: string): boolean {
  const [first, ...segments] = glob.split("/");
  const isSegment = (segment: string, index: number): boolean =>
    segment === "**" ||
    (segment === "" ? index === segments.length - 1 : !/\*\*|[[\]{}]/.test(segment) && isPlain(segment));
  return first === "" && segments.length > 0 && segments.every(isSegment);
}

/** `*` stands for any text within one segment, and `**` for any segments. */
export function matchesGlob(glob: string, segments: readonly string[]): boolean {
  const wanted = glob.split("/").slice(1);
  const isText = (pattern: string, segment: string): boolean =>
    pattern === "*" ? segment !== "" : matches(pattern, segment, "*", (a, b) => a === b);
  // `/contacts/**` is what lies below `/contacts/`, and not `/contacts` itself.
  if (wanted.at(-1) === "**") return matches(wanted, segments.slice(0, -1), "**", isText);
  return matches(wanted, segments, "**", isText);
}

/** Unlike a regular expression, it takes no more steps than the product of the two lengths, whatever a script sends. */
function matches(
  pattern: ArrayLike<string>,
  items: ArrayLike<string>,
  wildcard: string,
  fits: (part: string, item: string) => boolean,
): boolean {
  let [part, item] = [0, 0];
  /** Where to go on if what follows the last wildcard does not fit. */
  let retry: [part: number, item: number] | undefined;
  while (item < items.length) {
    if (pattern[part] === wildcard) retry = [++part, item + 1];
    else if (part < pattern.length && fits(pattern[part] as string, items[item] as string))
      [part, item] = [part + 1, item + 1];
    else if (retry) [part, item] = [retry[0], retry[1]++];
    else return false;
  }
  while (pattern[part] === wildcard) part++;
  return part === pattern.length;
}
