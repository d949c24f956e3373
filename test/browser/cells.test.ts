import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { packagePath } from "../../src/paths.ts";
import { serve } from "../policy/support.ts";
import { cells, edit } from "../states/support.ts";
import { scratchFolder, writeTree } from "../support.ts";
import { serve as serveSite } from "./site.ts";
import { usePage } from "./support.ts";

const browser = usePage();
const folder = process.env.SKILLCELL_TEST_WHEELS;
const numpy = folder && readdirSync(folder).find((name) => name.startsWith("numpy-"));
const packages = scratchFolder();

test("variables and files last, a state forks, and a cell that is stopped leaves the one before", async () => {
  const seen = await browser.page.evaluate(async () => {
    const first = await runner.run({ cell: "lines = open('in')\nseen = [next(lines)]", files: { in: "a\nb\n" } });
    const { state } = await runner.run({ state: first.state, cell: "open('out', 'w').write('1')\n1 / 0" });
    const stopped = await runner.run({ state, cell: "seen.clear()\nwhile True: pass", timeoutMs: 300 });
    const cell = "seen.append(next(lines))\ndisplay('shown')\nseen, open('out').read()";
    const forks = [await runner.run({ state: stopped.state, cell }), await runner.run({ state, cell })];
    return [stopped.error.code, state.listFiles(), ...forks.map(({ value, displays }) => [value, displays[0]])];
  });
  const fork = [String.raw`(['a\n', 'b\n'], '1')`, { "text/plain": "'shown'" }];
  expect(seen).toEqual(["timeout", ["in", "out"], fork, fork]);
});

test("either of two workers continues a state, also one whose memory has grown, before and after tracking starts", async () => {
  const page = await browser.newPage();
  await page.goto(browser.site.url);
  const [numbers, rebuilt, counted] = await page.evaluate(async () => {
    const { postMessage } = Worker.prototype;
    const tracked = new Set();
    Worker.prototype.postMessage = function (task) {
      if (task.kind === "track") tracked.add(this);
      postMessage.call(this, task);
    };
    const own = await skillcell.createRunner({ workers: 2 });
    let states = [(await own.run({ cell: "import email.parser\nbig = bytearray(60 << 20)\nbits = ''" })).state];
    for (let round = 0; round < 3; round++) {
      const forks = states.flatMap((state) => [0, 1].map((n) => own.run({ state, cell: `bits += '${n}'` })));
      states = (await Promise.all(forks)).map(({ state }) => state);
    }
    const ends = await Promise.all(states.map((state) => own.run({ state, cell: "int(bits, 2)" })));
    let [pair, rounds] = [states.slice(0, 2), 0];
    for (let after = 0; after < 3; after += Number(tracked.size === 2), rounds++) {
      const cell = `big[${rounds} * 4099] = 1`;
      pair = (await Promise.all(pair.reverse().map((state) => own.run({ state, cell })))).map(({ state }) => state);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    const { value } = await own.run({ state: pair[0], cell: `big.count(1) == ${rounds}` });
    return [ends.map(({ value }) => Number(value)), states.some((state) => state.rebuilt), value];
  });
  expect([numbers, rebuilt, counted]).toEqual([[0, 1, 2, 3, 4, 5, 6, 7], false, "True"]);
});

test("a cell's requests and calls are made once, and a rebuild repeats none", async () => {
  const api = await serve(({ url }, response) => response.setHeader("access-control-allow-origin", "*").end(url));
  const site = await serveSite(packagePath("dist/browser"));
  onTestFinished(site.close);
  site.overrides.set("index.html", '<script type="module">window.skillcell = await import("./index.js")</script>');
  const page = await browser.newPage();
  await page.goto(site.url);
  await page.waitForFunction("window.skillcell");
  const [printed, bytes] = await page.evaluate(async (origin) => {
    window.calls = 0;
    const policy = { version: 1, code: { network: [origin], functions: ["count"] } };
    window.runner = await skillcell.createRunner({ workers: 2, policy, functions: { count: () => ++window.calls } });
    let { state } = await runner.run({
      cell: "from skillcell import host\nfrom urllib.request import urlopen\ngot = []",
    });
    let printed = "";
    const onOutput = (_, bytes) => {
      printed += new TextDecoder().decode(bytes);
    };
    for (const path of ["a", "b"]) {
      const cell = `print('${path}', flush=True)\nopen('log', 'a').write('${path}')
got.append(host.count())\ngot.append(urlopen('${origin}/${path}').read().decode())`;
      ({ state } = await runner.run({ state, cell, onOutput }));
    }
    return [printed, await state.save()];
  }, api.origin);
  const foreign = edit(bytes, ({ manifest }) => {
    manifest.memory.paused.base.fingerprint = "another";
  });
  const loaded = await page.evaluate(
    async (all) => {
      const states = await Promise.all(all.map((bytes) => runner.loadState(bytes)));
      const ends = await Promise.all(states.map((state) => runner.run({ state, cell: "*got, open('log').read()" })));
      return [states.map(({ rebuilt }) => rebuilt), ends.map(({ value }) => value), window.calls];
    },
    [bytes, new Uint8Array(foreign)],
  );
  expect([printed, ...loaded]).toEqual(["a\nb\n", [false, true], Array(2).fill("(1, '/a', 2, '/b', 'ab')"), 2]);
  expect(api.seen.map(({ url }) => url)).toEqual(["/a", "/b"]);
});

test("damaged bytes are refused with the cause", async () => {
  const message = await browser.page.evaluate(async () => {
    const bytes = await (await runner.run({ cell: "x = 1" })).state.save();
    bytes[bytes.length - 100] ^= 1;
    return runner.loadState(bytes).catch(String);
  });
  expect(message).toContain("it is damaged");
});

test.for([
  { name: "the standard library", start: "table = list(range(1000))" },
  { name: "numpy", start: "import numpy\ntable = numpy.arange(1000)", wheel: true },
])(
  "a state with $name goes from Node to the browser and back, and from the browser to Node, with no rebuild",
  async ({ start, wheel }, { skip }) => {
    skip(Boolean(wheel && !numpy), "SKILLCELL_TEST_WHEELS has no numpy");
    const wheels = wheel ? { [numpy]: readFileSync(join(folder, numpy)) } : {};
    for (const [name, bytes] of Object.entries(wheels)) browser.site.overrides.set(name, bytes);
    await using node = await createRunner({ workers: 1, ...(wheel && { packages: writeTree(packages, wheels) }) });
    const begin = [
      { cell: `${start}\nlines = open('in')`, files: { in: "a\nb\n" } },
      "import sqlite3\ndb = sqlite3.connect(':memory:')\nsquares = (n * n for n in range(2, 9))",
    ];
    const cell = "table[0] += 1\nint(sum(table)), next(squares), next(lines), db.execute('select 7').fetchone()[0]";
    const values = [String.raw`(499501, 4, 'a\n', 7)`, String.raw`(499502, 9, 'b\n', 7)`];
    const inNode = async (bytes) => {
      const state = await node.loadState(bytes);
      return [state.rebuilt, (await node.run({ state, cell })).value];
    };
    const [continued, passedOn, begun] = await browser.page.evaluate(
      async ([packages, bytes, [first, second], cell]) => {
        const own = await skillcell.createRunner({ workers: 1, packages });
        const state = await own.loadState(bytes);
        const next = await own.run({ state, cell });
        const fresh = await own.run({ state: (await own.run(first)).state, cell: second });
        const results = [[state.rebuilt, next.value], await next.state.save(), await fresh.state.save()];
        await own.close();
        return results;
      },
      [Object.keys(wheels), await (await cells(node.run, begin)).state.save(), begin, cell],
    );
    expect([continued, await inNode(passedOn), await inNode(begun)]).toEqual(
      [0, 1, 0].map((at) => [false, values[at]]),
    );
  },
);
