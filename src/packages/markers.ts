/** Evaluates the environment markers of a lock (PEP 508 and 751). A runner reads its lock before it has a sandbox. */

/** What `packaging.markers.default_environment()` gives in the sandbox. */
export const ENVIRONMENT: Readonly<Record<string, string>> = {
  implementation_name: "cpython",
  implementation_version: "3.14.2",
  os_name: "posix",
  platform_machine: "wasm32",
  platform_python_implementation: "CPython",
  platform_release: "5.0.3",
  platform_system: "Emscripten",
  platform_version: "#1",
  python_full_version: "3.14.2",
  python_version: "3.14",
  sys_platform: "emscripten",
};
const VERSIONS = ["implementation_version", "platform_release", "python_full_version", "python_version"];

/** `groups` are the lock's default dependency groups. No extra is selected. Throws if the marker is malformed. */
export function markerHolds(marker: string, groups: readonly string[] = []): boolean {
  const tokens: string[] = marker.match(/"[^"]*"|'[^']*'|not\s+in\b|[<>=!~]+|\w+|\S/g) ?? [];
  const variables = new Map<string, string | readonly string[]>(
    Object.entries({ ...ENVIRONMENT, extra: "", extras: [], dependency_groups: groups }),
  );
  const malformed = (): never => {
    throw new Error(`the marker ${JSON.stringify(marker)} is not understood`);
  };
  const take = (token: string): boolean => tokens[0] === token && tokens.shift() === token;
  const operand = (token: string): string | readonly string[] =>
    /^["']./s.test(token) ? token.slice(1, -1) : (variables.get(token) ?? malformed());

  function comparison(): boolean {
    if (take("(")) {
      const inner = anyOf();
      return take(")") ? inner : malformed();
    }
    const [first = "", operator = "", second = ""] = tokens.splice(0, 3);
    const [left, right] = [operand(first), operand(second)];
    if (typeof left !== "string") return malformed();
    if (/^(?:not\s+)?in$/.test(operator)) return right.includes(left) === (operator === "in");
    if (typeof right !== "string") return malformed();
    const ofVersions = VERSIONS.includes(first) || VERSIONS.includes(second);
    return (ofVersions ? compareVersions(left, operator, right) : undefined) ?? compareText(left, operator, right);
  }
  function compareText(left: string, operator: string, right: string): boolean {
    if (["==", "===", "<=", ">="].includes(operator)) return left === right;
    return operator === "!=" ? left !== right : operator === "<" || operator === ">" ? false : malformed();
  }
  function allOf(): boolean {
    const parts = [comparison()];
    while (take("and")) parts.push(comparison());
    return parts.every(Boolean);
  }
  function anyOf(): boolean {
    const parts = [allOf()];
    while (take("or")) parts.push(allOf());
    return parts.some(Boolean);
  }
  const holds = anyOf();
  return tokens.length === 0 ? holds : malformed();
}

/** `undefined` unless both are versions. One of them is the sandbox's own, which is a final release. */
function compareVersions(left: string, operator: string, right: string): boolean | undefined {
  const [a, b] = [left, right].map((text) => /^(\d+(?:\.\d+)*)(?:(\.\*)|(\.?(?:a|b|rc|dev)\d*))?$/.exec(text));
  if (!a || !b) return undefined;
  const [ours = [], theirs = []] = [a, b].map(([, release = ""]) => release.split(".").map(Number));
  const orderOf = (length: number): number =>
    Array.from({ length }, (_, at) => (ours[at] ?? 0) - (theirs[at] ?? 0)).find(Boolean) ?? 0;
  const order = b[2]
    ? orderOf(theirs.length)
    : orderOf(Math.max(ours.length, theirs.length)) || Number(Boolean(b[3])) - Number(Boolean(a[3]));
  return {
    "==": order === 0,
    "!=": order !== 0,
    "<": order < 0,
    "<=": order <= 0,
    ">": order > 0,
    ">=": order >= 0,
    "~=": order >= 0 && orderOf(theirs.length - 1) === 0,
  }[operator];
}
