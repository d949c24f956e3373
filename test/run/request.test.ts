import fc from "fast-check";
import { expect, test } from "vitest";
import { createRunner, type RunEvent } from "../../src/index.ts";
import { useRunner } from "../support.ts";

const events: RunEvent[] = [];
const { add, run, python } = useRunner({ onRun: (event) => events.push(event) });
const circular = { self: {} };
circular.self = circular;

test.each([
  [{ script: "../../outside.py" }, /inside the skill's folder/],
  [{ script: "/etc/hostname" }, /inside the skill's folder/],
  [{ script: "..\\..\\outside.py" }, /inside the skill's folder/],
  [{ script: "SKILL.md" }, /not a Python, shell or JavaScript script/],
  [{ script: undefined }, /"script" or "module"/],
  [{ args: "{visits: 5}" }, /"args" must be .* JSON/],
  [{ args: { a: Number.NaN } }, /NaN is not a JSON value/],
  [{ args: { a: new Map() } }, /a Map is not a JSON value/],
  [{ args: circular }, /circular/],
  [{ args: 1, argv: [] }, /not both/],
  [{ argv: ["a", 1] }, /"argv" must be a list of strings .* has 1 at 1/],
  [{ argv: ["a\0b"] }, /"argv"/],
  [{ env: { "A=B": "c" } }, /"env"/],
  [{ files: { "../x": "" } }, /relative path inside/],
  [{ files: { a: "", "a/b": "" } }, /as a file and as a folder/],
  [{ files: { a: "", "./a": "" } }, /twice/],
  [{ files: { a: 5 } }, /"files" must be/],
  [{ now: "yesterday" }, /"now" must be/],
  [{ now: "2026-02-30" }, /real time/],
  [{ now: new Date(Number.NaN) }, /"now" must be/],
  [{ timeoutMs: 120_001 }, /at most 120000/],
  [{ timeout: 5 }, /no field "timeout"/],
])("%o is an invalid request", async (request, message) => {
  const result = await python("pass", request);
  expect(result.error).toEqual({ code: "invalid_request", message: expect.stringMatching(message) });
  expect(result.replay).toBeUndefined();
});

test("paths that imply too many folders are refused", async () => {
  const files = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`${n}/${"a/".repeat(2000)}f`, ""]));
  expect((await python("pass", { files })).error?.message).toMatch("at most 200000 files and folders");
});

test("an unknown skill or script is answered with the nearest names", async () => {
  const { skill } = add({ "scripts/score_lead.py": "", "scripts/other.py": "" });
  expect((await run({ skill: `${skill}x`, script: "a.py" })).error).toEqual({
    code: "not_found",
    message: expect.stringContaining(`The nearest: ${skill}`),
  });
  expect((await run({ skill, script: "Score_Leads.py" })).error?.message).toContain("The nearest: score_lead.py");
});

test("run resolves whatever it is given", async () => {
  const request = add("pass");
  const field = fc.constantFrom(..."skill script module args argv stdin env files now seed entropy signal".split(" "));
  const mangled = fc
    .tuple(field, fc.anything({ withBigInt: true, withMap: true }))
    .map(([key, value]) => ({ ...request, [key]: value }));
  const property = fc.asyncProperty(fc.oneof(mangled, fc.anything()), async (value) => {
    expect([undefined, "invalid_request", "not_found"]).toContain((await run(value)).error?.code);
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

test("any JSON value, argument and file reaches the script and comes back", async () => {
  const request = add("import shutil, sys\nshutil.copy('__proto__', 'constructor')\nprint(sys.argv[1])");
  const value = fc.tuple(fc.jsonValue(), fc.bigInt({ min: 2n ** 53n, max: 10n ** 40n }), fc.string({ unit: "binary" }));
  const property = fc.asyncProperty(value, fc.uint8Array(), async (args, bytes) => {
    const result = await run({ ...request, args, files: { ["__proto__"]: bytes } });
    expect(result.json).toEqual([JSON.parse(JSON.stringify(args[0])), args[1], args[2]]);
    expect(Object.entries(result.files)).toEqual([["constructor", bytes]]);
  });
  await fc.assert(property, { seed: 4, numRuns: 100 });
});

test.each(["", "1 2", "{'a': 1}", "NaN"])("stdout %j has no json", async (stdout) => {
  expect(await python("import sys\nprint(sys.argv[1])", { argv: [stdout] })).not.toHaveProperty("json");
});

test("an event tells of each run, and holds nothing of its data", async () => {
  const request = add("import os\nos.system('x')\nprint('output')");
  await run({ ...request, args: "1234567" });
  expect(events.at(-1)).toEqual({
    runId: expect.stringMatching(/^[\da-f]{32}$/),
    skillDigest: expect.stringMatching(/^sha256:/),
    packages: [],
    replayed: false,
    used: [],
    requests: [],
    refused: [{ kind: "subprocess", target: "x" }],
    skill: request.skill,
    script: "scripts/main.py",
    scriptDigest: expect.stringMatching(/^[0-9a-f]{64}$/),
    backend: "sandbox",
    outcome: "needs_process",
    exitCode: 0,
    durationMs: expect.any(Number),
    denied: ["subprocess"],
  });
});

test.each([
  [{ workers: 0 }, /"workers" must be a whole number/],
  [{ skillDir: "x" }, /no field "skillDir"/],
  [{ limits: { memoryBytes: 1 } }, /"memoryBytes" must be/],
  [{ skillDirs: ["no-such-folder"] }, /no-such-folder/],
])("createRunner rejects %o", async (options, message) => {
  await expect(createRunner(options)).rejects.toThrow(message);
});
