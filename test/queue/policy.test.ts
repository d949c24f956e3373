import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { GET, serve } from "../policy/support.ts";
import { cluster } from "./support.ts";

const scripts = { "main.py": `${GET}print(get(sys.argv[1], {"X-Key": os.getenv("KEY", "")}))` };
const request = { skill: "demo", script: "main.py" };

function policyFlag(dir, origin) {
  vi.stubEnv("TEST_KEY", "a-value-that-stays-on-the-worker");
  onTestFinished(() => void vi.unstubAllEnvs());
  const demo = { network: [origin], secrets: { KEY: { fromEnv: "TEST_KEY", hosts: [origin] } } };
  writeFileSync(join(dir, "policy.json"), JSON.stringify({ version: 1, skills: { demo } }));
  return ["--policy", join(dir, "policy.json")];
}

test("the worker's policy counts, and its secret never reaches Redis", async (context) => {
  const { client, worker, dir, admin } = await cluster(context, scripts);
  const { origin, seen } = await serve(({ headers }, response) => response.end(headers["x-key"]));
  const traffic = [];
  const monitor = (await admin.monitor()).on("monitor", (_time, words) => traffic.push(...words));
  onTestFinished(() => monitor.disconnect());
  const { output } = await worker(...policyFlag(dir, origin), "--log", "-");
  const remote = await client();
  const result = await remote.run({ ...request, argv: [origin], caller: "tenant 7" });
  expect(result.stdout).toBe("skillcell-secret-KEY-placeholder\n");
  expect((await remote.run({ ...request, argv: [origin], ...result.replay })).stdout).toBe(result.stdout);
  expect(seen).toMatchObject([{ headers: { "x-key": process.env.TEST_KEY } }]);
  const own = { version: 1, code: { network: [origin] } };
  expect((await remote.run({ code: "", policy: own })).error.code).toBe("invalid_request");
  await expect.poll(() => traffic.join()).toContain("KEY-placeholder");
  expect(traffic.join() + output()).not.toContain(process.env.TEST_KEY);
  expect(output()).toContain("tenant 7");
});

test("a job that has made a request is not run again when its worker dies", async (context) => {
  const { client, worker, dir } = await cluster(context, scripts);
  const { origin, seen } = await serve(() => {});
  const flags = [...policyFlag(dir, origin), "--lease", "0.5"];
  const victim = await worker(...flags);
  const running = (await client()).run({ ...request, argv: [origin] });
  await expect.poll(() => seen.length).toBe(1);
  await victim.stop();
  await worker(...flags);
  const error = { code: "crashed", message: expect.stringContaining("not run again") };
  expect(await running).toMatchObject({ backend: "sandbox", error });
  expect(seen).toHaveLength(1);
});
