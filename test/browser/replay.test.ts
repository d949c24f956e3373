import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { requestFromJson } from "../../src/run/serialize.ts";
import { useRunner, writeTree } from "../support.ts";
import { usePage } from "./support.ts";

const browser = usePage();
const node = useRunner();

const files = {
  "SKILL.md": "---\nname: declared-name\ndescription: Goes by another name than its folder's.\n---\n",
  "scripts/helper.py": "WORDS = set('the quick brown fox jumps'.split())",
  "scripts/main.py": `
import asyncio, datetime, math, os, random, secrets, sqlite3, sys, time, uuid, zipfile, zoneinfo
from helper import WORDS
from IPython.display import HTML, Image, display
display(HTML("é"), Image(b"GIF89a"))
asyncio.run(asyncio.sleep(5))
print(__file__, WORDS, id(object()), os.listdir(), math.sin(1e22), sqlite3.sqlite_version)
print(random.random(), secrets.token_hex(), uuid.uuid4(), time.time_ns(), time.perf_counter_ns())
print(datetime.datetime.now(zoneinfo.ZoneInfo("Asia/Kolkata")), time.tzname, file=sys.stderr)
with zipfile.ZipFile("out.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("noise", os.urandom(99) + sys.stdin.buffer.read())
    archive.write("b")
os.remove("a")`,
};
const request = { script: "main.py", stdin: "é", files: { b: "2", a: "1" }, seed: 7 };
writeTree(join(node.root, "demo"), files);

test("a run recorded in Node replays byte for byte in the browser, and back", async () => {
  const recorded = await node.run({ skill: "demo", ...request });
  expect(recorded.stdout, recorded.stderr).toMatch(/^\/skills\/declared-name\/scripts\/main.py/);
  expect(recorded.displays).toHaveLength(2);
  expect(await browser.python(files, { ...request, ...recorded.replay })).toEqual(recorded);

  const fresh = await browser.python(files, request);
  expect(fresh.stdout).not.toBe(recorded.stdout);
  expect(await node.run({ skill: "demo", ...request, ...fresh.replay })).toEqual(fresh);
});

/** The remedy that a message offers depends on the platform. */
const facts = ({ error, ...result }) => ({ ...result, code: error?.code, exception: error?.exception });

test("every example of every bundled skill replays, before and after the tracked interpreter arrives", async () => {
  await browser.page.evaluate(() => {
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (task) {
      window.tracked ||= task.kind === "track";
      postMessage.call(this, task);
    };
  });
  const isTracked = () => browser.page.evaluate(() => python("pass").then(() => window.tracked));
  const downloads = () => browser.site.requests.filter((path) => path.endsWith(".bin"));
  const atStart = downloads();
  expect(await isTracked()).toBe(false);
  for (const [index, folder] of readdirSync(packagePath("skills")).entries()) {
    if (index === 16) await expect.poll(isTracked, { timeout: 60_000 }).toBe(true);
    const dir = packagePath(`skills/${folder}`);
    const paths = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter(
      (path) => !/venv|__pycache__/.test(path) && statSync(join(dir, path)).isFile(),
    );
    const skill = Object.fromEntries(paths.map((path) => [path, new Uint8Array(readFileSync(join(dir, path)))]));
    writeTree(join(node.root, folder), skill);
    await browser.page.evaluate((given) => runner.setSkill(...given), [folder, skill]);
    for (const { name, expect: _, ...example } of JSON.parse(readFileSync(join(dir, "examples.json"), "utf8"))) {
      const asked = requestFromJson({ skill: folder, ...example });
      const recorded = await node.run(asked);
      expect(recorded.replay, `${folder}: ${name}`).toBeDefined();
      const replayed = await browser.page.evaluate((given) => runner.run(given), { ...asked, ...recorded.replay });
      expect(facts(replayed), `${folder}: ${name}`).toEqual(facts(recorded));
    }
  }
  expect(downloads()).toEqual(atStart);
}, 300_000);
