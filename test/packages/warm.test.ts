import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { folder } from "../backends/process/support.ts";
import { serve } from "../catalog/harness.ts";
import { cli, writeSkill } from "../support.ts";
import { setUp } from "./index-server.ts";
import { wheel } from "./support.ts";

test("add imports what it added, and says what fails and why", async (context) => {
  const { packages, held } = await setUp(context, {
    ...wheel("fine", { files: { "fine.py": "", "stray.py": "1 / 0" }, requires: ["part"] }),
    ...wheel("part", { files: { "space/part/__init__.py": "raise RuntimeError('no screen')" } }),
    ...wheel("broken", { files: { "broken.py": "import absent" } }),
  });
  const first = await packages("add", "fine", "--json");
  expect([first.code, JSON.parse(first.stdout).failed]).toEqual([
    0,
    [{ name: "part", module: "space.part", why: "RuntimeError: no screen", asked: false }],
  ]);
  expect(await packages("add", "broken")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/broken does not work in the sandbox: `import broken` fails.*absent/),
  });
  expect(held()).toContain("broken-1.0");
}, 60_000);

test("warm fills the cache for later runs, and uses none of a skill's grants", async () => {
  const { url, requests } = await serve((_, response) => response.end());
  const [cache, cwd, root] = [folder(), folder(), folder()];
  const trace = join(cwd, "trace");
  const packages = folder({ ...wheel("a"), ...wheel("b") });
  writeSkill(root, "web", { "scripts/main.py": `import a, urllib.request\nurllib.request.urlopen("${url}")` });
  writeSkill(root, "host", { "scripts/main.py": `open("trace", "w")\nopen(${JSON.stringify(trace)}, "w")` });
  const skills = { web: { network: [url] }, host: { process: "unconfined" } };
  const policy = join(folder({ "policy.json": JSON.stringify({ version: 1, skills }) }), "policy.json");
  const skillcell = async (...args: string[]) => {
    const flags = ["--packages", packages, "--skill-dir", root, "--policy", policy];
    const env = { ...process.env, XDG_CACHE_HOME: cache };
    const child = spawn(process.execPath, [packagePath("dist/cli.js"), ...args, ...flags], { env, cwd });
    const output = Promise.all([child.stdout, child.stderr].map((stream) => stream.toArray()));
    return { code: (await once(child, "close"))[0], output: (await output).flat().join("") };
  };
  const stored = () => readdirSync(join(cache, "skillcell/store"), { recursive: true }).sort();

  expect(await skillcell("warm")).toEqual({ code: 0, output: expect.stringContaining("2 packages and 2 scripts") });
  expect([requests, existsSync(trace)]).toEqual([[], false]);
  const warmed = stored();
  expect([(await skillcell("run", "web", "main.py")).code, requests]).toEqual([0, ["/"]]);
  expect(stored()).toEqual(expect.arrayContaining(warmed));
  expect(warmed.length).toBeGreaterThan(2);
}, 60_000);

test("warm fails where it cannot write the cache", () => {
  expect(cli(["warm", "--skill-dir", folder()], { env: { XDG_CACHE_HOME: "/dev/null" } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cannot be written (ENOTDIR), so nothing was warmed"),
  });
});
