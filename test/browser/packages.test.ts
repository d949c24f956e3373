import { expect, test } from "vitest";
import { sideModule } from "../packages/side-modules.ts";
import { wheel } from "../packages/support.ts";
import { usePage } from "./support.ts";

const browser = usePage();
const only = (one: Record<string, Uint8Array>) => Object.entries(one)[0] as [string, Uint8Array];

test("wheels come from URLs and bytes, and can be replaced in a live runner", async () => {
  const [file, bytes] = only(wheel("a"));
  browser.site.overrides.set(file, bytes);
  const given = [wheel("b"), wheel("a", { version: "2.0" })].map((one) => [...only(one)[1]]);
  const seen = await browser.page.evaluate(
    async ([url, b, newer]) => {
      const own = await skillcell.createRunner({ workers: 1, packages: [url, new Uint8Array(b)] });
      const code = "import a, b, importlib.metadata as m\nprint(a.version, m.version('b'))";
      const before = own.run({ code });
      const added = await own.addPackages([new Blob([new Uint8Array(newer)])]);
      const results = [(await before).stdout, added, (await own.run({ code })).stdout, await own.packages()];
      await own.close();
      return results;
    },
    [file, ...given],
  );
  const [a, b] = [
    { name: "a", version: "2.0" },
    { name: "b", version: "1.0" },
  ];
  expect(seen).toEqual(["1.0 1.0\n", [a], "2.0 1.0\n", [a, b]]);
});

test("a wheel that cannot be used is named, and none of its batch is added", async () => {
  const [good, shadow] = [only(wheel("good")), only(wheel("bad", { files: { "os.py": "" } }))];
  for (const [file, bytes] of [good, shadow]) browser.site.overrides.set(file, bytes);
  const add = (...urls: string[]) => browser.page.evaluate((urls) => runner.addPackages(urls), urls);
  await expect(add(good[0], shadow[0])).rejects.toThrow(`${shadow[0]} would shadow os`);
  await expect(add(`${good[0]}#sha256=00`)).rejects.toThrow("does not match its hash");
  await expect(add("gone.whl")).rejects.toThrow(/gone\.whl could not be downloaded: .*404/);
  expect(await browser.page.evaluate(() => runner.packages())).toEqual([]);
  expect((await browser.python("import docx")).error.message).toContain("the wheels of python-docx");
});

test("a compiled library runs from a layer, which outlives a worker that is stopped", async () => {
  const library = sideModule(`(global $count (mut i32) (i32.const 0))
    (func (export "bump") (result i32) (global.set $count (i32.add (global.get $count) (i32.const 1))) (global.get $count))
    (func (export "spin") (loop (br 0)))`);
  const files = {
    "native.so": library,
    "kept.py": "import ctypes\nlib = ctypes.CDLL('/packages/native.so')\nlib.bump()",
  };
  const seen = await browser.page.evaluate(
    async (bytes) => {
      const own = await skillcell.createRunner({ workers: 1, packages: [new Uint8Array(bytes)] });
      const bump = async () => (await own.run({ code: "import kept\nprint(kept.lib.bump())" })).stdout;
      const spin = async () => (await own.run({ code: "import kept\nkept.lib.spin()", timeoutMs: 300 })).error.code;
      const results = [await bump(), await bump(), await spin(), await bump()];
      await own.close();
      return results;
    },
    [...only(wheel("kept", { files }))[1]],
  );
  expect(seen).toEqual(["2\n", "2\n", "timeout", "2\n"]);
});
