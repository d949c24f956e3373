/** JSON that keeps integers past 2^53, as `bigint`. */

/** Python refuses to print longer integers too. */
const MAX_DIGITS = 4300;
const longInteger = /(?:^|[^\d.])\d{16}/;
const token = /\\.|"|-?\d[\d.eE+-]*/g;

/** Stands for a `bigint` on its way through `JSON`. No document can know it. */
const newMarker = (): string => `bigint${crypto.getRandomValues(new Uint32Array(4)).join("")}`;

export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!longInteger.test(text)) return value;
  const marker = newMarker();
  let inString = false;
  const marked = text.replace(token, (match) => {
    if (match === '"') inString = !inString;
    if (inString || !/^-?\d{16,}$/.test(match) || Number.isSafeInteger(Number(match))) return match;
    if (match.length > MAX_DIGITS + 1) throw new RangeError(`An integer has more than ${MAX_DIGITS} digits.`);
    return `"${marker}${match}"`;
  });
  if (marked.length === text.length) return value;
  return JSON.parse(marked, (_key, item: unknown) =>
    typeof item === "string" && item.startsWith(marker) ? BigInt(item.slice(marker.length)) : item,
  );
}

/** Throws a `TypeError` for a value that JSON would change in silence, such as `NaN` or a `Map`. */
export function stringifyJson(value: unknown, indent?: number): string {
  if (!holdsBigInt(value)) return JSON.stringify(value, null, indent);
  const marker = newMarker();
  const marked = JSON.stringify(value, (_key, item) => (typeof item === "bigint" ? marker + item : item), indent);
  return marked.replace(new RegExp(`"${marker}(-?\\d+)"`, "g"), "$1");
}

function holdsBigInt(value: unknown): boolean {
  switch (typeof value) {
    case "bigint":
      return true;
    case "number":
      if (!Number.isFinite(value)) throw new TypeError(`${value} is not a JSON value`);
      return false;
    case "function":
    case "symbol":
      throw new TypeError(`a ${typeof value} is not a JSON value`);
    case "object": {
      if (value === null || "toJSON" in value) return false;
      const list = Array.isArray(value);
      if (!list && Symbol.iterator in value) throw new TypeError(`a ${value.constructor.name} is not a JSON value`);
      let found = false;
      for (const item of list ? value : Object.values(value)) found = holdsBigInt(item) || found;
      return found;
    }
    default:
      return false;
  }
}
