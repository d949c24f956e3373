import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { serveLibrary, usePage } from "./support.ts";

const browser = usePage();
const { python } = browser;
const STUCK_IN_C = "import itertools\nsum(itertools.repeat(0))";
const stillWorks = async () => expect((await python("print(1)")).stdout).toBe("1\n");

test("needs no isolation headers", async () => {
  expect(await browser.page.evaluate("[crossOriginIsolated, typeof SharedArrayBuffer]")).toEqual([false, "undefined"]);
  await stillWorks();
});

test("a run sees nothing of the last one, nor of the page", async () => {
  await python("import json\njson.leak = 1\nopen('/tmp/leak', 'w')");
  const result = await python("import json, os\nprint(hasattr(json, 'leak'), os.listdir('/tmp'))\nimport js");
  expect(result).toMatchObject({ stdout: "False []\n", stderr: expect.stringContaining("No module named 'js'") });
});

test("the page's timers run while a script spins, until its timeout", async () => {
  const [order, result] = await browser.page.evaluate(async () => {
    const order = [];
    const running = python("print('so far', flush=True)\nwhile True: pass", { timeoutMs: 1500 }).finally(() =>
      order.push("run"),
    );
    for (let beat = 0; beat < 3; beat++) order.push(await new Promise((done) => setTimeout(done, 20, "timer")));
    return [order, await running];
  });
  expect(order).toEqual(["timer", "timer", "timer", "run"]);
  expect(result).toMatchObject({ stdout: "so far\n", error: { code: "timeout" } });
});

test("a script stuck in C is killed, keeps its output and refusals, and the image is not fetched again", async () => {
  const script = `import os, sys\nos.system("x")\nfor n in range(500): print(n, flush=True)\nprint("e", file=sys.stderr)`;
  const result = await python(`${script}\n${STUCK_IN_C}`, { timeoutMs: 2000 });
  const stdout = Array.from({ length: 500 }, (_, n) => `${n}\n`).join("");
  expect(result).toMatchObject({ stdout, stderr: "e\n", denied: ["subprocess"], error: { code: "timeout" } });
  await stillWorks();
  expect(browser.site.requests.filter((path) => path.startsWith("memory-"))).toHaveLength(1);
});

test("an abort stops a script", async () => {
  const result = await browser.page.evaluate(() => {
    const control = new AbortController();
    const request = { signal: control.signal, onOutput: () => control.abort() };
    return python("print('so far', flush=True)\nwhile True: pass", request);
  });
  expect(result).toMatchObject({ stdout: "so far\n", error: { code: "aborted" } });
  await stillWorks();
});

test("a flood of small writes arrives whole", async () => {
  const whole = await browser.page.evaluate(async () => {
    const { stdout, stderr } = await python("import os\nfor _ in range(200_000): os.write(1, b'a'); os.write(2, b'b')");
    return [stdout === "a".repeat(200_000), stderr === "b".repeat(200_000)];
  });
  expect(whole).toEqual([true, true]);
});

test("overflowing the worker's stack is a clean error, and plain recursion is not limited by it", async () => {
  const { error } = await python("import json\njson.loads('[' * 1_000_000)");
  expect(error).toMatchObject({ code: "crashed", message: expect.stringContaining("recurse less deeply") });
  const plain = "import sys\nsys.setrecursionlimit(10**5)\nf = lambda n: n and f(n - 1) + 1\nprint(f(50_000))";
  expect((await python(plain)).stdout).toBe("50000\n");
});

test("the memory limit holds", async () => {
  expect((await python("x = bytearray(1100 << 20)")).error.code).toBe("memory_limit");
  await stillWorks();
});

test("code runs alone or beside a skill, and its exception has its line", async () => {
  const [alone, beside] = await browser.page.evaluate(() => {
    runner.setSkill("tools", { "scripts/helper.py": "VALUE = 7" });
    const code = "print(open('/tmp/in').read())\nopen('/tmp/out', 'w').write('x')\n1 / 0";
    return Promise.all([
      runner.run({ code, tmpFiles: { in: "given" } }),
      runner.run({ skill: "tools", code: "import helper\nprint(helper.VALUE)" }),
    ]);
  });
  const exception = { type: "ZeroDivisionError", file: "<code>", line: 3 };
  expect(alone).toMatchObject({ stdout: "given\n", tmpFiles: { out: Uint8Array.of(120) }, error: { exception } });
  expect(beside).toMatchObject({ ok: true, stdout: "7\n" });
});

test("onOutput hears a script while it runs, and an abort keeps what it printed unbuffered", async () => {
  const { heard, result } = await browser.page.evaluate(async (stuck) => {
    const [heard, control] = [{ stdout: "", stderr: "" }, new AbortController()];
    const onOutput = (stream, bytes) => {
      heard[stream] += new TextDecoder().decode(bytes);
      if (heard.stderr) control.abort();
    };
    const code = `import sys\nprint("é", end="")\nsys.stderr.write("now")\n${stuck}`;
    return {
      heard,
      result: await runner.run({ code, env: { PYTHONUNBUFFERED: "1" }, onOutput, signal: control.signal }),
    };
  }, STUCK_IN_C);
  expect(heard).toEqual({ stdout: "é", stderr: "now" });
  expect(result).toMatchObject({ ...heard, error: { code: "aborted" } });
});

test("a stream is stdin, and the restart that it takes repeats no output", async () => {
  const { heard, result } = await browser.page.evaluate(async () => {
    let heard = "";
    const { promise: prompt, resolve } = Promise.withResolvers();
    async function* stdin() {
      await prompt;
      for (const part of ["stre", "amed"]) yield new TextEncoder().encode(part);
    }
    const onOutput = (_stream, bytes) => {
      heard += new TextDecoder().decode(bytes);
      resolve();
    };
    const code = "import uuid\nkey = uuid.uuid4()\nprint(key, flush=True)\nprint(input(), key)";
    const result = await runner.run({ code, stdin: stdin(), onOutput });
    return { heard, result };
  });
  expect(result.stdout).toMatch(/^(\S{36})\nstreamed \1\n$/);
  expect(heard).toBe(result.stdout);
});

test("a stream is read only if the script asks, and one that stalls or breaks ends the run", async () => {
  const ends = await browser.page.evaluate(async () => {
    const broken = new ReadableStream({ pull: (controller) => controller.error(new Error("cut")) });
    const results = [
      await python("print(input())", { stdin: new Blob(["blob"]).stream() }),
      await python("print('unread')", { stdin: new ReadableStream() }),
      await python("print('waiting', flush=True)\ninput()", { stdin: new ReadableStream(), timeoutMs: 1000 }),
      await python("input()", { stdin: broken }),
    ];
    return results.map(({ stdout, error }) => [stdout, error?.code]);
  });
  expect(ends).toEqual([
    ["blob\n", undefined],
    ["unread\n", undefined],
    ["waiting\n", "timeout"],
    ["", "crashed"],
  ]);
  await stillWorks();
});

test("a waiting run keeps the files that it was asked with", async () => {
  const outputs = await browser.page.evaluate(async () => {
    const running = Array.from({ length: 3 }, (_, n) => python(`print(${n})`));
    runner.removeSkill("demo");
    running.push(runner.run({ skill: "demo", script: "main.py" }));
    return (await Promise.all(running)).map(({ stdout, error }) => error?.code ?? stdout);
  });
  expect(outputs).toEqual(["0\n", "1\n", "2\n", "not_found"]);
});

test("more skills than a worker keeps", async () => {
  const outputs = await browser.page.evaluate(async () => {
    const names = Array.from({ length: 70 }, (_, n) => `s${n}`);
    for (const name of names) runner.setSkill(name, { "main.py": `print("${name}", end="")` });
    const results = await Promise.all([...names, "s0"].map((skill) => runner.run({ skill, script: "main.py" })));
    return results.map(({ stdout }) => stdout);
  });
  expect(outputs.slice(-3)).toEqual(["s68", "s69", "s0"]);
});

test("workers run side by side, report to onRun, and close", async () => {
  const { events, after } = await browser.page.evaluate(async () => {
    const events = [];
    const skills = { a: { "spin.py": "while True: pass", "quick.py": "" } };
    const second = await skillcell.createRunner({ skills, workers: 2, onRun: (event) => events.push(event) });
    const control = new AbortController();
    const spinning = second.run({ skill: "a", script: "spin.py", signal: control.signal });
    await second.run({ skill: "a", script: "quick.py" });
    control.abort();
    await Promise.all([spinning, second.close()]);
    return { events: [...events], after: await second.run({ skill: "a", script: "quick.py" }) };
  });
  const scriptDigest = createHash("sha256").digest("hex");
  expect(events).toMatchObject([{ outcome: "ok", scriptDigest }, { outcome: "aborted" }]);
  expect(after.error.code).toBe("closed");
});

test.for([
  [{ skillDirs: [] }, 'has no field "skillDirs"'],
  [{ skills: { a: { "../x.py": "" } } }, 'The skill "a" cannot be used: "../x.py" must be a relative path'],
  [{ limits: { memoryBytes: 1 } }, '"memoryBytes" must be'],
])("refuses the options %j", async ([options, message]) => {
  await expect(browser.page.evaluate((given) => skillcell.createRunner(given), options)).rejects.toThrow(message);
});

test("names a file that is missing or wrong, and loads with progress once it is there", async () => {
  const site = await serveLibrary();
  onTestFinished(site.close);
  const page = await browser.newPage();
  await page.goto(site.url);
  for (const [start, content, message] of [
    ["memory", null, /memory-\w+\.bin could not be loaded: the server answered 404/],
    ["sources", "cut short", /sources-\w+\.bin could not be loaded: it has 9 bytes/],
    ["interpreter", "not gzip", /interpreter-\w+\.bin could not be loaded/],
  ] as const) {
    const file = readdirSync(packagePath("dist/browser")).find((name) => name.startsWith(start));
    site.overrides.set(file, content);
    await expect(page.evaluate("skillcell.createRunner()")).rejects.toThrow(message);
    site.overrides.delete(file);
  }
  const steps = await page.evaluate(async () => {
    const steps = [];
    await skillcell.createRunner({ onProgress: (step) => steps.push(step.loadedBytes / step.totalBytes) });
    return steps;
  });
  expect(steps).toEqual(steps.toSorted((a, b) => a - b));
  expect([steps[0], steps.at(-1)]).toEqual([0, 1]);

  site.overrides.set(
    site.requests.find((path) => path.startsWith("worker-")),
    null,
  );
  await expect(page.evaluate("skillcell.createRunner()")).rejects.toThrow("worker script could not be loaded");
});
