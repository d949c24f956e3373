import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { backendWith, bytes, folder, isAlive, jobFor, need, run, text } from "./support.ts";

beforeEach((context) => void need(context, "python3"));

const startsSleeper = (options = "") => `import os, subprocess, sys, time
sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(50)"]${options})
print(sleeper.pid)
`;

test("what a script started is killed when it exits", async () => {
  const { ending, stdout } = await run(startsSleeper());
  expect(ending).toEqual({ kind: "exit", code: 0 });
  await expect.poll(() => isAlive(Number(stdout))).toBe(false);
});

test("a timeout kills the group, and keeps the output and files so far", async () => {
  const source = `${startsSleeper()}open("so-far", "w").close()\ntime.sleep(50)`;
  const { ending, stdout, files } = await run(source, { timeoutMs: 1500 });
  expect([ending, files]).toEqual([{ kind: "timeout" }, { "so-far": "" }]);
  expect(stdout).toMatch(/^\d+\n$/);
  await expect.poll(() => isAlive(Number(stdout))).toBe(false);
});

test("a process that left the group and holds the pipes does not hold up the result", async () => {
  const { ending, stdout } = await run(startsSleeper(", start_new_session=True"));
  expect(stdout).toMatch(/^\d+\n$/);
  expect([ending, isAlive(Number(stdout))]).toEqual([{ kind: "exit", code: 0 }, true]);
  process.kill(Number(stdout));
});

test("an abort stops a started script", async () => {
  const marker = join(folder(), "started");
  const controller = new AbortController();
  const job = jobFor("import sys, time; print('a'); open(sys.argv[1], 'w'); time.sleep(50)", { argv: [marker] });
  const running = backendWith().run({ ...job, signal: controller.signal });
  await expect.poll(() => existsSync(marker)).toBe(true);
  controller.abort();
  const { ending, stdout } = await running;
  expect([ending, text(stdout)]).toEqual([{ kind: "aborted" }, "a\n"]);
});

test("stdout and stderr share the output limit", async () => {
  const source = "import sys\nwhile True: print('out'); print('err', file=sys.stderr)";
  const { ending, stdout, stderr } = await run(source, {}, { outputBytes: 1000 });
  expect([ending, stdout.length + stderr.length]).toEqual([{ kind: "limit", limit: "outputBytes" }, 1000]);
  expect((await run("print('123')", {}, { outputBytes: 4 })).ending).toEqual({ kind: "exit", code: 0 });
});

test("stdin can be opened as /dev/stdin", async () => {
  expect((await run("print(open('/dev/stdin').read())", { stdin: bytes("né") })).stdout).toBe("né\n");
});

test("a streamed stdin is read only as far as the script reads", async () => {
  let taken = 0;
  let released = false;
  async function* endless() {
    try {
      for (; ; taken++) yield bytes("line\n".repeat(10_000));
    } finally {
      released = true;
    }
  }
  expect((await run("print(input())", { stdin: endless() })).stdout).toBe("line\n");
  expect(taken).toBeLessThan(100);
  await expect.poll(() => released).toBe(true);
});

test("a stream ends, stalls, fails or passes the limit", async () => {
  const echo = "import sys; print(sys.stdin.read())";
  async function* stream(then: () => unknown = () => {}) {
    yield bytes("ab");
    await then();
    yield bytes("cd");
  }
  expect((await run(echo, { stdin: stream() })).stdout).toBe("abcd\n");
  expect((await run("print(1)", { stdin: stream(() => new Promise(() => {})) })).stdout).toBe("1\n");
  expect(await run(echo, { stdin: stream(() => Promise.reject(new Error("disk gone"))) })).toMatchObject({
    ending: { kind: "crashed", detail: expect.stringContaining("disk gone") },
    stdout: "",
  });
  const { ending } = await run(echo, { stdin: stream() }, { inputBytes: 3 });
  expect(ending).toEqual({ kind: "limit", limit: "inputBytes" });
});

test.for(["SIGINT", "SIGKILL"] as const)("scripts and their folders go when the host dies of %s", async (signal) => {
  const report = join(folder({ report: "" }), "report");
  const source = `${startsSleeper()}print(os.getpid(), sleeper.pid, os.getcwd(), file=open(sys.argv[1], "w"), flush=True)
time.sleep(50)`;
  const program = `import { createProcessBackend } from "./src/backends/process/backend.ts";
import { defaultLimits as limits } from "./src/contract/limits.ts";
const job = { ...JSON.parse(process.argv[1]), files: new Map(), tmpFiles: new Map(), stdin: new Uint8Array(), deadline: { remainingMs: () => 60_000 } };
await createProcessBackend({ concurrency: 1, limits }).run(job);`;
  const job = JSON.stringify(jobFor(source, { argv: [report] }));
  const host = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", program, job]);
  onTestFinished(() => void host.kill("SIGKILL"));
  await expect.poll(() => readFileSync(report, "utf8")).toMatch(/\n$/);
  const [script, sleeper, cwd] = readFileSync(report, "utf8").trim().split(" ");
  const left = () => [isAlive(Number(script)), isAlive(Number(sleeper)), existsSync(cwd)];
  expect(left()).toEqual([true, true, true]);
  host.kill(signal);
  await expect.poll(left).toEqual([false, false, false]);
});
