import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder, writeTree } from "../../support.ts";
import { cell, click, downloaded, drop, runCode, shows, usePlayground } from "./support.ts";

const { open, prepare } = usePlayground();
const disk = scratchFolder();
const output = (position: number) => `${cell(position)} .output`;
const stale = (page) => page.$$eval(".cell", (all) => all.map((one) => one.classList.contains("stale")));

/** Writes to the page's storage, or reads from it. */
const stored = (page, key, value?) =>
  page.evaluate(
    async ([key, value]) => {
      const done = (request) =>
        new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
      const database = await done(indexedDB.open(`skillcell playground ${location.pathname}`));
      const store = database.transaction("kept", "readwrite").objectStore("kept");
      const found = await done(value ? store.put({ ...value, drafts: new Map() }, key) : store.get(key));
      return found instanceof Map ? [...found.keys()] : found;
    },
    [key, value],
  );

test("a cell starts from the one above it, so running it again undoes it", async () => {
  const { page } = await open("#scratch-pad");
  await runCode(page, "seen = []\ndef fail():\n    1 / 0");
  await runCode(page, "seen.append(1)\nopen('log', 'a').write('x')\nseen, open('log').read()", 2);
  await shows(page, output(2), "([1], 'x')");
  await runCode(page, "seen.append(2)\nopen('log', 'a').write('y')\nseen, open('log').read()", 2);
  await shows(page, output(2), "([2], 'y')");
  expect(await stale(page)).toEqual([false, false, true]);

  await page.locator(`${cell(1)} [aria-label=Code]`).press("ControlOrMeta+Home");
  await page.keyboard.insertText("extra = 40\n");
  expect(await stale(page)).toEqual([true, true, true]);
  await runCode(page, "extra + seen[0]", 3);
  await shows(page, output(3), "42");
  expect(await stale(page)).toEqual([false, false, false]);

  await page.keyboard.press("Shift+Enter");
  await page.keyboard.insertText("fail()");
  await page.keyboard.press("ControlOrMeta+Enter");
  await click(page, "Cell 1, line 4");
  expect(await page.textContent(".cm-focused .cm-activeLine")).toBe("    1 / 0");
  await click(page, "Remove cell 2");
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await click(page, "Run all");
  await shows(page, output(2), "IndexError");
  expect(await stale(page)).toEqual([false, false, true]);
  expect(await downloaded(page, "Download")).toMatch(/1 \/ 0\n\n# %%\nextra \+ seen\[0\]\n\n# %%\nfail\(\)\n$/);
});

test("code, results and variables survive a reload, and a state that was not kept is made again exactly", async () => {
  const { page } = await open("#scratch-pad");
  await runCode(page, "import uuid\nluck = uuid.uuid4().hex\nprint(luck)");
  await runCode(page, "g = (n * n for n in range(9))", 2);
  await runCode(page, "next(g), next(g)", 3);
  await shows(page, output(3), "(0, 1)");
  const luck = await page.textContent(output(1));
  const ids = async () => (await stored(page, ["notebook", "runs"])).slice(1).map(({ id }) => id);
  await expect
    .poll(async () => `${await stored(page, ["notebook", "states"])}` === `${await ids()}`, { timeout: 30_000 })
    .toBe(true);

  await page.addInitScript(() => {
    const { postMessage } = Worker.prototype;
    window.ran = [];
    Worker.prototype.postMessage = function (task) {
      if (task.parcel?.entry.source) window.ran.push(task.parcel.entry.source);
      postMessage.call(this, task);
    };
  });
  await page.reload();
  await shows(page, output(3), "(0, 1)");
  expect(await stale(page)).toEqual([false, false, false]);
  await click(page, "Add a cell below cell 3");
  await runCode(page, "next(g), luck", 4);
  await shows(page, output(4), `(4, '${luck}')`);
  expect(await page.evaluate("ran")).toEqual(["next(g), luck"]);
  await runCode(page, "'again', luck", 2);
  await shows(page, output(2), `('again', '${luck}')`);
});

test("a pad that an earlier version kept opens as one cell, and a new file puts it out of date", async () => {
  const { page } = await open("#scratch-pad");
  const edits = { "pad.py": new TextEncoder().encode("import os\nprint(os.listdir())") };
  await stored(page, ["work", "scratch-pad"], { edits, chosen: "script pad.py" });
  await page.reload();
  await click(page, "Run all");
  await shows(page, output(1), "[]");
  await drop(page, join(writeTree(disk, { "in.csv": "" }), "in.csv"));
  await expect.poll(() => stale(page)).toEqual([true]);
  await click(page, "Run cell 1");
  await shows(page, output(1), "['in.csv']");
});

test("a display stands between what was printed before and after it", async () => {
  const { page } = await open("#scratch-pad");
  await runCode(page, "print('one')\ndisplay(2)\nprint('three')\n4");
  await shows(page, output(1), "three");
  expect(await page.textContent(output(1))).toBe("one2three4");
});

test("HTML and SVG show in frames that run and load nothing, and pictures are drawn", async () => {
  let connections = 0;
  const server = createServer((socket) => socket.destroy(void connections++));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { page, site } = await prepare({ serviceWorkers: "block" });
  await page.goto(`${site.url}#scratch-pad`);
  await shows(page, cell(3), "Succeeded");
  const gif = "R0lGODlhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs=";
  const loading = (
    url: string,
  ) => `<img src="${url}"><link rel=preconnect href="${url}"><link rel=stylesheet href="${url}">
<style>@import "${url}"; p { background: url(${url}) }</style><iframe src="${url}"></iframe><video src="${url}"></video>
<meta http-equiv=refresh content="0;url=${url}"><script src="${url}"></script><p><a href="${url}">link</a></p>
<form action="${url}"><button>send</button></form><svg><image href="${url}"/></svg>`;
  const html = `<table><tr><td>a table</table><img alt=inline src="data:image/gif;base64,${gif}">
<script>top.ran = true</script><img src="data:," onerror="top.ran = true"><style>* { color: rgb(1, 2, 3) }</style>
${loading(`http://127.0.0.1:${server.address().port}/`)}${loading(`${site.url}leak`)}`;
  await runCode(
    page,
    `from IPython.display import *\nimport base64\ndisplay(HTML(${JSON.stringify(html)}), Image(base64.b64decode("${gif}")))
SVG('<svg onload="top.ran = true" height="200"><text y="20">a drawing</text></svg>')`,
  );
  const [first, second] = [1, 3].map((n) => page.frameLocator(`${cell(1)} iframe[title="Display ${n}"]`));
  await first.getByText("a table").waitFor();
  await second.getByText("a drawing").waitFor();
  for (const target of await first.locator("a, button").all()) await target.click();
  expect(await first.getByAltText("inline").evaluate((image) => image.naturalWidth)).toBe(1);
  await page.getByRole("img", { name: "Display 2" }).waitFor();
  await page.waitForTimeout(500);
  expect([connections, site.requests.includes("leak"), await page.evaluate("window.ran")]).toEqual([
    0,
    false,
    undefined,
  ]);
  expect(await page.evaluate("getComputedStyle(document.body).color")).not.toBe("rgb(1, 2, 3)");
  expect((await page.locator(`${cell(1)} iframe[title="Display 3"]`).boundingBox()).height).toBe(200);
});
