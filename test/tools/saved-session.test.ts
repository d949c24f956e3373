import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createRegistry, createRunner } from "../../src/index.ts";
import { createSession, loadSession } from "../../src/tools/index.ts";
import { edit } from "../states/support.ts";
import { text } from "../support.ts";
import { open, runner, skills } from "./support.ts";

const registry = createRegistry({ skillDirs: [`${import.meta.dirname}/fixtures`] });
const load = (bytes, more = {}) => loadSession(bytes, { runner, registry, ...more });
const python = async (session, code) => (await session.call("run_python", { code })).text;
const bash = async (session, command) => (await session.call("Bash", { command })).text;
const snapshot = ({ workspace: w }) =>
  [w.files, w.tmpFiles, w.links, w.fileInfo, w.tmpFileInfo].map((map) => Object.fromEntries(map));

/** The same bytes with another manifest. */
function forge(bytes, change) {
  const all = Buffer.from(bytes);
  const end = 24 + all.readUInt32LE(20);
  const manifest = JSON.parse(String(gunzipSync(all.subarray(24, end))));
  change(manifest);
  const packed = gzipSync(JSON.stringify(manifest));
  all.writeUInt32LE(packed.length, 20);
  return Buffer.concat([all.subarray(0, 24), packed, all.subarray(end)]);
}

test("files, variables, the shell and the skill come back, and the two sessions then go their own ways", async () => {
  const session = open({ files: { old: { data: "o", mode: 0o600, mtime: new Date("2020-02-03") }, "empty/": "" } });
  await python(session, "g = (n * n for n in range(9)); next(g); open('/tmp/t', 'w').write('t')");
  await bash(session, "mkdir sub; echo new > sub/__proto__; cd sub; A=1; export B=2; sleep 1d");
  session.workspace.update({ "sub/link": { link: "../old" } });
  const { session: loaded, skipped } = await load(await session.save());
  expect([snapshot(loaded), loaded.context, skipped]).toEqual([snapshot(session), session.context, []]);
  const line = `echo $PWD $A $(cat link) $(date +%F); python -c "import os; print(os.getenv('A'), os.getenv('B'))"`;
  expect(await bash(loaded, line)).toBe(await bash(session, line));
  expect(await bash(loaded, line)).toMatch(/^\/work\/sub 1 o [\d-]+\nNone 2$/);
  expect(await python(loaded, "next(g), next(g), open('sub/__proto__').read()")).toBe("(1, 4, 'new\\n')");
  expect(await python(session, "next(g)")).toBe("1");
});

test("a file that the cells have seen is stored once, and one that changed since is kept as it is now", async () => {
  const session = open({ files: { big: randomBytes(4e6), small: "before" } });
  await python(session, "x = 1");
  session.workspace.update({ small: "after" });
  const bytes = await session.save();
  expect(bytes.length).toBeLessThan(6e6);
  const { files } = (await load(bytes, { variables: false })).session.workspace;
  expect([Buffer.compare(files.get("big"), session.workspace.files.get("big")), text(files.get("small"))]).toEqual([
    0,
    "after",
  ]);
});

test("version 1 opens whole", async () => {
  const { session, skipped } = await load(readFileSync(`${import.meta.dirname}/session-v1.bin`));
  expect([skipped, session.context.skill]).toEqual([[], "text"]);
  expect(session.workspace.fileInfo.get("old")).toEqual({ mode: 0o600, mtime: new Date("2020-02-03") });
  expect(await bash(session, "echo $PWD $A $(cat link /tmp/t new)")).toBe("/work/sub 1 otnew");
  expect(await python(session, "next(g)")).toBe("1");
});

test("the bytes bring no skill that a model may not activate, and rules are as the skill has them now", async () => {
  const skillDirs = [skills({ open: "allowed-tools: Read", barred: "", manual: "disable-model-invocation: true" })];
  const options = {
    runner,
    registry: createRegistry({ skillDirs }),
    hostTools: ["Read", "Bash", "Skill(open)", "Skill(manual)"],
  };
  const bytes = forge(await createSession(options).save(), (manifest) => {
    Object.assign(manifest, { skills: ["barred", "manual", "gone", "open"], active: "open" });
  });
  const { session, skipped } = await loadSession(bytes, options);
  expect(skipped.map(({ skill }) => skill)).toEqual(["barred", "manual", "gone"]);
  expect(await bash(session, "ls")).toContain('"open" does not allow');
  expect((await session.call("Read", { file_path: "/skills/manual/SKILL.md" })).isError).toBe(true);
});

test("cells run again for another runtime, but never with a skill that the host does not offer", async () => {
  const session = open();
  await python(
    session,
    "guide = open('/skills/text/references/guide.md').read(8); open('at', 'w').write(hex(id(guide)))",
  );
  const all = Buffer.from(await session.save());
  const start = all.indexOf("skillcell state 1\n");
  const state = edit(all.subarray(start), ({ manifest }) => {
    manifest.memory.paused.base.fingerprint = "another";
  });
  all.writeUInt32LE(state.length, start - 4);
  const bytes = Buffer.concat([all.subarray(0, start), state]);
  const { session: loaded } = await load(bytes);
  expect([await python(loaded, "guide"), snapshot(loaded)]).toEqual(["'A guide.'", snapshot(session)]);
  await expect(load(bytes, { hostTools: ["run_python"] })).rejects.toThrow("a skill that a model may not activate");
});

test("variables that cannot come back fail the load, with a remedy that keeps the files", async () => {
  const session = open();
  await python(session, "open('a', 'w').write('kept')");
  const bytes = await session.save();
  await using strict = await createRunner({ workers: 1, policy: { version: 1, code: false } });
  await expect(load(bytes, { runner: strict })).rejects.toThrow("{ variables: false }");
  expect(text((await load(bytes, { runner: strict, variables: false })).session.workspace.files.get("a"))).toBe("kept");
});

test("damaged and forged bytes are refused with the cause", async () => {
  const bytes = await open({ files: { a: "text" } }).save();
  const file = { mode: 0o644, mtimeMs: 0, observed: false };
  for (const [given, cause] of [
    [Buffer.from("PK"), "does not start as"],
    [Buffer.from("skillcell session 2\n"), "Upgrade skillcell"],
    [bytes.subarray(0, -1), "cut short"],
    [forge(bytes, ({ files }) => files.push(["/skills/text/x", { ...file, size: 0 }])), "only files under"],
    [forge(bytes, ({ files }) => files.push(["/work/b", { ...file, size: 2 ** 40 }])), "limits.inputBytes"],
    [forge(bytes, ({ files }) => files.push(["/work/b", file])), "lacks the state"],
    [forge(bytes, ({ shell }) => Object.assign(shell, { cwd: "../x" })), "shell.cwd"],
  ]) {
    await expect(load(given)).rejects.toThrow(cause);
  }
  const outcomeOf = async (at, bits) => {
    const flipped = bytes.map((byte, index) => (index === at ? byte ^ bits : byte));
    const outcome = await load(flipped).then(({ session }) => text(session.workspace.files.get("a")), String);
    expect(outcome).toMatch(/^text$|^Error: The session cannot be loaded/);
  };
  await fc.assert(fc.asyncProperty(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), outcomeOf), { seed: 1 });
});
