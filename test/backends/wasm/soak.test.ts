import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import type { RunRequest, State } from "../../../src/index.ts";
import { wheel } from "../../packages/support.ts";
import { scratchFolder, useRunner, writeSkill, writeTree } from "../../support.ts";

const RUNS = Number(process.env.SOAK_RUNS ?? 1000);
const built = process.env.SKILLCELL_TEST_WHEELS;
const hasNumpy = built !== undefined && readdirSync(built).some((name) => name.startsWith("numpy-"));
const canConfine = spawnSync("bwrap", ["--version"]).status === 0;

const server = createServer((request, response) => response.end(request.url?.slice(1))).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => void server.close());
const origin = `http://127.0.0.1:${server.address().port}`;

const { root, run, loadState } = useRunner({
  workers: 2,
  limits: { memoryBytes: 96 << 20, outputBytes: 1 << 20, stateBytes: 32 << 20 },
  packages: hasNumpy ? built : writeTree(scratchFolder(), wheel("tiny")),
  functions: { echo: ({ n }) => n },
  policy: {
    version: 1,
    skills: { granted: { network: [origin], functions: ["echo"] }, confined: { process: "confined" } },
    ...(canConfine && { code: { process: "confined" } }),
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

/** Five notebooks. Cells that are under way together fork the same state, and the last to end goes on. */
const notebooks = Array.from({ length: 5 }, () => ({ state: undefined as State | undefined, sum: 0 }));
const CELL = `import json, os, sys
kind, n = json.loads(sys.argv[1])
total = globals().get("total", 0) + n
if kind == "spin":
    while True: pass
if kind == "hog": [bytearray(1 << 20) for _ in range(200)]
if kind == "grow": big = bytes([n % 256]) * (4 << 20)
if kind == "trap":
    import ctypes
    ctypes.c_int.from_address(2**31).value
with open("n", "w") as file: file.write(f"{n}")
print(n * n)
total`;

async function runCell(request: RunRequest, n: number) {
  const notebook = notebooks[n % notebooks.length];
  const { state, sum } = notebook;
  const result = await run({ ...request, state: state && n % 7 === 0 ? await loadState(await state.save()) : state });
  if (!result.ok) return result;
  expect(result.value).toBe(`${sum + n}`);
  // Now and then a conversation ends.
  Object.assign(notebook, n % 97 === 0 ? { state: undefined, sum: 0 } : { state: result.state, sum: sum + n });
  return result;
}

const other = { skill: undefined, script: undefined };
const cell = (more = {}) => ({ ...other, cell: CELL, ...more });
const line = (text: string, more = {}) => ({ ...other, args: undefined, bash: { line: text }, ...more });

/** Each kind of run but the plain one, how often in a thousand, and the error that it must give. */
const troubles = [
  ["package", 50, undefined],
  ["code", 100, undefined, (n) => ({ skill: undefined, script: undefined, code: `x${n} = 1\n${script}` })],
  ["plain", 80, undefined, () => cell()],
  ["grow", 10, undefined, () => cell()],
  ["spin", 3, "timeout", () => cell({ timeoutMs: 20 })],
  ["hog", 2, "memory_limit", () => cell()],
  ["trap", 3, "crashed", () => cell()],
  ["line", canConfine ? 10 : 0, undefined, (n) => line(`printf ${n} > n; echo $((${n} * ${n}))`)],
  ["line", canConfine ? 1 : 0, "timeout", () => line("sleep 60", { timeoutMs: 200 })],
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
        const whole = { ...request, args: [kind, n], ...extra?.(n) };
        const result = await (whole.cell ? runCell(whole, n) : run(whole));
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
  expect(Math.min(resident[3], resident[4]) - Math.max(...resident.slice(0, 3))).toBeLessThan(120);
}, 1_800_000);
