import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Lease } from "../../../src/mcp/sessions/lease.ts";
import { packagePath } from "../../../src/paths.ts";
import { scratchFolder, windows, writeTree } from "../../support.ts";
import { cancelOnceRunning, connectHttp, REVISIONS, startHttp } from "../support.ts";
import { serve, toolsOf, useRunner } from "./support.ts";

const effects = [];
const options = {
  skillDirs: [scratchFolder()],
  policy: { version: 1, code: { functions: ["note"] } },
  functions: { note: ({ n }) => effects.push(n) },
  limits: { stateDiskBytes: 60_000_000 },
};
const runners = [await useRunner(options), await useRunner(options)];

async function replicas(more = {}, workspace?: string) {
  const stateDir = join(scratchFolder(), "state");
  const servers = runners.map((runner) => serve(runner, { stateDir, ...more }));
  const [a, b] = await Promise.all(servers.map((connect) => connect(workspace, "ana")));
  return { a, b, stateDir, servers };
}

const everything = (dir: string) => readdirSync(dir, { recursive: true }).map((path) => join(dir, path));
const folderOf = (dir: string, session: string) => everything(dir).find((path) => path.endsWith(session));
const headOf = (dir: string) => everything(dir).find((path) => /head-/.test(path));

test("an answered call survives kill -9, and the lease of a killed server ends", async () => {
  const [stateDir, workspace] = [scratchFolder(), writeTree(scratchFolder(), { "in.txt": "in" })];
  const start = async () => {
    const server = await startHttp(["--state-dir", stateDir, "--workspace", workspace, "--workers", "1"]);
    onTestFinished(() => void server.child.kill("SIGKILL"));
    return { server, ...(await toolsOf(await connectHttp(server.url, REVISIONS[1]))) };
  };
  const first = await start();
  const before = first.conversation();
  const { session } = await before.python("g = (c for c in open('in.txt').read())\nopen('out', 'w').write(next(g))");
  await before.shell("export A=kept; echo tmp > /tmp/t");
  const onprogress = () => first.server.child.kill("SIGKILL");
  before.python("print(1, flush=True)\nwhile True: pass", {}, { onprogress, timeout: 5000 }).catch(() => {});
  await first.server.exited;

  const after = (await start()).conversation(session);
  const lease = everything(stateDir).find((path) => path.includes("lease-"));
  utimesSync(lease, new Date(Date.now() - 9500), new Date(Date.now() - 9500));
  expect(await after.python("open('out', 'a').write(next(g))")).toMatchObject({
    savedIn: ".",
    remark: expect.stringContaining("A server stopped"),
  });
  expect((await after.shell("echo $A; cat /tmp/t out")).text).toBe("kept\ntmp\nin");
}, 60_000);

test("calls at once on two replicas lose no step and repeat no effect", async () => {
  const { a, b } = await replicas();
  const { session } = await a.call("run_python", { code: "from skillcell import host\nn = 0" });
  const code = "n += 1\nhost.note(n=n)\nn";
  const results = await Promise.all([a, b, a, b, b, a].map(({ call }) => call("run_python", { code, session })));
  expect(results.map(({ text }) => Number(text)).sort()).toEqual([1, 2, 3, 4, 5, 6]);
  expect(effects).toEqual([1, 2, 3, 4, 5, 6]);
});

test("a cancelled call leaves the session as it was, and free", async () => {
  const { a, b } = await replicas();
  const { session } = await a.call("run_python", { code: "x = 1" });
  const code = "x = 2\nprint(x, flush=True)\nwhile True: pass";
  await expect(a.call("run_python", { code, session }, cancelOnceRunning())).rejects.toThrow();
  expect((await b.call("run_python", { code: "x", session })).text).toBe("1");
});

test("a small cell on a large state writes little, all of it private, and another caller cannot open it", async () => {
  const { a, b, stateDir, servers } = await replicas();
  const { session } = await a.call("run_python", { code: "import os\nbig = os.urandom(20_000_000)" });
  for (const { call } of [a, b, a, b]) {
    const before = new Set(everything(stateDir));
    expect((await call("run_python", { code: "len(big)", session })).text).toBe("20000000");
    const added = everything(stateDir).filter((path) => !before.has(path));
    expect(added.reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThan(1_000_000);
  }
  if (!windows) expect([stateDir, ...everything(stateDir)].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  const bob = await servers[0](undefined, "bob");
  expect((await bob.call("run_python", { code: "big", session })).error.code).toBe("not_found");
});

test("a caller's sessions stay within its limit on disk, whichever replica wrote them", async () => {
  const { a, b, stateDir } = await replicas();
  const code = "import os\nbig = os.urandom(15_000_000)";
  const sessions = [];
  for (const { call } of [a, b, a, b, a]) sessions.push((await call("run_python", { code })).session);
  expect(everything(stateDir).reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThan(60_000_000);
  expect((await a.call("run_python", { code: "1", session: sessions[0] })).text).toContain("need its room");
  expect((await b.call("run_python", { code: "len(big)", session: sessions[4] })).text).toBe("15000000");
});

test("an idle session expires on every replica, and leaves the disk", async () => {
  const { a, b, stateDir } = await replicas({ sessionIdleMs: 300 });
  const { session } = await a.call("run_python", { code: "x = 1" });
  await sleep(400);
  await expect.poll(() => folderOf(stateDir, session)).toBeUndefined();
  expect((await b.call("run_python", { code: "x", session })).text).toContain("expired");
});

test.each([
  ["head-", () => "{", "damaged"],
  ["head-", (text) => text.replace('"version":1', '"version":2'), "newer skillcell"],
  ["chunk-", (text) => text.slice(0, -5), "damaged"],
])("a spoilt %s file gives the cause, and is left as it is", async (kind, spoil, cause) => {
  const { a, b, stateDir } = await replicas({ warn() {} });
  const { session } = await a.call("run_python", { code: "x = 1" });
  const path = everything(stateDir).find((path) => path.includes(kind));
  writeFileSync(path, spoil(readFileSync(path, "latin1")), "latin1");
  expect((await b.call("run_python", { code: "x", session })).text).toContain(cause);
  expect(existsSync(path)).toBe(true);
});

test("a session that lacks a file is said to be damaged", async () => {
  const { a, b, stateDir } = await replicas({ warn() {} });
  const { session } = await a.call("run_python", { code: "x = 1" });
  rmSync(everything(stateDir).find((path) => path.includes("chunk-")));
  expect((await b.call("run_python", { code: "x", session })).text).toContain("damaged: a file is missing");
});

/** As after an upgrade. */
function forgetMemory(stateDir: string) {
  const head = JSON.parse(readFileSync(headOf(stateDir), "utf8"));
  delete head.state.manifest.memory;
  writeFileSync(headOf(stateDir), JSON.stringify(head));
  return head;
}

test("a session is rebuilt from what it read then, with no effect again", async () => {
  const workspace = writeTree(scratchFolder(), { "d/a": "then" });
  const { a, b, stateDir } = await replicas({}, workspace);
  const before = a.conversation();
  const { session } = await before.python("from skillcell import host\nhost.note(n='once')\nx = open('d/a').read()");
  await before.shell("echo shell > /tmp/s");
  await before.python("x += open('/tmp/s').read()");
  writeTree(workspace, { "d/a": "now" });
  forgetMemory(stateDir);
  expect((await b.call("run_python", { code: "x, open('d/a').read()", session })).text).toBe("('thenshell\\n', 'now')");
  expect(effects.filter((n) => n === "once")).toHaveLength(1);
});

test.each([
  ["run_python", { code: "open('ran', 'w')" }],
  ["run_command", { command: "touch ran" }],
])("if a rebuild fails, %s says that the variables are lost, and the files stay", async (tool, input) => {
  const workspace = writeTree(scratchFolder(), { "d/a": "user" });
  const { a, b, stateDir } = await replicas({}, workspace);
  const { session } = await a.call("run_python", {
    code: "x = open('d/a').read()\nopen('/t' + 'mp/t', 'w').write('t')\nopen('b', 'w').write('b')",
  });
  const odd = "import os\nos.utime('/t' + 'mp/t', (1e13, 1e13))\nos.makedirs('/t' + 'mp/C:/Users')";
  await a.call("run_python", { code: odd, session });
  const head = forgetMemory(stateDir);
  head.state.manifest.history = [];
  writeFileSync(headOf(stateDir), JSON.stringify(head));
  expect((await b.call(tool, { ...input, session })).text).toMatch(/variables are lost.*no history.*files are kept/);
  const code = "open('b', 'a').write('!')\n'x' in dir(), [open(p).read() for p in ('d/a', '/tmp/t', 'b')]";
  expect(await b.call("run_python", { code, session })).toMatchObject({
    text: "(False, ['user', 't', 'b!'])",
    savedIn: ".",
  });
  expect(existsSync(join(workspace, "ran"))).toBe(false);
});

test("version 1 of the stored format opens", async () => {
  const stateDir = scratchFolder();
  cpSync(packagePath("test/stored/fixtures/state-dir-1"), stateDir, { recursive: true });
  const { conversation } = await serve(runners[0], { stateDir })(writeTree(scratchFolder(), { "in.txt": "later" }));
  const session = everything(stateDir).flatMap((path) => /[\\/]([0-9a-f]{32})$/.exec(path)?.[1] ?? [])[0];
  const { python, shell } = conversation(session);
  expect((await python("text, next(squares), open('in.txt').read()")).text).toBe("('first', 4, 'later')");
  expect((await shell("echo $PWD $GREETING; cat note")).text).toBe("/tmp hello\nfrom the shell");
});

test("of many who want a lease at once, one has it", async () => {
  const folder = scratchFolder();
  let [holders, most, turns] = [0, 0, 0];
  const contend = async () => {
    while (turns < 100) {
      const lease = await Lease.take(folder);
      if (!lease) continue;
      most = Math.max(most, ++holders);
      await sleep(1);
      holders--;
      turns++;
      await lease.release();
    }
  };
  await Promise.all(Array.from({ length: 8 }, contend));
  expect(most).toBe(1);
});
