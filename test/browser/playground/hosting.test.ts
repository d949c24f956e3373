import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { click, runCode, shows, usePlayground } from "./support.ts";

const { built, open, prepare } = usePlayground();
const asset = (start: string) => `assets/${readdirSync(join(built, "assets")).find((name) => name.startsWith(start))}`;

test("under a sub-path it asks for nothing outside it, and then opens and runs offline", async () => {
  const { page, site } = await prepare();
  const asked: string[] = [];
  page.context().on("request", (request) => asked.push(request.url()));
  await page.goto(`${site.url}index.html`);
  await shows(page, "#runtime", "works offline");
  expect(await page.evaluate("navigator.serviceWorker.ready.then(({ scope }) => scope)")).toBe(site.url);
  expect(asked.filter((url) => !url.startsWith(site.url))).toEqual([]);
  await site.close();
  await page.goto(site.url);
  await shows(page, "#result", '"score": 82');
});

test("a new build comes with the next reload, works offline at once, keeps edits, and drops the old one", async () => {
  const { page, site } = await open("#scratch-pad");
  await shows(page, "#runtime", "works offline");
  await runCode(page, "print('mine')");
  await shows(page, "[aria-label=Output]", "mine");
  const [oldCache] = await page.evaluate(() => caches.keys());

  // The next build has another page, another name for its worker and its main script, and so another version.
  const scripts = readdirSync(join(built, "assets")).filter((name) => name.endsWith(".js"));
  const renamed = (text: string) => scripts.reduce((sum, name) => sum.replaceAll(name, `next-${name}`), text);
  const next = (path: string) => renamed(readFileSync(join(built, path), "utf8"));
  for (const name of scripts)
    site.overrides.set(`assets/next-${name}`, next(`assets/${name}`)).set(`assets/${name}`, null);
  site.overrides.set("index.html", next("index.html").replace("Real CPython", "The next build"));
  site.overrides.set("service-worker.js", next("service-worker.js").replace(oldCache.split(" ")[1], "next"));
  await page.reload();
  await shows(page, ".tagline", "The next build");
  await shows(page, "#runtime", "works offline");

  await site.close();
  await page.reload();
  await shows(page, ".tagline", "The next build");
  await click(page, "Run");
  await shows(page, "[aria-label=Output]", "mine");

  // The new worker takes over when no tab is left to the old one.
  await expect
    .poll(
      async () => {
        await page.goto("about:blank");
        await page.waitForTimeout(300);
        await page.goto(site.url);
        return page.evaluate(() => caches.keys());
      },
      { timeout: 30_000 },
    )
    .toEqual([`${site.url} next`]);
  await shows(page, "#result", '"score": 82');
});

test("a failed load says so in place of a result, and can be tried again", async () => {
  const { page, site } = await prepare();
  site.overrides.set(asset("_skills"), null);
  await page.goto(site.url);
  await shows(page, "h1", "The skills did not load");
  site.overrides.clear();
  site.overrides.set(asset("memory"), null);
  await click(page, "reload the page");
  await shows(page, "#verdict", "Python did not load");
  await shows(page, "#result", "the server answered 404");
  // Longer than a run takes to show that it is running.
  await page.waitForTimeout(400);
  expect(await page.locator("#verdict, #run").allTextContents()).toEqual(["Run score_lead.py", "Python did not load"]);
  site.overrides.clear();
  await click(page, "Try again");
  await shows(page, "#result", '"score": 82');
  await shows(page, "#runtime", "Ready");
});
