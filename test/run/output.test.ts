import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { createRunner } from "../../src/index.ts";
import { text, useRunner } from "../support.ts";

const { python, run } = useRunner({ limits: { outputBytes: 1 << 20, fileBytes: 50_000, fileEntries: 20 } });

function listen() {
  const heard: string[] = [];
  return { heard, onOutput: (stream, bytes) => void heard.push(text(bytes).replace(/./gs, (one) => stream[3] + one)) };
}

test("output arrives as it is flushed, before the run ends", async () => {
  const stdin = new PassThrough();
  const onOutput = () => stdin.writableEnded || stdin.end("b\n");
  expect((await python("print('a', flush=True)\nprint(input())", { stdin, onOutput })).stdout).toBe("a\nb\n");
});

test("each byte comes once and in order, across restarts too", async () => {
  const source = "import os\nfor n in range(3000):\n    os.write(1 + n % 3 % 2, b'%d' % (n % 10))\n    sum(range(300))";
  const expected = Array.from({ length: 3000 }, (_, n) => ((n % 3) % 2 ? "e" : "o") + (n % 10)).join("");
  for (let count = 0; count < 12; count++) {
    const { heard, onOutput } = listen();
    const result = await python(source, { onOutput });
    expect(heard.join("")).toBe(expected);
    expect(result.stderr).toBe(expected.replace(/o.|e/g, ""));
  }
});

test.each([
  () => {
    throw new Error("thrown");
  },
  () => Promise.reject(new Error("rejected")),
  (_stream, bytes) => bytes.fill(0),
  () => new Promise(() => {}),
])("a bad listener harms nothing (%#)", async (onOutput) => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  expect(await python("print(1, flush=True)\nprint(2)", { onOutput })).toMatchObject({ ok: true, stdout: "1\n2\n" });
  logged.mockRestore();
});

test.each([
  ["timeout", "while True: pass"],
  ["timeout", "import itertools; sum(itertools.repeat(0))"],
  ["aborted", "import os; os.write(2, b'now')\nwhile True: pass"],
  ["output_limit", "open('big', 'wb').write(bytes(60_000))"],
  ["output_limit", "import os\nfor n in range(30): os.mkdir(str(n))"],
  ["memory_limit", "bytearray(1 << 30)"],
  ["crashed", "import os; os.abort()"],
  ["needs_process", "import queue; queue.Queue().get()"],
])("%s keeps what was printed and written before it: %j", async (code, ending) => {
  const control = new AbortController();
  const source = `print("printed")\nf = open("f", "w"); f.write("text")\ng = open("/tmp/g", "wb"); g.write(b"bytes")\n${ending}`;
  const onOutput = (stream) => code === "aborted" && stream === "stderr" && control.abort();
  const result = await python(source, {
    timeoutMs: code === "timeout" ? 1500 : 30_000,
    signal: control.signal,
    onOutput,
  });
  expect([result.error?.code, result.stdout, text(result.files.f), text(result.tmpFiles.g)]).toEqual([
    code,
    "printed\n",
    "text",
    "bytes",
  ]);
});

test("the limit on output keeps an open file, and os._exit flushes nothing, as natively", async () => {
  const opened = "f = open('f', 'w'); f.write('text')\n";
  expect(text((await python(`${opened}while True: print('x' * 999)`)).files.f)).toBe("text");
  const left = await python(`${opened}print(1); import os; os._exit(0)`);
  expect([left.stdout, text(left.files.f)]).toEqual(["", ""]);
});

test("long output is parsed only when json is read", async () => {
  const parse = vi.spyOn(JSON, "parse");
  const result = await python("print('[' + '{},' * 100_000 + '9007199254740993]')");
  expect(parse.mock.calls.filter(([given]) => given.length > 100_000)).toEqual([]);
  expect(result.json.at(-1)).toBe(9007199254740993n);
  expect(result.json).toBe(result.json);
  parse.mockRestore();
});

test.each([() => new Uint8Array(1), () => Buffer.alloc(1)])("stdin may refill one buffer (%#)", async (make) => {
  async function* stdin() {
    const buffer = make();
    for (const byte of [97, 98, 99]) yield buffer.fill(byte);
  }
  expect((await python("print(input())", { stdin: stdin() })).stdout).toBe("abc\n");
});

test("waiting for stdin is part of the one time limit", async () => {
  async function* stdin() {
    await sleep(1500);
    yield Uint8Array.of(10);
    await sleep(1500);
  }
  const started = performance.now();
  const busy = await python("print('kept')\ninput()\nwhile True: pass", { stdin: stdin(), timeoutMs: 3500 });
  expect(busy).toMatchObject({ stdout: "kept\n", error: { code: "timeout" } });
  expect(performance.now() - started).toBeLessThan(6400);
});

test("close waits for a run that waits for stdin", async () => {
  const runner = await createRunner({ workers: 1 });
  const stdin = new PassThrough();
  const asked = new Promise((resolve) => stdin.once("newListener", resolve));
  const result = runner.run({ code: "print(input())", stdin });
  await asked;
  const closed = runner[Symbol.asyncDispose]();
  stdin.end("late\n");
  await closed;
  expect((await result).stdout).toBe("late\n");
});

test("many runs on one signal put one listener on it, and leave none", async () => {
  const { signal } = new AbortController();
  const [added, removed] = [vi.spyOn(signal, "addEventListener"), vi.spyOn(signal, "removeEventListener")];
  const results = Array.from({ length: 50 }, () => run({ code: "", signal }));
  await sleep(0);
  expect(added.mock.calls.length - removed.mock.calls.length).toBeLessThanOrEqual(1);
  expect((await Promise.all(results)).every(({ ok }) => ok)).toBe(true);
  expect(removed).toHaveBeenCalledTimes(added.mock.calls.length);
});

test("links in /tmp that pass the limit on files lose none of the working directory", async () => {
  const { error, files } = await python(`import os
open("kept", "w").write("x")
open("/tmp/0", "wb").truncate(40_000_000)
for name in "12": os.link("/tmp/0", f"/tmp/{name}")`);
  expect([error?.code, Object.keys(files)]).toEqual(["output_limit", ["kept"]]);
});
