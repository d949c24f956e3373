/** Follows docs/guides/deploying.md, and runs the result as a strict container would. */

import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { digestOf } from "../../src/mcp/tokens.ts";
import { packagePath } from "../../src/paths.ts";
import { need } from "../backends/process/support.ts";
import { connectHttp, REVISIONS } from "../mcp/support.ts";
import { setUp } from "../packages/index-server.ts";
import { wheel } from "../packages/support.ts";
import { scratchFolder, writeSkill, writeTree } from "../support.ts";

const page = readFileSync(packagePath("docs/guides/deploying.md"), "utf8");
const [build, start] = Array.from(page.matchAll(/^```sh\n(.*?)^```/gms), ([, block]) => block);

const [app, data, bin] = [scratchFolder(), scratchFolder(), scratchFolder()];
const TOKEN = "the-token-of-ana-for-this-test";
const headers = { authorization: `Bearer ${TOKEN}` };
const TOTAL = "import sys, tiny\nopen('total.txt', 'w').write(f'{sum(map(int, open(sys.argv[1])))} {tiny.version}')";

/** A command for a user with no rights, no `HOME` and no `/etc`, who can write only `/data` and `/tmp`. */
function contained(script: string, ...options: string[]): [string, string[]] {
  const system = ["/usr", "/bin", "/lib", "/lib64"].filter(existsSync).flatMap((path) => ["--ro-bind", path, path]);
  const bubblewrap = [
    ...["--unshare-user", "--uid", "10001", "--gid", "10001", "--unshare-pid", "--as-pid-1", "--die-with-parent"],
    ...[...system, "--ro-bind", bin, "/node", "--ro-bind", app, "/app", "--bind", data, "/data"],
    ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--remount-ro", "/", "--chdir", "/"],
    ...["--clearenv", "--setenv", "PATH", "/node:/usr/bin:/bin:/app/node_modules/.bin", ...options],
    ...["sh", "-ec", script],
  ];
  // In a user namespace, root would still own the files.
  const user = ["--reuid=10001", "--regid=10001", "--clear-groups"];
  return process.getuid() === 0 ? ["setpriv", [...user, "bwrap", ...bubblewrap]] : ["bwrap", bubblewrap];
}
const inside = (script: string) => spawnSync(...contained(script), { encoding: "utf8" });

test("the Dockerfile has the page's steps", () => {
  const steps = (script: string) =>
    script
      .replace(/\s*\\\n\s*/g, " ")
      .split(/\n| && /)
      .filter((step) => step && !step.startsWith("export "));
  const commands = readFileSync(packagePath("examples/Dockerfile"), "utf8").match(/(?<=^(?:RUN|CMD) )(?:.*\\\n)*.*/gm);
  const served = start.replace(/"\$\{PORT:-(\d+)\}"/, "$1").replace(/"\$\{HOST.*?"/, "0.0.0.0");
  expect(commands.map(steps)).toEqual([build, served].map(steps));
});

test("the steps give a server that needs no home, no account and no writable root", async (context) => {
  need(context, "bwrap");
  copyFileSync(process.execPath, join(bin, "node"));
  writeTree(data, { "tokens.json": JSON.stringify({ ana: digestOf(TOKEN) }) });
  for (const folder of [app, data, bin]) chmodSync(folder, folder === data ? 0o777 : 0o755);
  context.skip(inside("true").status !== 0 && process.env.CI !== "true", "bubblewrap cannot make a user namespace");
  expect(inside("! id -un && ! touch /a && ! touch /app/a && echo $HOME")).toMatchObject({
    status: 0,
    stdout: "10001\n\n",
  });

  writeSkill(join(app, "skills"), "sums", { "scripts/total.py": TOTAL, "requirements.txt": "tiny" });
  execFileSync("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", app], { cwd: packagePath("") });
  // An index on loopback has the skill's package. The machine's own has the resolver's.
  const { url } = await setUp(context, wheel("tiny"));
  const env = { ...process.env, UV_INDEX: `${url}/simple`, npm_config_prefer_offline: "true" };
  await promisify(execFile)("sh", ["-ec", build], { cwd: app, env });

  const server = spawn(...contained(start, "--setenv", "PORT", "0"));
  onTestFinished(() => void server.kill("SIGKILL"));
  const stderr = createInterface(server.stderr);
  const said = [];
  await once(
    stderr.on("line", (line) => said.push(line)),
    "line",
  );
  expect(said).toEqual([expect.stringContaining("listening on")]);
  const address = new URL(said[0].split(" ").at(-1));
  const file = (path: string, init = {}) => fetch(new URL(`/files/${path}`, address), { headers, ...init });
  const client = await connectHttp(address, REVISIONS[1], headers);

  expect((await file("n.txt", { method: "PUT", body: "2\n3\n" })).status).toBe(201);
  await client.callTool({
    name: "run_skill_script",
    arguments: { skill: "sums", script: "total.py", argv: ["n.txt"] },
  });
  expect(await (await file("total.txt")).text()).toBe("5 1.0");
  await client.close();
  expect(readFileSync(join(data, "log.jsonl"), "utf8")).toContain('"caller":"ana"');
  expect(said).toHaveLength(1);

  // With no settings at all, everything works, and the cache is named once.
  const twice = `import { createRunner } from "skillcell";
    for (const n of [1, 2]) process.stdout.write((await (await createRunner()).run({ code: "print(7)" })).stdout);`;
  expect(inside(`cd /app; node --input-type=module -e '${twice}'`)).toMatchObject({
    stdout: "7\n7\n",
    stderr: expect.stringMatching(/^skillcell: The cache \/nonexistent\S* cannot be written .*XDG_CACHE_HOME.*\n$/),
  });
  expect(inside("skillcell list").stdout).toContain("lead-scoring-engine");
  expect(inside("skillcell doctor").stdout).toMatch(/^ok +sandbox/);
  expect(inside(`cd /data; skillcell exec --output out -c 'open("a", "w")'; ls out`).stdout).toBe("a\n");
  // The cache was not warmed for these packages.
  expect(inside("XDG_CACHE_HOME=/app/cache skillcell exec -c 1").stderr).toContain("cannot be written");
}, 300_000);
