import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { need } from "../backends/process/support.ts";
import { cli } from "../support.ts";
import { cluster } from "./support.ts";

const request = { skill: "demo", script: "main.py" };
const spin = { "main.py": "while True: pass" };

test("every one of 5,000 jobs gets its result when one of two workers is killed", {
  timeout: 180_000,
}, async (context) => {
  const { client, worker, admin } = await cluster(context, { "main.py": "import sys; print(int(sys.argv[1]) ** 2)" });
  const [victim] = await Promise.all([worker("--lease", "2"), worker("--lease", "2")]);
  const remote = await client();
  let finished = 0;
  const square = async (n: number) => {
    const { json, error } = await remote.run({ ...request, args: n });
    if (++finished === 1500) await victim.stop();
    return json ?? error;
  };
  const numbers = Array.from({ length: 5000 }, (_, n) => n);
  expect(await Promise.all(numbers.map(square))).toEqual(numbers.map((n) => n ** 2));

  const leftovers = async () => (await admin.keys("*")).filter((key) => /inbox|[\da-f-]{36}/.test(key));
  // The victim may have answered a job without finishing it. Its retry answers again, and that needs a reader.
  await expect.poll(leftovers).toEqual([expect.stringContaining(":inbox:")]);
  await remote.close();
  await expect.poll(leftovers).toEqual([]);
});

test.for(["demo", "other"])(
  "a process job whose worker dies is reported, and not run again by a worker that grants %j",
  async (grant, context) => {
    need(context, "python3");
    const { client, worker, dir } = await cluster(context, {
      "main.py": "import sys, time\nprint('ran', file=open(sys.argv[1], 'a'), flush=True)\ntime.sleep(50)",
    });
    const record = join(dir, "record");
    const victim = await worker("--allow-process", "demo/main.py", "--lease", "0.5");
    const running = (await client()).run({ ...request, argv: [record] });
    await expect.poll(() => existsSync(record) && readFileSync(record, "utf8")).toBe("ran\n");
    await victim.stop();
    await worker("--lease", "0.5", "--allow-process", grant);
    expect(await running).toMatchObject({
      backend: "process",
      error: { code: "crashed", message: expect.stringContaining("not run again") },
    });
    expect(readFileSync(record, "utf8")).toBe("ran\n");
  },
);

test("a process job that reaches the queue a second time is not run", async (context) => {
  need(context, "python3");
  const { client, worker, admin, dir, waitingJobs } = await cluster(context, {
    "main.py": "import sys\nopen(sys.argv[1], 'w')",
  });
  const running = (await client()).run({ ...request, argv: [join(dir, "record")] });
  await expect.poll(waitingJobs).toBe(1);
  await admin.set(`skillcell:skillcell:process:${await admin.lindex("bull:skillcell:wait", 0)}`, "");
  await worker("--allow-process", "demo");
  expect(await running).toMatchObject({
    backend: "process",
    error: { code: "crashed", message: expect.stringContaining("not run again") },
  });
  expect(existsSync(join(dir, "record"))).toBe(false);
});

test("only the worker's grants choose the backend", async (context) => {
  need(context, "python3");
  const { client, worker } = await cluster(context, { "main.py": "", "granted.py": "" });
  await worker("--allow-process", "demo/granted.py");
  const remote = await client();
  expect(await remote.run(request)).toMatchObject({ ok: true, backend: "sandbox" });
  const result = await remote.run({ ...request, script: "granted.py" });
  expect([result.ok, result.backend, result.replay]).toEqual([true, "process", undefined]);
});

test("a sandbox job is retried, but not without end", async (context) => {
  const { client, worker, admin } = await cluster(context, spin);
  const running = (await client()).run({ ...request, timeoutMs: 100_000 });
  const starts = async () => {
    const [id] = await admin.lrange("bull:skillcell:active", 0, 0);
    return Number(await admin.hget(`bull:skillcell:${id}`, "ats"));
  };
  for (const count of [1, 2, 3, 4]) {
    const victim = await worker("--lease", "0.5");
    await expect.poll(starts).toBe(count);
    await victim.stop();
  }
  await worker("--lease", "0.5");
  expect((await running).error).toEqual({ code: "crashed", message: expect.stringContaining("4 workers in turn") });
});

test("SIGTERM finishes a job that outlasts the lease, once, and the log has no input", async (context) => {
  const { client, worker, dir, activeJobs } = await cluster(context, spin);
  const log = join(dir, "log.jsonl");
  const { stop } = await worker("--log", log, "--lease", "1");
  const running = (await client()).run({ ...request, timeoutMs: 2500, argv: ["private-word"] });
  await expect.poll(activeJobs).toBe(1);
  expect(await stop("SIGTERM")).toEqual([0, null]);
  expect((await running).error?.code).toBe("timeout");
  expect(JSON.parse(readFileSync(log, "utf8"))).toMatchObject({ skill: "demo", outcome: "timeout" });
  expect(readFileSync(log, "utf8")).not.toContain("private-word");
});

test("without Redis a running worker says so and can be stopped, and a new one exits", async (context) => {
  const { worker, server, url } = await cluster(context);
  const { stop, output } = await worker();
  await server.stop();
  await expect.poll(output).toMatch(/Redis at .*ECONNREFUSED/);
  expect(await stop("SIGTERM")).toEqual([0, null]);
  expect(cli(["worker", "--redis", url])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Cannot use Redis"),
  });
});

test.for([
  ["SIGKILL", "before", true],
  ["SIGKILL", "after", true],
  ["SIGSTOP", "before", true],
  ["SIGSTOP", "before", false],
] as const)(
  "a worker stops when Redis got %s %s the SIGTERM (with a job: %s)",
  async ([signal, when, busy], context) => {
    const { client, worker, server, activeJobs } = await cluster(context, spin);
    const { stop, output } = await worker("--lease", "1");
    if (busy) {
      void (await client({ waitMs: 1000 })).run({ ...request, timeoutMs: 100_000 });
      await expect.poll(activeJobs).toBe(1);
    }
    if (when === "before") server.signal(signal);
    const stopped = stop("SIGTERM");
    await expect.poll(output).toContain("finishing");
    if (when === "after") server.signal(signal);
    expect(await stopped).toEqual([0, null]);
  },
);
