/** Every script here is bounded by itself, so a broken limit costs the machine little. */

import { expect, test } from "vitest";
import { bytes } from "../support.ts";
import { confined, needConfinement } from "./support.ts";

needConfinement();

const MiB = 1024 * 1024;
const passed = (limit: string) => ({ kind: "limit", limit });
const done = { kind: "exit", code: 0 };
const memory = { processMemoryBytes: 64 * MiB };
const forks = (count: number, work: string, before = "", seconds = 10) => `import os, time
${before}
for _ in range(${count}):
    if os.fork() == 0:
        ${work}; time.sleep(${seconds}); os._exit(0)
for _ in range(${count}): os.wait()`;
const renamed = (name: string, work: string) =>
  `import ctypes, time\nctypes.CDLL(None).prctl(15, b"\\r${name}", 0, 0, 0)\n${work}`;

test.for([
  ["one process", "import time; data = b'x' * (100 << 20); time.sleep(10)"],
  ["one allocation past the backstop", "data = b'x' * (400 << 20)"],
  ["shared pages", "import mmap, time; mmap_ = mmap.mmap(-1, 100 << 20); mmap_[::4096] = b'x' * 25600; time.sleep(10)"],
  ["a process whose name looks like a count", renamed("RssAnon:0", "data = b'x' * (100 << 20); time.sleep(10)")],
  ["several processes", forks(4, "data = b'x' * (30 << 20)")],
])("memory is limited: %s", async ([, source]) => {
  expect((await confined(source as string, {}, memory)).ending).toEqual(passed("processMemoryBytes"));
});

test("pages that forked processes share count once", async () => {
  expect((await confined(forks(5, "pass", "data = b'x' * (25 << 20)", 0.4), {}, memory)).ending).toEqual(done);
});

test("Node starts under a small limit, and is held to it", async () => {
  const script = "scripts/main.js";
  expect((await confined("console.log(1)", { script }, memory)).stdout).toBe("1\n");
  const hungry = "globalThis.kept = Buffer.alloc(100 << 20, 1); setTimeout(() => {}, 10_000)";
  expect((await confined(hungry, { script }, memory)).ending).toEqual(passed("processMemoryBytes"));
});

test("processes and threads are counted", async () => {
  const threads = "import threading, time\nfor _ in range(12): threading.Thread(target=time.sleep, args=[10]).start()";
  for (const source of [forks(12, "pass"), threads, renamed("Threads:0", threads)]) {
    expect((await confined(source, {}, { processes: 8 })).ending).toEqual(passed("processes"));
  }
  expect((await confined(forks(7, "pass", "", 0.2), {}, { processes: 8 })).ending).toEqual(done);
});

test.for([
  ["/work", "open('a', 'wb')", 8],
  ["/tmp", "open('/tmp/a', 'wb')", 8],
  ["a deleted file", "tempfile.TemporaryFile()", 8],
  ["the home folder", "open(os.path.expanduser('~/a'), 'wb')", 40],
  ["/dev/shm", "open('/dev/shm/a', 'wb')", 40],
])("files are limited while it runs: %s", async ([, file, size]) => {
  const source = `import os, tempfile, time\nfile = ${file}\nfile.write(bytes(${size} << 20))\ntime.sleep(10)\nprint("on")`;
  expect(await confined(source, {}, { fileBytes: MiB })).toMatchObject({ ending: passed("fileBytes"), stdout: "" });
});

test("the folders share one budget", async () => {
  const write = (work: number, shm: number, then: string) =>
    confined(
      `import time\nfor path, size in ("a", ${work}), ("/dev/shm/a", ${shm}): open(path, "wb").write(bytes(size << 20))\n${then}`,
      {},
      { fileBytes: 8 * MiB },
    );
  expect((await write(3, 32 + 3, "time.sleep(0.1)")).ending).toEqual(done);
  expect((await write(6, 32 + 6, "time.sleep(10)")).ending).toEqual(passed("fileBytes"));
});

test("a folder has a fixed size, whatever the watcher has seen", async () => {
  const source = "import shutil; print(shutil.disk_usage('/work').total >> 20)";
  expect((await confined(source, {}, { fileBytes: MiB, inputBytes: MiB, fileEntries: 0 })).stdout).toBe("50\n");
});

test("entries are limited while it runs, and inputs do not count", async () => {
  const files = new Map(Array.from({ length: 50 }, (_, n) => [`in/${n}`, bytes("x".repeat(5000))]));
  const make = (count: number, then: string) =>
    confined(
      `import time\nfor n in range(${count}): open(str(n), "w").write("x")\n${then}`,
      { files },
      { fileEntries: 20, fileBytes: 20 },
    );
  expect((await make(20, "time.sleep(0.1)")).ending).toEqual(done);
  expect(await make(21, "time.sleep(10); print('on')")).toMatchObject({ ending: passed("fileEntries"), stdout: "" });
});
