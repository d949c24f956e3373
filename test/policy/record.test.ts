import { createHash } from "node:crypto";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cli } from "../support.ts";
import { GET_EACH, granting, serve } from "./support.ts";

test("the record is published without onRun, and has no arguments, paths or output", async () => {
  const { origin } = await serve();
  const { run } = await granting({ network: [origin] }, GET_EACH, { onRun: undefined });
  const events = [];
  const listen = (event) => events.push(event);
  subscribe("skillcell:run", listen);
  onTestFinished(() => void unsubscribe("skillcell:run", listen));
  await run({ argv: [`${origin}/private?private`, "https://other.test/private"], caller: "tenant 7" });
  expect(events).toMatchObject([
    {
      caller: "tenant 7",
      policyDigest: expect.stringMatching(/^sha256:/),
      used: [{ kind: "network", target: origin }],
      requests: [{ method: "GET", host: origin, grant: origin, count: 1 }],
      refused: [{ kind: "network", target: "other.test" }],
    },
  ]);
  expect(JSON.stringify(events)).not.toMatch(/private|hello/);
});

test("a result has its record's id, and the record has digests in place of the code and the session", async () => {
  const { runner, events } = await granting({}, "");
  const request = { code: "print('private')", session: "a private name" };
  const results = [await runner.run(request), await runner.run({ session: 3 })];
  expect(results.map(({ runId }) => runId)).toEqual(events.map(({ runId }) => runId));
  const [codeDigest, sessionDigest] = Object.values(request).map((text) =>
    createHash("sha256").update(text).digest("hex"),
  );
  expect(events).toMatchObject([{ codeDigest, sessionDigest }, { outcome: "invalid_request" }]);
  expect(JSON.stringify(events)).not.toContain("private");
});

test("a changed helper changes the skill's digest, and each run has its own id", async () => {
  const { run, dir, events } = await granting({}, "import helper", { files: { "scripts/helper.py": "" } });
  for (const content of ["a = 1", "a = 1", "a = 2"]) {
    writeFileSync(join(dir, "scripts/helper.py"), content);
    await run();
  }
  const distinct = (field) => new Set(events.map((event) => event[field])).size;
  expect(["scriptDigest", "skillDigest", "runId"].map(distinct)).toEqual([1, 2, 3]);
});

test("many refusals cannot hide one from the log", async () => {
  const { run, events } = await granting({ network: ["api.test"] }, GET_EACH);
  const { refused } = await run({ argv: Array.from({ length: 30 }, (_, n) => `https://h${n}.test`) });
  expect([refused.length, events[0].refused.length]).toEqual([20, 30]);
});

test("a policy's digest is its file's, and tells nothing of a secret", async () => {
  const digestWith = async (value) => {
    const granted = await granting({ secrets: { KEY: { value, hosts: ["a.test"] } } }, "");
    await granted.run();
    return { ...granted, digest: granted.events[0].policyDigest };
  };
  const { root, digest } = await digestWith("one");
  expect((await digestWith("two")).digest).toBe(digest);

  const [policy, log] = [join(root, "policy.json"), join(root, "log")];
  writeFileSync(policy, '{ "version": 1, "unlisted": "refuse" }');
  expect(cli(["run", "--skill-dir", root, "--policy", policy, "--log", log, "demo", "main.py"]).code).toBe(126);
  const policyDigest = `sha256:${createHash("sha256").update(readFileSync(policy)).digest("hex")}`;
  expect(JSON.parse(readFileSync(log, "utf8"))).toMatchObject({ skill: "demo", outcome: "not_allowed", policyDigest });
});
