import { expect, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { cli, useRunner } from "../support.ts";

const { root, add, run, python } = useRunner({ workers: 2 });

const everySource = `import datetime, os, random, secrets, tempfile, time, uuid, helper
open("out", "w").write(secrets.token_hex())
print(list({"a", "b", "c", "d"}), hash("x"), id(object()), os.getpid(), os.listdir(), os.stat("out"), os.stat(__file__))
print(random.random(), random.Random().random(), uuid.uuid4(), tempfile.mktemp(), time.perf_counter_ns())
print(datetime.datetime.now(), time.strftime("%c %Z"), time.mktime((2026, 7, 1, 0, 0, 0, 0, 0, -1)))`;
const skill = { "scripts/main.py": everySource, "scripts/helper.py": "" };

test("the first run and the thousandth are the same, on any worker", async () => {
  const request = { ...add(skill), files: { z: "", a: "" } };
  const first = await run(request);
  expect(first.ok).toBe(true);
  const again = await Promise.all(Array.from({ length: 1000 }, () => run({ ...request, ...first.replay })));
  for (const result of again) expect(result).toEqual(first);
});

test("the command line replays a run under any host time zone and locale", async () => {
  const request = add(skill);
  const { replay, stdout } = await run(request);
  const pinned = ["--now", replay.now, "--entropy", replay.entropy, "--json"];
  for (const env of [{ TZ: "Asia/Kathmandu", LC_ALL: "tr_TR.UTF-8" }, { TZ: "America/Los_Angeles" }]) {
    const saved = cli(["run", request.skill, "main.py", "--skill-dir", root, ...pinned], { env });
    expect(JSON.parse(saved.stdout).stdout).toBe(stdout);
  }
});

test("random is fresh like the entropy that it follows from, or follows a seed as random.seed would", async () => {
  const request = add("import random, secrets\nprint([random.random(), secrets.randbits(50)])");
  const given = [{}, {}, { entropy: "a" }, { entropy: "a" }, { entropy: "b" }, { seed: 0 }, { seed: 42 }];
  const [a, b, ...rest] = await Promise.all(given.map(async (fields) => (await run({ ...request, ...fields })).json));
  expect([a[0] === b[0], a[1] === b[1]]).toEqual([false, false]);
  expect([rest[0][0] === rest[1][0], rest[0][0] === rest[2][0]]).toEqual([true, false]);
  expect([rest[3][0], rest[4][0]]).toEqual([0.8444218515250481, 0.6394267984578837]);
});

test("a deterministic runner gives the same bytes for the same request, and a request may still choose", async () => {
  const request = add(skill);
  const results = [];
  for (const fields of [{}, {}, { entropy: "other" }]) {
    const runner = await createRunner({ skillDirs: [root], deterministic: true });
    results.push(await runner.run({ ...request, ...fields }));
    await runner.close();
  }
  expect(results[1]).toEqual(results[0]);
  expect(results[0].stdout).toContain("2025-01-01 00:00:00");
  expect(results[2].files).not.toEqual(results[0].files);
});

test("the clock starts at the real time, and moves with work", async () => {
  const before = Date.now();
  const { json } = await python(
    "import time\na = time.time()\nfor _ in range(200_000): pass\nprint([a, time.time() - a])",
  );
  expect(json[0] * 1000).toBeGreaterThanOrEqual(before);
  expect(json[0] * 1000).toBeLessThan(Date.now() + 1);
  expect(json[1]).toBeCloseTo(0.01, 2);
});

test.each([
  [new Date("2030-05-06T07:08:09Z"), "2030-05-06 07:08:09"],
  ["2030-05-06T07:08:09", "2030-05-06 07:08:09"],
  ["2030-05-06 07:08+02:00", "2030-05-06 05:08:00"],
  ["2030-05-06", "2030-05-06 00:00:00"],
])("now: %s", async (now, expected) => {
  expect((await python("import time\nprint(time.strftime('%F %T'))", { now })).stdout).toBe(`${expected}\n`);
});
