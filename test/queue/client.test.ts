import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { createQueueClient, createQueueWorker } from "../../src/queue/index.ts";
import { cluster } from "./support.ts";

const request = { skill: "demo", script: "main.py" };
const hello = { "main.py": "print('hello')" };

test("any bytes and integers make the trip, and the result equals a local run's", async (context) => {
  const { url, skillDir, client } = await cluster(context, {
    "main.py": `import sys
data = sys.stdin.buffer.read()
open("out.bin", "wb").write(open("in.bin", "rb").read()[::-1])
sys.stderr.buffer.write(data)
print(sys.argv[1])
sys.exit(len(data) % 2)`,
  });
  const options = { skillDirs: [skillDir], workers: 1 };
  const [worker, local] = [await createQueueWorker({ redis: url, ...options }), await createRunner(options)];
  onTestFinished(async () => void (await Promise.all([worker.close(), local.close()])));
  const remote = await client();
  const content = fc.oneof(fc.uint8Array(), fc.constant(Uint8Array.of(0xef, 0xbb, 0xbf, 0, 65)));
  await fc.assert(
    fc.asyncProperty(content, content, fc.bigInt(), async (stdin, file, n) => {
      const full = { ...request, stdin, files: { "in.bin": file }, args: { n, big: 2n ** 70n } };
      const result = await remote.run(full);
      expect(result.files["out.bin"]).toEqual(file.toReversed());
      expect(result.json).toMatchObject({ big: 2n ** 70n });
      expect(result).toEqual(await local.run({ ...full, ...result.replay }));
    }),
    { seed: 5, numRuns: 40 },
  );
});

test("modes, times and the zone cross the queue both ways", async (context) => {
  const { client, worker } = await cluster(context, hello);
  await worker();
  const code = `import os, time
os.chmod("own", 0o600)
print([os.stat(name).st_mtime_ns // 10**6 for name in ["own", "plain"]] + [time.localtime().tm_gmtoff])`;
  const mtime = new Date(1e12);
  const files = { own: { data: "", mtime }, plain: "" };
  const result = await (await client()).run({ code, files, timeZone: "Asia/Tokyo" });
  expect(result.json).toEqual([1e12, Date.parse(result.replay.now), 9 * 3600]);
  expect(result.fileInfo).toEqual({ own: { mode: 0o600, mtime } });
});

test("the clock and entropy are pinned when the job is queued", async (context) => {
  const { client, worker, admin, waitingJobs } = await cluster(context, hello);
  const running = (await client()).run(request);
  await expect.poll(waitingJobs).toBe(1);
  const [id] = await admin.lrange("bull:skillcell:wait", 0, 0);
  const { now, seed, entropy } = JSON.parse(String(await admin.hget(`bull:skillcell:${id}`, "data"))).fresh;
  await worker();
  expect((await running).replay).toEqual({ now, seed, entropy });
  expect(entropy).toHaveLength(64);
});

test("bad requests are answered without a worker", async (context) => {
  const { client, waitingJobs } = await cluster(context);
  const remote = await client({ inputBytes: 100 });
  async function* endless() {
    for (;;) yield new Uint8Array(60);
  }
  for (const bad of [undefined, { ...request, allowProcess: ["demo"] }, { ...request, stdin: endless() }]) {
    expect((await remote.run(bad as never)).error?.code).toBe("invalid_request");
  }
  expect((await remote.run({ ...request, signal: AbortSignal.abort() })).error?.code).toBe("aborted");
  expect(await waitingJobs()).toBe(0);
});

test("a stream is sent whole, and each client gets its own results", async (context) => {
  const { client, worker } = await cluster(context, { "main.py": "print(input())" });
  await worker();
  async function* stream() {
    yield Buffer.from("a");
    yield Buffer.from("b");
  }
  const [first, second] = [await client(), await client()];
  const results = await Promise.all([
    first.run({ ...request, stdin: stream() }),
    second.run({ ...request, stdin: "c" }),
  ]);
  expect(results.map(({ stdout }) => stdout)).toEqual(["ab\n", "c\n"]);
});

test("an abort removes a waiting job and stops a running one", async (context) => {
  const { client, worker, activeJobs, waitingJobs } = await cluster(context, { "main.py": "while True: pass" });
  const { output } = await worker("--concurrency", "1", "--log", "-");
  const remote = await client();
  const controllers = [new AbortController(), new AbortController()];
  const runs = controllers.map(({ signal }) => remote.run({ ...request, signal, timeoutMs: 100_000 }));
  const counts = async () => [await activeJobs(), await waitingJobs()];
  await expect.poll(counts).toEqual([1, 1]);
  controllers[1].abort();
  await expect.poll(counts).toEqual([1, 0]);
  controllers[0].abort();
  await expect.poll(counts).toEqual([0, 0]);
  expect((await Promise.all(runs)).map(({ error }) => error?.code)).toEqual(["aborted", "aborted"]);
  await expect.poll(output).toContain('"outcome":"aborted"');
});

test("close waits for a started job, and takes back a waiting one", async (context) => {
  const { client, worker, activeJobs, waitingJobs } = await cluster(context, { "main.py": "while True: pass" });
  await worker("--concurrency", "1");
  const remote = await client();
  const runs = [1, 2].map(() => remote.run({ ...request, timeoutMs: 1500 }));
  await expect.poll(activeJobs).toBe(1);
  await remote.close();
  const results = await Promise.all([...runs, remote.run(request)]);
  expect(results.map(({ error }) => error?.code)).toEqual(["timeout", "closed", "closed"]);
  expect(await waitingJobs()).toBe(0);
});

test("with no worker on its queue a call ends as busy, and its job is removed", async (context) => {
  const { client, worker, waitingJobs } = await cluster(context, hello);
  await worker("--queue", "other");
  const { error } = await (await client({ waitMs: 300 })).run(request);
  expect(error).toEqual({ code: "busy", message: expect.stringContaining("skillcell worker") });
  expect(await waitingJobs()).toBe(0);
});

test("an unreachable Redis, a wrong password and a bad URL are named, without the password", async (context) => {
  const { url, server, startRedis } = await cluster(context);
  const redis = url.replace("//", "//:wrong-word@");
  const failure = (redis: string) => createQueueClient({ redis }).then(String, (error) => error.message);
  await server.stop();
  const messages = [await failure(redis), await failure(redis.replace("redis:", "http:"))];
  await startRedis("--requirepass", "right-word");
  messages.push(await failure(redis), await failure(url));
  expect(messages).toEqual([
    expect.stringMatching(/^Cannot use Redis at 127\.0\.0\.1:\d+: .*ECONNREFUSED/),
    expect.stringContaining("must be a URL"),
    expect.stringContaining("WRONGPASS"),
    expect.stringContaining("NOAUTH"),
  ]);
  expect(messages.join()).not.toContain("wrong-word");
});

test("calls are answered while Redis is away, and work again when it is back", async (context) => {
  const { client, worker, server, startRedis, admin } = await cluster(context, hello);
  await worker();
  const [hasty, patient] = [await client({ waitMs: 400 }), await client()];
  await server.stop();
  await expect.poll(() => admin.status).not.toBe("ready");
  const waiting = patient.run(request);
  expect((await hasty.run(request)).error).toEqual({
    code: "crashed",
    message: expect.stringContaining("unreachable"),
  });
  await hasty.close();
  await startRedis();
  expect((await waiting).stdout).toBe("hello\n");
});

test("a job that Redis lost, or refused, is reported", async (context) => {
  const { client, admin, waitingJobs } = await cluster(context);
  const remote = await client();
  const running = remote.run(request);
  await expect.poll(waitingJobs).toBe(1);
  await admin.flushall();
  expect((await running).error).toEqual({ code: "crashed", message: expect.stringContaining("was lost") });
  await admin.config("SET", "maxmemory", "1");
  expect((await remote.run(request)).error).toEqual({ code: "crashed", message: expect.stringContaining("OOM") });
});

test("a request's folder, main file and links in /tmp make the trip, and bash is refused", async (context) => {
  const { url, skillDir, client } = await cluster(context, hello);
  const worker = await createQueueWorker({ redis: url, skillDirs: [skillDir], workers: 1 });
  onTestFinished(() => worker.close());
  const remote = await client();
  const tmpFiles = { "a.py": "import os; print(os.getcwd())", b: { link: "a.py" } };
  const result = await remote.run({ main: { file: "/tmp/b" }, cwd: "/tmp", tmpFiles });
  expect(result).toMatchObject({ stdout: "/tmp\n", tmpLinks: { b: "a.py" } });
  expect((await remote.run({ bash: { line: "true" } })).error?.message).toContain("cannot go through a queue");
});
