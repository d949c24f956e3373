import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { wheel } from "../../packages/support.ts";
import { scratchFolder, useRunner, writeSkill, writeTree } from "../../support.ts";

const RUNS = Number(process.env.SOAK_RUNS ?? 2000);
const built = process.env.SKILLCELL_TEST_WHEELS;
const hasNumpy = built !== undefined && readdirSync(built).some((name) => name.startsWith("numpy-"));
const canConfine = spawnSync("bwrap", ["--version"]).status === 0;

const server = createServer((request, response) => response.end(request.url?.slice(1))).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => void server.close());
const origin = `http://127.0.0.1:${server.address().port}`;

const { root, run } = useRunner({
  workers: 2,
  limits: { memoryBytes: 96 << 20, outputBytes: 1 << 20 },
  packages: hasNumpy ? built : writeTree(scratchFolder(), wheel("tiny")),
  functions: { echo: ({ n }) => n },
  policy: {
    version: 1,
    skills: { granted: { network: [origin], functions: ["echo"] }, confined: { process: "confined" } },
  },
});

const script = `import itertools, json, os, sys
made_ahead = {"runs": []}
kind, n = json.loads(sys.argv[1])
assert not hasattr(json, "seen") and not os.listdir("/tmp") and not made_ahead["runs"]
made_ahead["runs"].append(n)
json.seen = open("/tmp/seen", "w")
if kind == "spin":
    while True: pass
if kind == "stuck": sum(itertools.repeat(0))
if kind == "hog": [bytearray(1 << 20) for _ in itertools.count()]
if kind == "grow": big = b"x" * (20 << 20)
if kind == "flood": print("x" * (2 << 20))
if kind == "raise": raise ValueError
if kind == "trap":
    import ctypes
    ctypes.c_int.from_address(2**31).value
if kind == "search": ("a" * 21 * 10**6).rfind("ab".ljust(20 * 10**6, "a"))
if kind == "package":
    ${hasNumpy ? "import numpy as package" : "import tiny as package"}
    assert not hasattr(package, "seen")
    package.seen = True
    ${hasNumpy ? "n = int(package.arange(n + 1)[-1])" : "pass"}
if kind == "http":
    import urllib.request
    n = int(urllib.request.urlopen(f"${origin}/{n}").read())
if kind == "call":
    from skillcell import host
    n = host.echo(n=n)
if kind == "child":
    import subprocess
    n = int(subprocess.check_output([sys.executable, "-c", f"print({n})"]))
open("n", "w").write(str(n))
print(n * n)`;

/** Each kind of run but the plain one, how often in a thousand, and the error that it must give. */
const troubles = [
  ["package", 50, undefined],
  ["code", 100, undefined, (n) => ({ skill: undefined, script: undefined, code: `x${n} = 1\n${script}` })],
  ["child", 10, undefined],
  ["http", 30, undefined, () => ({ skill: "granted" })],
  ["call", 30, undefined, () => ({ skill: "granted" })],
  ["http", 10, "needs_process"],
  ["plain", canConfine ? 10 : 0, undefined, () => ({ skill: "confined" })],
  ["spin", canConfine ? 1 : 0, "timeout", () => ({ skill: "confined", timeoutMs: 200 })],
  ["search", 1, "timeout", () => ({ timeoutMs: 20 })],
  ["stuck", 1, "timeout", () => ({ timeoutMs: 20 })],
  ["spin", 4, "timeout", () => ({ timeoutMs: 20 })],
  ["spin", 4, "aborted", () => ({ signal: AbortSignal.timeout(15) })],
  ["hog", 3, "memory_limit"],
  ["grow", 3, undefined],
  ["flood", 3, "output_limit"],
  ["raise", 20, "script_failed"],
  ["trap", 10, "crashed"],
].flatMap((trouble) => Array(trouble[1]).fill(trouble));

test(`${RUNS} mixed runs all give their right result, and memory levels off`, async () => {
  for (const name of ["plain", "granted", "confined"]) writeSkill(root, name, { "scripts/main.py": script });
  const request = { skill: "plain", script: "main.py" };
  const resident: number[] = [];
  let next = 0;
  for (let fifth = 1; fifth <= 5; fifth++) {
    const lane = async () => {
      while (next < (RUNS * fifth) / 5) {
        const n = next++;
        const [kind = "plain", , code, extra] = troubles[(n * 379) % 1000] ?? [];
        const result = await run({ ...request, args: [kind, n], ...extra?.(n) });
        expect(result.error?.code, `${kind}: ${result.error?.message}`).toBe(code);
        if (!code) expect([result.json, Buffer.from(result.files.n).toString()]).toEqual([n * n, `${n}`]);
      }
    };
    await Promise.all([lane(), lane(), lane(), lane()]);
    await sleep(1300);
    resident.push(Math.round(process.memoryUsage.rss() / 2 ** 20));
  }
  if (process.env.SOAK_RUNS) console.log(`resident MiB after each fifth: ${resident.join(", ")}`);
  // A worker holds more while it has a package loaded, and less just after it was replaced.
  expect(Math.min(resident[3], resident[4]) - Math.max(resident[0], resident[1])).toBeLessThan(120);
}, 1_800_000);
