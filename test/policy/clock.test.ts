import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { GET, granting, serve } from "./support.ts";

async function slowly(source: string, options = {}) {
  const { origin, port, seen } = await serve((_request, response) => sleep(50).then(() => response.end("hello")));
  const entry = { network: [origin], functions: ["slow"] };
  const start = `${GET}import asyncio, time\nfrom skillcell import host\nurl, port, began = "${origin}", ${port}, time.time()\n`;
  return { seen, ...(await granting(entry, start + source, { functions: { slow: () => sleep(50) }, ...options })) };
}

test.for(["get(url)", "host.slow()"])("a loop that polls with %s ends, and replays", async (poll) => {
  const { run } = await slowly(
    `while time.time() - began < 0.3: ${poll}\nprint(time.time(), time.process_time() < 0.1)`,
  );
  const first = await run();
  expect(first.stdout).toMatch(/ True\n$/);
  expect(first.replay.journal.length).toBeLessThanOrEqual(14);
  expect((await run(JSON.parse(JSON.stringify(first.replay)))).stdout).toBe(first.stdout);
});

const ELAPSED = "get(url)\nhost.slow()\nprint(time.time() - began)";

test("answers take no time for a deterministic runner, a pinned request, or a journal that records none", async () => {
  const { run } = await slowly(ELAPSED);
  const { replay, stdout } = await run();
  expect(Number(stdout)).toBeGreaterThan(0.095);
  const journal = replay.journal.map(({ answer: { tookMs: _, ...answer }, ...rest }) => ({ ...rest, answer }));
  const fixed = await slowly(ELAPSED, { deterministic: true });
  const { now, entropy } = replay;
  for (const result of [await run({ ...replay, journal }), await run({ now, entropy }), await fixed.run()]) {
    expect(Number(result.stdout)).toBeLessThan(0.05);
    expect(JSON.stringify(result.replay.journal)).not.toContain("tookMs");
  }
});

test("an event loop's requests take their time side by side, and a replay takes it from the journal", async () => {
  const { run } = await slowly(`async def fetch():
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"GET / HTTP/1.1\\r\\n\\r\\n")
    await reader.readuntil(b"hello")
    writer.close()
async def main():
    await asyncio.gather(*(fetch() for _ in range(5)))
    print(round(time.time() - began))
asyncio.run(main())`);
  const { replay } = await run({ now: "2025-01-01", entropy: "fixed" });
  const journal = replay.journal.map((entry) => ({
    ...entry,
    arrived: { ...entry.arrived, tookMs: entry.answer.status ? 2000 : 1000 },
  }));
  expect((await run({ ...replay, journal })).stdout).toBe("3\n");
});

test("threads make requests, whichever answer takes longest", async () => {
  const { origin } = await serve(({ url }, response) => sleep(Number(url.slice(1))).then(() => response.end("hello")));
  const source = `${GET}import threading
done = []
def fetch(ms): done.extend([get(f"${origin}/{ms}"), get(f"${origin}/{ms}")])
threads = [threading.Thread(target=fetch, args=[ms]) for ms in (30, 150, 90)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print(len(done))`;
  const { run } = await granting({ network: [origin] }, source);
  const first = await run();
  expect(first, first.error?.message).toMatchObject({ ok: true, stdout: "6\n" });
  expect(await run(first.replay)).toMatchObject({ ok: true, stdout: "6\n" });
});
