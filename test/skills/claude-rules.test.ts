// The cases follow "Permission rule syntax" in Claude Code's documentation.
import { expect, test } from "vitest";
import { checkToolCall, type Policy } from "../../src/skills/permissions.ts";

const FIELD: Record<string, string> = { Bash: "command", WebFetch: "url", Grep: "path", Agent: "model" };
function check(rules: object, name: string, given: string | object, policy: Policy = {}) {
  const input = typeof given === "string" ? { [FIELD[name] ?? "file_path"]: given } : { ...given };
  const context = { skill: "demo", baseDir: "/skills/demo", ...rules };
  return checkToolCall({ name, input }, { context, cwd: "/work", ...policy });
}

test.each([
  ["Bash(npm test *)", "Bash", "timeout 30 nice -n 5 npm test", true],
  ["Bash(grep *)", "Bash", "xargs grep a", true],
  ["Bash(grep *)", "Bash", "xargs -n1 grep a", false],
  ["Bash(npm test *)", "Bash", "timeout 30 rm npm test", false],
  ["Bash(npm test *)", "Bash", "LD_PRELOAD=x npm test", false],
  ["Edit(docs/**)", "Write", "docs/a.md", true],
  ["Edit(src/**)", "Write", "vendor/src/a.js", false],
  ["Edit(/src/**)", "Edit", "/work/src/a.js", true],
  ["Read(//tmp/a)", "Read", "/tmp/a", true],
  ["Read(*.md)", "Read", "a/b.md", true],
  ["Read(*.md)", "Read", "/etc/b.md", false],
  ["Read(docs/**)", "Grep", "docs", true],
  ["WebFetch(domain:Example.com.)", "WebFetch", "https://example.com/", true],
  ["WebFetch(domain:*.example.com)", "WebFetch", "https://a.b.example.com/", true],
  ["WebFetch(domain:*.example.com)", "WebFetch", "https://example.com/", false],
  ["WebFetch(domain:example.*)", "WebFetch", "https://example.evil.com/", false],
])("allowed-tools: %s, for %s %s", (rule, name, input, allowed) => {
  expect(check({ allowedTools: [rule] }, name, input).allowed).toBe(allowed);
});

const script = { skill: "demo", script: "wipe.py", argv: ["all"] };
test.each([
  ["Write", "Write", "a", true],
  ["Write", "Read", "a", false],
  ["Write", "Bash", "ls > a", true],
  ["mcp__*", "mcp__db__query", {}, true],
  ["Bash", "run_skill_script", script, true],
  ["Bash", "run_python", { code: "1" }, true],
  ["Bash(rm *)", "Bash", "ls && FOO=bar timeout 3 /bin/rm -rf a", true],
  ["Bash(rm *)", "Bash", "echo $(rm a)", true],
  ["Bash(rm *)", "Bash", "$TOOL a", true],
  ["Bash(rm *)", "Bash", "for a in b; do rm a; done", true],
  ["Bash(rm *)", "Bash", "rmdir $A; echo rm a", false],
  ["Bash(rm *)", "run_python", { code: "1" }, false],
  ["Bash(git push:*)", "Bash", "git $VERB", true],
  ["Bash(git push:*)", "Bash", "git log $A", false],
  ["Bash(python scripts/wipe.py *)", "Bash", "python3 -u /skills/demo/scripts/wipe.py", true],
  ["Bash(python3 /skills/demo/scripts/wipe.py:*)", "Bash", "uv run ./scripts/wipe.py all", true],
  ["Bash(python scripts/wipe.py *)", "Bash", "python scripts/list.py", false],
  ["Bash(python scripts/wipe.py *)", "run_skill_script", script, true],
  ["Bash(python *)", "Bash", "python3 scripts/list.py", true],
  ["Read(.env)", "Read", "app/.env", true],
  ["Read(.env)", "Write", "app/../.env", true],
  ["Read(./.env)", "Read", "app/.env", false],
  ["Read(secrets/**)", "Grep", "vendor/secrets", true],
  ["Edit(/src/**)", "Write", "src/a", true],
  ["Edit(/src/**)", "Read", "src/a", false],
  ["Agent(model:opus)", "Agent", "opus", true],
  ["Agent(model:*)", "Agent", {}, false],
])("disallowed-tools: %s, for %s %j", (rule, name, input, denied) => {
  for (const allowedToolsMode of ["narrow", "approve"] as const) {
    const rules = { allowedTools: ["*"], disallowedTools: [rule] };
    expect(check(rules, name, input, { allowedToolsMode, sandboxed: true }).allowed).toBe(!denied);
  }
});

test("read as approval, allowed-tools refuses nothing, and cannot widen what the host offers", () => {
  const rules = { allowedTools: ["Bash(git add *)", "Write", "R*"] };
  const policy = { allowedToolsMode: "approve", hostTools: ["Bash", "Read"] } as const;
  expect(check(rules, "Bash", "git add a", policy)).toEqual({ allowed: true, approved: true });
  expect(check(rules, "Bash", "git push", policy)).toEqual({ allowed: true, approved: false });
  expect(check(rules, "Read", "a", policy)).toEqual({ allowed: true, approved: false });
  expect(check(rules, "Write", "a", policy).allowed).toBe(false);
});
