import { expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { fakeNetwork, granting, serve } from "./support.ts";

test("company-deep-research runs in the sandbox under a policy, and again offline", async () => {
  const pages = {
    "/": '<title>Example Café</title><a href="/about">About</a>',
    "/about": "<p>We are a team of 40 people.</p>",
  };
  const { port, seen } = await serve(({ url }, response) =>
    response.writeHead(pages[url] ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(pages[url]),
  );
  const skill = "company-deep-research";
  const { run } = await granting({}, "", {
    skillDirs: [packagePath(`skills/${skill}`)],
    policy: { skills: { [skill]: { network: ["*"] } } },
    network: fakeNetwork(port, { "cafe.test": ["93.184.216.34"] }),
  });
  const request = { skill, script: "research.py", args: { url: "http://cafe.test" } };
  const result = await run(request);
  expect(result).toMatchObject({ ok: true, backend: "sandbox", json: { name: "Example Café", teamSize: { min: 40 } } });
  const sent = seen.length;
  expect(await run({ ...request, ...result.replay })).toEqual({ ...result, runId: expect.any(String) });
  expect(seen).toHaveLength(sent);
});
