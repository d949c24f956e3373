import { expect, test } from "vitest";
import { HOME } from "../../../src/states/state.ts";
import { scratchFolder, writeSkill } from "../../support.ts";
import { serve, useRunner } from "./support.ts";

const skills = scratchFolder();
writeSkill(skills, "lab", { "scripts/main.py": "", "notes.txt": "from the skill" });
const records = [];
const runner = await useRunner({ skillDirs: [skills], onRun: (record) => records.push(record) });
const limited = await useRunner({ limits: { stateDiskBytes: 16_000_000 } });
const connect = serve(runner);
const { call, conversation } = await connect(undefined, "ana");

test("a result names its session, and a call that passes the name continues it", async () => {
  const first = await call("run_python", { code: "x = 6\nprint('set')\n'a' * 2" });
  expect(first).toMatchObject({ text: "set\n'aa'", stdout: "set\n", value: "'aa'", isError: false });
  expect(first.session).toMatch(/^[0-9a-f]{32}$/);
  expect(first.remark).toContain(first.session);
  expect(await call("run_python", { code: "x * 7", session: first.session })).toMatchObject({
    text: "42",
    session: first.session,
  });
  expect(records.at(-1)).toMatchObject({ caller: "ana", sessionDigest: expect.stringMatching(/^[0-9a-f]{64}$/) });
});

test("a NameError says how to continue a session, unless the call did", async () => {
  const { remark, session } = await call("run_python", { code: "x" });
  expect(remark).toContain('pass the "session"');
  expect((await call("run_python", { code: "x", session })).remark).not.toContain("afresh");
});

test("an exception keeps what came before it, and a timeout keeps nothing", async () => {
  const { python } = conversation();
  expect((await python("x = 1\n1 / 0")).isError).toBe(true);
  expect(await python("x = 2\nwhile True: pass", { timeout: 0.2 })).toMatchObject({
    error: { code: "timeout" },
    remark: expect.stringContaining("as it was before"),
  });
  expect((await python("x")).text).toBe("1");
});

test("a cell's warnings are in the text, beside its value", async () => {
  const { text, remark } = await conversation().python("import warnings\nwarnings.warn('only a copy changed')\n1");
  expect([text, remark]).toEqual(["1", expect.stringContaining("UserWarning: only a copy changed")]);
});

test("calls at once each get their turn", async () => {
  const { python } = conversation();
  await python("n = 0");
  const results = await Promise.all(Array.from({ length: 6 }, () => python("n += 1\nn")));
  expect(results.map(({ text }) => text).sort()).toEqual(["1", "2", "3", "4", "5", "6"]);
});

test("without a workspace, files and /tmp last in the session, and are told once", async () => {
  const { python } = conversation();
  const first = await python("open('b', 'w').write(open('a').read()); open('/tmp/c', 'w').write('2');", {
    files: { a: "1" },
  });
  expect(first).toMatchObject({ files: { b: "1" }, remark: expect.stringContaining("/tmp/c") });
  const second = await python("open('a').read() + open('b').read() + open('/tmp/c').read()");
  expect([second.text, second.notes]).toEqual(["'112'", undefined]);
});

test("a skill stays for later cells", async () => {
  const { python } = conversation();
  await python("pass", { skill: "lab" });
  expect((await python("open('/skills/lab/notes.txt').read()")).text).toBe("'from the skill'");
});

test("a long value is cut, and can be read", async () => {
  const { text, run } = await call("run_python", { code: "'ab' * 20000" });
  expect(text).toContain('"part":"value"');
  expect((await call("read_run_output", { run, part: "value", offset: 39_999 })).text).toBe("ab'");
});

test("a picture comes in the same result", async () => {
  const gif = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
  const files = [{ path: "dot.gif", base64: gif }];
  const { content } = await call("run_python", { code: "from IPython.display import Image; Image('dot.gif')", files });
  expect(content.at(-1)).toEqual({ type: "image", data: gif, mimeType: "image/gif" });
});

test("another caller's session is as unknown as one that never was", async () => {
  const { session } = await call("run_python", { code: "secret = 1" });
  const bob = await connect(undefined, "bob");
  const [taken, invented] = await Promise.all(
    [session, "0".repeat(32)].map((name) => bob.call("run_python", { code: "secret", session: name })),
  );
  expect(taken).toEqual(invented);
  expect(taken.error.code).toBe("not_found");
  expect((await bob.call("run_python", { code: "1", session: "../x" })).text).toContain("not a name");
});

test("an idle session expires, a call on it says so, and its state is freed", async () => {
  const { python } = (await serve(runner, { sessionIdleMs: 500 })(undefined, "idle")).conversation();
  await python("x = 1");
  expect(runner[HOME].store.usedBy("idle")).toBeGreaterThan(0);
  await expect.poll(() => runner[HOME].store.usedBy("idle")).toBe(0);
  expect((await python("x")).text).toMatch(/expired.*0\.5 seconds/);
});

test("a session holds only its latest state", async () => {
  const { python } = (await connect(undefined, "level")).conversation();
  for (let step = 0; step < 12; step++) await python(`open('f', 'wb').write(bytes([${step}]) * 2_000_000)`);
  expect(runner[HOME].store.usedBy("level")).toBeLessThan(12_000_000);
});

test("a call that was never continued leaves memory, and can still be continued", async () => {
  const { call } = await connect(undefined, "many");
  const { session } = await call("run_python", { code: "x = 'first'" });
  for (let step = 0; step < 12; step++) await call("run_python", { code: "1" });
  expect((await call("run_python", { code: "x", session })).text).toBe("'first'");
});

test("a caller's old sessions make room for its new ones, and not for another's", async () => {
  const small = serve(limited);
  const [ana, bob] = [await small(undefined, "ana"), await small(undefined, "bob")];
  const kept = bob.conversation();
  await kept.python("x = 1");
  const results = [];
  for (let step = 0; step < 8; step++)
    results.push(await ana.call("run_python", { code: "import os; x = os.urandom(2_000_000)" }));
  expect(results.map(({ ok }) => ok)).not.toContain(false);
  expect((await ana.call("run_python", { code: "x", session: results[0].session })).text).toContain("need its room");
  expect((await kept.python("x")).text).toBe("1");
});
