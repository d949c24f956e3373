import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { barrier, GET, serve } from "../policy/support.ts";
import { serve as serveSite } from "./site.ts";
import { useChromium } from "./support.ts";

const newPage = useChromium();
const VALUE = "a-value-that-stays-in-the-page";

async function openPage() {
  const site = await serveSite(packagePath("dist/browser"));
  onTestFinished(site.close);
  site.overrides.set("index.html", '<script type="module">window.skillcell = await import("./index.js")</script>');
  const page = await newPage();
  await page.goto(site.url);
  await page.waitForFunction("window.skillcell");
  return page;
}

test("a policy works over fetch, with no isolation, no cookies and no redirects", async () => {
  const api = await serve(({ method, url, headers, body }, response) => {
    if (url !== "/no-cors")
      response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*");
    if (url === "/moved") response.writeHead(302, { location: "/elsewhere" }).end();
    else if (url !== "/silent")
      response.end(method === "OPTIONS" ? "" : `${headers["x-key"]} ${headers.cookie} ${body}`);
  });
  const page = await openPage();
  await page.context().addCookies([{ name: "login", value: "1", url: api.origin }]);

  const source = `${GET}from skillcell import host
url = sys.argv[1]
print(get(url + "/echo", {"X-Key": os.environ["KEY"]}, b"body"), host.count(), host.count())
print(get(url + "/moved"), get(url + "/no-cors"), get(url + "/silent", timeout=3), get("http://127.0.0.1:1"), sep="\\n")`;
  const demo = { network: [api.origin], functions: ["count"], secrets: { KEY: { value: VALUE, hosts: [api.origin] } } };
  const [isolated, first, again] = await page.evaluate(
    async ([source, demo]) => {
      let calls = 0;
      const runner = await skillcell.createRunner({
        skills: { demo: { "scripts/main.py": source } },
        policy: { version: 1, skills: { demo } },
        functions: { count: () => ++calls },
      });
      const request = { skill: "demo", script: "main.py", argv: demo.network };
      const first = await runner.run(request);
      return [crossOriginIsolated, first, await runner.run({ ...request, ...first.replay })];
    },
    [source, demo],
  );
  expect(isolated).toBe(false);
  expect(first.stdout.split("\n")).toEqual([
    "skillcell-secret-KEY-placeholder undefined body 1 2",
    expect.stringMatching(/^URLError.*redirect/),
    expect.stringMatching(/^URLError.*CORS/),
    "TimeoutError: timed out",
    expect.stringMatching(/^URLError.*does not grant/),
    "",
  ]);
  expect(again).toEqual(first);
  expect(JSON.stringify(first)).not.toContain(VALUE);
  const sent = api.seen.filter(({ method }) => method !== "OPTIONS");
  expect(sent.map(({ url }) => url)).toEqual(["/echo", "/moved", "/no-cors", "/silent"]);
  expect(sent[0].headers["x-key"]).toBe(VALUE);
});

test("awaited calls and requests overlap though the run restarts, and a narrowed host gets the path that was checked", async () => {
  const meet = barrier(3);
  const api = await serve(({ url }, response) =>
    meet().then(() => response.setHeader("access-control-allow-origin", "*").end(`${url}!`)),
  );
  const code = `import asyncio
from skillcell import async_host
async def get(path):
    reader, writer = await asyncio.open_connection("127.0.0.1", ${api.port})
    writer.write(f"GET {path} HTTP/1.1\\r\\n\\r\\n".encode())
    return (await reader.readuntil(b"!")).rpartition(b"\\n")[2].decode()
async def main():
    print(*await asyncio.gather(*(async_host.meet(n=n) for n in range(30))))
    paths = "/open/a", "/x/%2e%2e/open//b", "/open/%63", "/open/..\\\\private"
    print(*await asyncio.gather(*map(get, paths), return_exceptions=True))
    await asyncio.wait_for(async_host.meet(n=0), 0.1)
asyncio.run(main())`;
  const grant = { network: [{ host: api.origin, paths: ["/open/*"] }], functions: ["meet"] };
  const [first, again, calls] = await (await openPage()).evaluate(
    async ([code, grant]) => {
      const [all, calls] = [Promise.withResolvers(), []];
      const meet = ({ n }) => {
        if (calls.push(n) === 30) all.resolve();
        return calls.length > 30 ? new Promise(() => {}) : all.promise.then(() => n);
      };
      const runner = await skillcell.createRunner({ policy: { version: 1, code: grant }, functions: { meet } });
      const first = await runner.run({ code });
      return [first, await runner.run({ code, ...first.replay }), calls];
    },
    [code, grant],
  );
  const numbers = Array.from({ length: 30 }, (_, n) => n);
  const [called, fetched] = first.stdout.split("\n");
  expect([called, calls]).toEqual([numbers.join(" "), [...numbers, 0]]);
  expect(fetched).toMatch(/^\/open\/a! \/open\/b! \/open\/c! .*ambiguous path$/);
  expect([first.error.exception.type, api.seen.length]).toEqual(["TimeoutError", 3]);
  expect(again).toEqual(first);
});
