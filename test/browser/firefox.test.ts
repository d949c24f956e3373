import { type Browser, launch, type Page } from "puppeteer-core";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { programsNamed } from "../../src/backends/process/python.ts";
import { wheel } from "../packages/support.ts";
import { scratchFolder, useRunner } from "../support.ts";
import { buildPlayground } from "./playground/support.ts";
import { serve } from "./site.ts";
import { serveLibrary } from "./support.ts";

const [executablePath] = ["firefox-esr", "firefox"].flatMap((name) => [...programsNamed(name)]);
const absent = !executablePath && process.env.CI !== "true";
const built = scratchFolder();
const node = useRunner();
let browser: Browser;

/** The tests' sites are at 127.0.0.1. With no names and no proxy, Firefox's own services can reach nothing. */
const offline = {
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.push.connection.enabled": false,
  "browser.region.network.url": "",
  "media.gmp-manager.updateEnabled": false,
};

// Playwright drives only its own build of Firefox. Puppeteer drives any, over WebDriver BiDi.
beforeAll(async () => {
  if (!absent)
    browser = await launch({ browser: "firefox", executablePath, extraPrefsFirefox: offline, timeout: 90_000 });
});
beforeEach((context) => context.skip(absent, "firefox is not on PATH"));
afterAll(() => browser?.close());

async function visit(site, hash = "") {
  onTestFinished(site.close);
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.setViewport({ width: 1280, height: 800 });
  await page.goto(site.url + hash);
  return page;
}

const shows = (page: Page, selector: string, text: string) =>
  expect.poll(() => page.$eval(selector, (element) => element.textContent), { timeout: 45_000 }).toContain(text);

test("a run recorded in Node replays byte for byte, and a stream, a timeout and deep recursion end cleanly", async () => {
  const code = `import datetime, math, random, socket, sqlite3, uuid, zlib
print(random.random(), uuid.uuid4(), datetime.datetime.now(), math.sin(1e22), sqlite3.sqlite_version, id(object()))
print(zlib.compress(b"abc" * 99).hex())
socket.socket()`;
  const { replay, stdout, stderr, refused } = await node.run({ code });
  const page = await visit(await serveLibrary());
  const results = await page.evaluate(
    async (first) => {
      const runner = await skillcell.createRunner({ workers: 1 });
      const requests = [
        first,
        { code: "print(input())", stdin: new Blob(["streamed"]).stream() },
        { code: "while True: pass", timeoutMs: 200 },
        { code: "import json\njson.loads('[' * 1_000_000)" },
        { code: "print('alive')" },
      ];
      const results = await Promise.all(requests.map(runner.run));
      return results.map(({ stdout, stderr, refused, error }) => ({ stdout, stderr, refused, error }));
    },
    { code, ...replay },
  );
  expect(stdout).not.toBe("");
  expect(results).toMatchObject([
    { stdout, stderr, refused },
    { stdout: "streamed\n" },
    { error: { code: "timeout" } },
    { error: { code: "crashed", message: expect.stringContaining("recurse less deeply") } },
    { stdout: "alive\n" },
  ]);
}, 120_000);

test("the playground imports a dropped wheel, shows output live, stops, and keeps its work offline", async () => {
  buildPlayground(built);
  const site = await serve(built);
  const page = await visit(site, "#scratch-pad");
  await shows(page, "#cells", "mean: 108");
  const framed = () =>
    page.$$eval("iframe", (all) => all.map((one) => one.offsetHeight > 100 && one.contentDocument.body.textContent));
  await expect
    .poll(framed, { timeout: 45_000 })
    .toEqual([expect.stringContaining("north120"), expect.stringContaining("north")]);
  await shows(page, "#runtime", "works offline");
  const [[name, bytes]] = Object.entries(wheel("greeter"));
  await page.evaluate(
    (name, bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    name,
    [...bytes],
  );
  await shows(page, "#notice", "Added greeter 1.0");
  await page.focus("[aria-label=Code]");
  await page.keyboard.type("import greeter; print('version', greeter.version); any(iter(int, 1))\n");
  await page.click("#run-all");
  await shows(page, ".output", "version 1.0");
  await shows(page, "#run-all", "Stop");
  await page.click("#run-all");
  await shows(page, ".status", "Stopped");
  await shows(page, "[aria-label=Output]", "version 1.0");

  await site.close();
  await page.reload();
  await shows(page, "#source", "import greeter");
  await shows(page, ".output", "version 1.0");
  await page.click("#run-all");
  await shows(page, ".live", "version 1.0");
}, 120_000);
