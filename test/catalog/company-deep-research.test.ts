import type { ServerResponse } from "node:http";
import { expect, onTestFinished, type TestContext, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { expectRefusal, installed, readable, sandboxed, serve, skillsDir } from "./harness.ts";

const skill = "company-deep-research";
const inSandbox = sandboxed(skill, "research.py");
const read = async (html: string, options = {}) =>
  (await inSandbox({ url: "https://example.com", pages: { "/": html }, ...options })).json;

type Route = string | ((response: ServerResponse) => unknown);
const links = (...paths: string[]) => paths.map((path) => `<a href="${path}">More</a>`).join("");
const redirect = (location: string) => (response: ServerResponse) => response.writeHead(302, { location }).end();

function site(routes: Record<string, Route>) {
  return serve(({ url = "" }, response) => {
    const route = routes[url];
    if (typeof route === "function") route(response);
    else response.writeHead(route ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(route);
  });
}

async function research(context: TestContext, url: string, options = {}) {
  const { runner } = await installed(context, skill);
  return readable(await runner.run({ skill, script: "research.py", args: { url, allowPrivate: true, ...options } }));
}

test("reads careers and about pages before the rest", async (context) => {
  const { url } = await site({
    "/": `<title>Example Café</title>${links("/blog", "/über/about#top", "/jobs")}`,
    "/jobs": redirect("/careers/"),
    "/careers/": `<h1>Meet our lead engineer</h1><a href="1"><h3>Data Engineer</h3><p>Remote</p></a>`,
    "/careers/1": "<h1>Data Engineer</h1><p>You will retire our <b>legacy</b>\n billing.</p><script>manual</script>",
    "/%C3%BCber/about": "<p>We’re a remote team of 40-50 people.</p>",
  });
  const { json, backend } = await research(context, url, { maxPages: 4 });
  expect(backend).toBe("process");
  expect(json).toMatchObject({
    name: "Example Café",
    careersPages: [`${url}/careers/`, `${url}/careers/1`],
    roles: ["Data Engineer"],
    teamSize: { min: 40, max: 50 },
    painSignals: [{ signal: "legacySystems", evidence: [{ quote: "You will retire our legacy billing." }] }],
    skipped: [],
  });
});

test("runs in the sandbox with a grant of the site, and reports what a process does", async (context) => {
  const { url } = await site({
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/": `<title>Example</title>${links("/jobs", "/private", "/gone")}`,
    "/jobs": redirect("/careers"),
    "/careers": "<h2>Data Engineer</h2><p>You will retire our legacy billing.</p>",
  });
  const policy = { version: 1 as const, skills: { [skill]: { network: [url] } } };
  const runner = await createRunner({ skillDirs: [skillsDir], workers: 1, policy });
  onTestFinished(() => runner.close());
  const result = await runner.run({ skill, script: "research.py", args: { url, allowPrivate: true } });
  expect(result).toMatchObject({ ok: true, backend: "sandbox", json: { roles: ["Data Engineer"] } });
  expect(result.json).toEqual((await research(context, url)).json);
});

test("obeys robots.txt and stays on the site, also through redirects", async (context) => {
  const other = await site({});
  const { url, requests } = await site({
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/": links("/private", "/sneak", "/away", "/loop", "/data", "/gone", other.url, "http://["),
    "/sneak": redirect("/private"),
    "/away": redirect(other.url),
    "/loop": redirect("/loop"),
    "/data": (response) => response.setHeader("content-type", "application/json").end("{}"),
  });
  const { json } = await research(context, url);
  expect(json.skipped.map((row: { reason: string }) => row.reason)).toEqual([
    "disallowed by robots.txt",
    "disallowed by robots.txt",
    `redirects off the site, to ${other.url}`,
    "too many redirects",
    "not HTML but application/json",
    "HTTP 404",
  ]);
  expect(requests).not.toContain("/private");
  expect(other.requests).toEqual([]);
});

test("reports what it has when a page never ends", async (context) => {
  const endless = (size: number) => (response: ServerResponse) =>
    response.setHeader("content-type", "text/html").write("x ".repeat(size));
  const { url } = await site({ "/": links("/huge", "/slow"), "/huge": endless(1_100_000), "/slow": endless(1) });
  const { json } = await research(context, url, { timeoutSeconds: 5 });
  expect(json).toMatchObject({
    pages: [`${url}/`, `${url}/huge`],
    skipped: [{ url: `${url}/slow`, reason: "timed out" }],
  });
});

test("fails when the home page or robots.txt does", async (context) => {
  expectRefusal(await research(context, (await site({})).url), "HTTP 404");
  const { url } = await site({ "/": "Home", "/robots.txt": (response) => response.writeHead(503).end() });
  expectRefusal(await research(context, url), "robots.txt: HTTP 503");
});

test("sends nothing to a private address unasked, nor from the sandbox", async (context) => {
  const { url, requests } = await site({ "/": "Home" });
  expectRefusal(await research(context, url, { allowPrivate: false }), "allowPrivate");
  expect(await inSandbox({ url, allowPrivate: true })).toMatchObject({
    error: { code: "needs_process" },
    denied: ["network"],
  });
  expect(requests).toEqual([]);
});

test.each([
  ["We have over 1,200 employees.", { min: 1200, max: null }],
  ["<li>85 employees</li>", { min: 85, max: 85 }],
  [
    '<script type="application/ld+json">{"@graph": [{"numberOfEmployees": {"minValue": 11, "maxValue": 50}}]}</script>',
    { min: 11, max: 50 },
  ],
  ["Built for companies with 500+ employees, or a team of 5.", null],
])("reads the team size of %s", async (html, size) => {
  expect((await read(html)).teamSize).toEqual(size && expect.objectContaining(size));
});

test("a negated phrase is no signal, and the caller can replace the phrases", async () => {
  const html = "<p>We don’t do anything manually.</p><p>Our on-call load is heavy. We are scaling.</p>";
  const { painSignals } = await read(html, { signals: { scaling: [], onCall: ["on-call"] } });
  expect(painSignals).toMatchObject([{ signal: "onCall", mentions: 1 }]);
});

const at = async (path: string, html: string) => read("", { pages: { [path]: html } });

test.each([
  ["/", "Stop wasting hours on manual work and spreadsheets."],
  ["/", "We help finance teams get out of spreadsheets."],
  ["/", "Our platform replaces legacy systems."],
  ["/", "Is your team drowning in technical debt?"],
  ["/", "We are SOC 2 certified and HIPAA compliant."],
  ["/", "<blockquote><p>We were buried in spreadsheets.</p></blockquote>"],
  ["/", "<p>“We did everything manually before this came along.”</p>"],
  ["/", "<p hidden>Our billing is manual.</p><footer>We run audits.</footer>"],
  ["/about", "We are proud of our legacy of craftsmanship."],
  ["/about", "We used to do it all manually."],
  ["/about", "We are known for fast response times."],
  ["/about", "We ship each unit with a user manual."],
  ["/blog/debt", "We all have technical debt."],
  ["/careers", "You will help our customers escape legacy systems."],
])("on %s, %j shows no pain of the company's own", async (path, html) => {
  expect((await at(path, html)).painSignals).toEqual([]);
});

test.each([
  ["/about", "We are growing fast.", "scaling"],
  ["/careers", "<li>Pay down technical debt in the billing service</li>", "legacySystems"],
  ["/jobs/12", "You'll lead our first SOC 2 audit.", "compliance"],
  ["/careers", "Today our month-end close runs on spreadsheets.", "manualWork"],
])("on %s, %j does", async (path, html, signal) => {
  expect(await at(path, html)).toMatchObject({ painSignals: [{ signal }], otherMentions: [] });
});

test("what is said of others is no signal, size or role", async () => {
  expect((await read("We help you replace spreadsheets.")).otherMentions).toMatchObject([{ signal: "manualWork" }]);
  for (const [path, html] of [
    ["/", "We have 9,000 people using it. Our support team of 4 is here."],
    ["/", '<div class="testimonial"><div>We are a team of 12.</div></div>'],
    ["/customers/one", "<li>500 employees</li>"],
    ["/blog/jobs-to-be-done", "<h2>Product Manager</h2>"],
    ["/careers", '<nav><a href="/x">Developer Hub</a></nav><h2>Life as an engineer</h2>'],
    ["/careers", "<p>We have no open positions.</p><h3>Account Manager</h3>"],
  ] as const) {
    expect(await at(path, html), html).toMatchObject({ teamSize: null, roles: [] });
  }
});
