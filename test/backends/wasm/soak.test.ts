import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { useRunner } from "../../support.ts";

const RUNS = Number(process.env.SOAK_RUNS ?? 3000);
const { add, run } = useRunner({ workers: 2, limits: { memoryBytes: 64 << 20, outputBytes: 1 << 20 } });

const script = `import itertools, json, os, sys
kind, n = json.loads(sys.argv[1])
assert not hasattr(json, "seen") and not os.listdir("/tmp")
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
open("n", "w").write(str(n))
print(n * n)`;

/** Each kind of trouble, how often in a thousand runs, and the error that it must give. */
const troubles = [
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
  const request = add(script);
  const resident: number[] = [];
  let next = 0;
  for (let fifth = 1; fifth <= 5; fifth++) {
    const lane = async () => {
      while (next < (RUNS * fifth) / 5) {
        const n = next++;
        const [kind = "plain", , code, extra] = troubles[(n * 379) % 1000] ?? [];
        const result = await run({ ...request, args: [kind, n], ...extra?.() });
        expect(result.error?.code, `${kind}: ${result.error?.message}`).toBe(code);
        if (!code) expect([result.json, Buffer.from(result.files.n).toString()]).toEqual([n * n, `${n}`]);
      }
    };
    await Promise.all([lane(), lane(), lane(), lane()]);
    await sleep(1300);
    resident.push(Math.round(process.memoryUsage.rss() / 2 ** 20));
  }
  if (process.env.SOAK_RUNS) console.log(`resident MiB after each fifth: ${resident.join(", ")}`);
  expect(resident[4] - resident[1]).toBeLessThan(120);
}, 1_800_000);
