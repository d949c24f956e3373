import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Worker } from "node:worker_threads";
import { expect, test, vi } from "vitest";
import { PiscinaThread } from "../../../src/backends/wasm/piscina-thread.ts";
import { Pool } from "../../../src/backends/wasm/pool.ts";
import { createRunner, defaultLimits } from "../../../src/index.ts";
import { packagePath } from "../../../src/paths.ts";
import { readRequest } from "../../../src/run/request.ts";
import { useRunner, writeTree } from "../../support.ts";

const { root, add, run, python } = useRunner({ limits: { waitingRuns: 2 } });
const kill = vi.spyOn(PiscinaThread.prototype, "kill");
const spinning = "print('started', flush=True)\nwhile True: pass";
const loopInC = "import itertools\nprint('started')\nsum(itertools.repeat(0))";
/** A search that takes quadratic time in one function, and seconds between two turns for the host. */
const stuckInC = "print('started', flush=True)\n('a' * 21 * 10**6).rfind('ab'.ljust(20 * 10**6, 'a'))";

test.each([
  ["a loop in Python keeps its worker", spinning, false],
  ["a slow regular expression keeps its worker", "import re\nprint('started')\nre.match('(a+)+b', 'a' * 80)", false],
  ["a loop in C keeps its worker", loopInC, false],
  ["a function that never gives the host a turn is killed", stuckInC, true],
])("on a timeout and on an abort, %s", async (_name, source, killed) => {
  for (const code of ["timeout", "aborted"]) {
    await python("pass");
    kill.mockClear();
    const result = await python(source, code === "timeout" ? { timeoutMs: 500 } : { signal: AbortSignal.timeout(500) });
    expect(result).toMatchObject({ ok: false, exitCode: null, stdout: "started\n", error: { code } });
    expect(kill.mock.calls.length > 0).toBe(killed);
    expect((await python("print(1)")).stdout).toBe("1\n");
  }
});

test("the queue is bounded, an abort leaves it, and waiting does not count as running", async () => {
  const [holder, leaver] = [new AbortController(), new AbortController()];
  const running = python(spinning, { signal: holder.signal });
  const left = python("pass", { signal: leaver.signal });
  const waiting = python("print(1)", { timeoutMs: 1000 });
  expect((await python("pass")).error?.code).toBe("busy");
  leaver.abort();
  expect((await left).error?.code).toBe("aborted");
  await sleep(1300);
  holder.abort();
  expect((await running).error?.code).toBe("aborted");
  expect((await waiting).stdout).toBe("1\n");
});

test("a run that finished while the event loop was blocked is not a timeout", async () => {
  const request = add("print(1)");
  await run(request);
  const result = run({ ...request, timeoutMs: 200 });
  await Promise.resolve().then().then().then();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  expect((await result).stdout).toBe("1\n");
});

test("a stream on stdin is read only if the script reads it, and within the time limit", async () => {
  const open = new PassThrough();
  expect((await python("print(1)", { stdin: open })).stdout).toBe("1\n");
  expect((await python("input()", { stdin: open, timeoutMs: 300 })).error?.code).toBe("timeout");
  expect((await python("print(1)\nprint(input())", { stdin: new PassThrough().end("2\n") })).stdout).toBe("1\n2\n");
});

test("a worker that grew is replaced once it is idle", async () => {
  await python("pass");
  kill.mockClear();
  expect((await python("x = b'x' * 100_000_000")).ok).toBe(true);
  await expect.poll(() => kill).toHaveBeenCalled();
  expect((await python("print(1)")).stdout).toBe("1\n");
});

test("close lets a started run finish, and answers the others", async () => {
  const request = add("for _ in range(10**6): pass\nprint(1)");
  const runner = await createRunner({ skillDirs: [root], workers: 1 });
  const [started, waiting] = [runner.run(request), runner.run(request)];
  await Promise.all([runner.close(), runner.close()]);
  expect((await started).stdout).toBe("1\n");
  expect((await waiting).error?.code).toBe("closed");
  expect((await runner.run(request)).error?.code).toBe("closed");
});

test("no thread outlives close, after a hard kill either", async () => {
  const threads: Worker[] = [];
  const onWorker = (thread: Worker) => threads.push(thread);
  process.on("worker", onWorker);
  const runner = await createRunner({ skillDirs: [root], workers: 1 });
  await runner.run({ ...add(stuckInC), timeoutMs: 300 });
  await runner.close();
  await sleep(300);
  process.off("worker", onWorker);
  expect(threads.map(({ threadId }) => threadId)).toEqual([-1, -1]);
});

test.each([
  ["throws as it loads", "throw new Error('no luck')", "worker_start"],
  ["exits as it loads", "process.exit(1)", "worker_start"],
  ["throws in a run", "module.exports = ({ port }) => void port.on('message', () => null.x)", "worker_death"],
  ["exits in a run", "module.exports = ({ port }) => void port.on('message', () => process.exit(1))", "worker_death"],
])("a worker that %s leaves no caller waiting", async (name, source, cause) => {
  const file = join(writeTree(root, { [`${name}.cjs`]: source }), `${name}.cjs`);
  const pool = new Pool(() => new PiscinaThread(defaultLimits, { filename: file }), 2, defaultLimits);
  const { budget: _, ...inputs } = readRequest({ skill: "s", script: "s.py" }, defaultLimits);
  const job = { ...inputs, skill: undefined, mounts: {}, entry: { kind: "code", source: "" } };
  for (const { ending } of await Promise.all(Array.from({ length: 5 }, () => pool.run(job)))) {
    expect(ending).toMatchObject({ kind: "crashed", cause });
  }
  await pool.close();
});

test("an idle runner does not keep the process alive, and a busy one does", () => {
  const program = `import { createRunner } from "skillcell";
    await createRunner();
    const runner = await createRunner({ skillDirs: [${JSON.stringify(root)}] });
    runner.run(${JSON.stringify(add("x = bytes(10**8)\nprint('done')"))}).then(({ stdout }) => process.stdout.write(stdout));`;
  const options = { cwd: packagePath(""), timeout: 30_000 };
  expect(execFileSync(process.execPath, ["--input-type=module", "-e", program], options).toString()).toBe("done\n");
});
