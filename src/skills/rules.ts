/** The syntax of `allowed-tools`. No match here backtracks, so a skill's pattern cannot stall the host. */

export interface Rule {
  tool: string;
  /** Absent when the rule allows every use of the tool. */
  pattern?: string;
}

/** Cuts at spaces and commas outside parentheses. */
export function splitRules(text: string): string[] {
  const rules = [""];
  let depth = 0;
  for (const character of text) {
    if (character === "(") depth++;
    else if (character === ")" && depth > 0) depth--;
    if (depth === 0 && /[\s,]/.test(character)) rules.push("");
    else rules[rules.length - 1] += character;
  }
  return rules.filter(Boolean);
}

export function parseRule(text: string): Rule | undefined {
  const [, tool, pattern] = /^([^\s()]+)(?:\((.+)\))?$/s.exec(text) ?? [];
  if (tool === undefined) return undefined;
  return pattern === undefined || pattern.trim() === "*" ? { tool } : { tool, pattern: pattern.trim() };
}

/** `*` stands for any text. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of middle) {
    at = text.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** `mcp__server` stands for all the tools of that server. */
export function matchesTool({ tool }: Rule, name: string): boolean {
  return matchesWildcard(tool, name) || (tool.startsWith("mcp__") && name.startsWith(`${tool}__`));
}

const COVERED: Readonly<Record<string, string[]>> = {
  Read: ["Glob", "Grep"],
  Edit: ["Write", "MultiEdit", "NotebookEdit"],
};

/** The tools that a skill's rule speaks of. As in Claude Code, `Read(path)` and `Edit(path)` cover their kind. */
export function toolsUnder({ tool, pattern }: Rule): string[] {
  return [tool, ...(pattern !== undefined && Object.hasOwn(COVERED, tool) ? (COVERED[tool] ?? []) : [])];
}

/** Only a leading `*.` or a bare `*` spans dots, so that `example.*` does not match `example.evil.com`. */
export function matchesDomain(pattern: string, host: string): boolean {
  const [wanted = [], labels = []] = [pattern, host].map((name) => name.toLowerCase().replace(/\.$/, "").split("."));
  const extra = labels.length - wanted.length;
  if (extra < 0 || (extra > 0 && wanted[0] !== "*")) return false;
  return wanted.every((label, index) => matchesWildcard(label, labels[index + extra] ?? ""));
}

/** A final `:*` or ` *` stands for any further words, or none. */
export function matchesWords(pattern: string, line: string): boolean {
  if (!/[: ]\*$/.test(pattern)) return matchesWildcard(pattern, line);
  const prefix = pattern.slice(0, -2).trimEnd();
  return matchesWildcard(prefix, line) || matchesWildcard(`${prefix} *`, line);
}

/** Both are resolved. `*` stays within a folder and `**` spans folders; neither leads out of the base. */
export function matchesPath(pattern: string, path: string): boolean {
  const base = (text: string): string | undefined => /^(?:\/|~|[A-Za-z]:|(?:\.\.(?:\/|$))*)/.exec(text)?.[0];
  if (base(pattern) !== base(path)) return false;
  const segments = path.split("/");
  let reached = [0];
  for (const part of pattern.split("/")) {
    const [first] = reached;
    if (first === undefined) return false;
    reached =
      part === "**"
        ? Array.from({ length: segments.length - first + 1 }, (_, step) => first + step)
        : reached.filter((at) => at < segments.length && matchesWildcard(part, segments[at] ?? "")).map((at) => at + 1);
  }
  return reached.includes(segments.length);
}
