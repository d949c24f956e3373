import { describe, expect, test } from "vitest";
import { requestFromJson, requestToJson, resultToJson } from "../../src/run/serialize.ts";
import { useRunner } from "../support.ts";

const sandbox = useRunner();
const fixed = useRunner({ deterministic: true, timeZone: "Asia/Tokyo" });
const tokyo = useRunner({ timeZone: "Asia/Tokyo" });
const plain = useRunner({ allowProcess: ["skill-1", "skill-2"] });

const TIMES = `import json, os
print(json.dumps({name: os.stat(name).st_mtime_ns // 10**6 for name in ["a", "b"]}))`;
const mtime = new Date("2020-02-03T04:05:06.123Z");
const files = { a: "a", b: { data: "b", mtime } };
const [now, FIXED] = ["2026-05-06T00:00:00.000Z", Date.UTC(2025, 0)];

describe.each([
  ["sandbox", sandbox],
  ["process", plain],
])("on the backend %s", (backend, { python }) => {
  test("an input has its own time, or else the run's", async () => {
    const result = await python(TIMES, { files, now });
    expect(result).toMatchObject({ backend, json: { a: Date.parse(now), b: mtime.getTime() } });
    expect(result.fileInfo).toEqual({});
  });

  test("modes and times come out, without set-user-ID", async () => {
    const source = `import os
os.umask(0o022)
os.mkdir("keys", 0o700)
for name, mode in [("keys/k", 0o600), ("tool", 0o4755), (os.environ["TMPDIR"] + "/t", 0o640)]:
    open(name, "w").close()
    os.chmod(name, mode)
os.utime("tool", (0, 1000))
os.chmod("b", 0o400)`;
    const result = await python(source, { files });
    expect(Object.keys(result.files).sort()).toEqual(["keys/k", "tool"]);
    expect(result.fileInfo).toEqual({
      b: { mode: 0o400, mtime },
      "keys/": { mode: 0o700, mtime: expect.any(Date) },
      "keys/k": { mode: 0o600, mtime: expect.any(Date) },
      tool: { mode: 0o755, mtime: new Date(1_000_000) },
    });
    expect(result.tmpFileInfo.t.mode).toBe(0o640);
    expect(resultToJson(result).fileInfo.b).toEqual({ mode: 0o400, mtime: mtime.toISOString() });
  });
});

test("a replay gives inputs the times that they had, on a deterministic runner too", async () => {
  const first = await sandbox.run({ code: TIMES, files });
  expect(first.replay.fileTimes).toEqual({ b: mtime.toISOString() });
  const touched = { a: "a", b: { data: "b", mtime: new Date() } };
  for (const { run } of [sandbox, fixed])
    expect(await run({ code: TIMES, files: touched, ...first.replay })).toEqual(first);
});

test("under deterministic, and in a replay that records no times, the default is 2025-01-01", async () => {
  const expected = { a: FIXED, b: mtime.getTime() };
  const first = await fixed.run({ code: TIMES, files, now });
  expect(first.json).toEqual(expected);
  expect((await sandbox.run({ code: TIMES, files, ...first.replay })).json).toEqual(expected);
});

test("a time travels through JSON, and a wrong one is refused", async () => {
  const sent = JSON.parse(JSON.stringify(requestToJson({ code: TIMES, files })));
  expect((await sandbox.run(requestFromJson(sent))).json).toMatchObject({ b: mtime.getTime() });
  for (const bad of [5, new Date(Number.NaN), new Date(-1)]) {
    const { error } = await sandbox.run({ code: "", files: { a: { data: "", mtime: bad as Date } } });
    expect(error).toMatchObject({ code: "invalid_request", message: expect.stringContaining("mtime") });
  }
});

test("a runner's zone is a default, which a replay records and never takes", async () => {
  const code = "import time; print(time.localtime().tm_gmtoff // 3600)";
  const first = await tokyo.run({ code });
  expect([first.json, first.replay.timeZone]).toEqual([9, "Asia/Tokyo"]);
  expect(await sandbox.run({ code, ...first.replay })).toEqual(first);
  expect((await tokyo.run({ code, env: { TZ: "Etc/GMT-2" } })).json).toBe(2);
  expect((await tokyo.run({ code, ...(await sandbox.run({ code })).replay })).json).toBe(0);
  expect((await fixed.run({ code })).json).toBe(0);
});
