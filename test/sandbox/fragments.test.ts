import { expect, test, vi } from "vitest";
import { memorySource } from "../../src/files/source.ts";
import { Compiler } from "../../src/sandbox/engine/compiler.ts";
import { useRunner } from "../support.ts";
import { localSandbox } from "./support.ts";

const { add, run, python } = useRunner();

const source = `import collections, dataclasses, re, sys, time
for n in map(int, sys.argv[1:]):
    pattern = re.compile(f"(?P<é>a{{{n}}})|[^\\\\W\\0]", re.I)
    Pair = collections.namedtuple("Pair", ["x", f"y{n}"])
    Record = dataclasses.make_dataclass("Record", [f"f{n}"], frozen=True)
    print(pattern, pattern.groupindex, pattern.match("A" * n).span("é"), Pair(1, 2), Record(3), id(object()), time.time_ns())`;

test("a run is the same whichever of its patterns and classes were compiled before", async () => {
  const pinned = { now: "2026-01-01", entropy: "e" };
  const request = { ...add(source), ...pinned };
  const cold = await run({ ...request, argv: ["1", "2", "3"] });
  expect(cold.stdout).toContain("{'é': 1} (0, 3) Pair(x=1, y3=2) Record(f3=3)");
  expect((await run({ ...request, argv: ["1", "2", "3"] })).stdout).toBe(cold.stdout);

  const other = { ...add(source), ...pinned };
  await run({ ...other, argv: ["9", "3", "1"] });
  expect((await run({ ...other, argv: ["1", "2", "3"] })).stdout).toBe(cold.stdout);
});

test("a pattern's warnings and errors are shown where the script has it, in every run", async () => {
  const request = add("import re\nre.compile('[[a]')\nre.compile('\\ud800')\nre.compile('(')");
  for (const { stderr, error } of [await run(request), await run(request)]) {
    expect(stderr).toContain("scripts/main.py:2: FutureWarning: Possible nested set");
    expect(stderr).not.toContain("_skillcell");
    expect(error?.exception).toMatchObject({ type: "re.PatternError", line: 4 });
  }
});

test("compiling a pattern counts against the time limit", async () => {
  const slow = "import re\nprint('kept')\nre.compile('[\\u0100-\\uffff]' * 3900, re.I)";
  expect(await python(slow, { timeoutMs: 500 })).toMatchObject({ stdout: "kept\n", error: { code: "timeout" } });
  expect((await python("import re\nprint(re.findall('[b-c]+', 'abcd'))")).stdout).toBe("['bc']\n");
});

test("a pattern that one skill has compiled is compiled anew for another, and for code", () => {
  const { run } = localSandbox();
  const send = vi.spyOn(Compiler.prototype, "send");
  const source = "import re\nre.compile('a secret|of one skill')";
  const compiles = (request) => {
    send.mockClear();
    expect(run(source, undefined, request).ending).toEqual({ kind: "exit", code: 0 });
    return send.mock.calls.filter(([[command]]) => command === "fragment").length;
  };
  const other = {
    skill: "other",
    mounts: { "/skills/other": memorySource(new Map([["main.py", Buffer.from(source)]])) },
  };
  const code = { entry: { kind: "code", source } };
  expect([{}, {}, other, other, code, code].map(compiles)).toEqual([1, 0, 1, 0, 1, 0]);
});
