import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { defaultLimits } from "../../src/contract/limits.ts";
import { Broker } from "../../src/policy/broker/broker.ts";
import { createGrants } from "../../src/policy/grants.ts";
import { barrier, fakeNetwork, granting, serve } from "./support.ts";

const PRELUDE = `import asyncio, sys, time
from asyncio import gather, wait_for
from skillcell import async_host, host
async def get(path, port=int(sys.argv[-1]), name="127.0.0.1"):
    reader, writer = await asyncio.open_connection(name, port)
    try:
        writer.write(f"GET {path} HTTP/1.1\\r\\n\\r\\n".encode())
        return (await reader.readuntil(b"!")).rpartition(b"\\n")[2].decode()
    finally:
        writer.close()
async def main():
`;

/** `body` is that of an async function. Its run is replayed, which must give the same and do nothing. */
async function running(body: string, functions, { answer, request, ...options } = {}) {
  const spies = Object.fromEntries(Object.entries(functions).map(([name, one]) => [name, vi.fn(one)]));
  const { origin, port, seen } = await serve(answer);
  const source = `${PRELUDE}${body.replace(/^/gm, "    ")}\nasyncio.run(main())`;
  const entry = { functions: Object.keys(functions), network: [origin], onRefusal: "report" };
  const { run } = await granting(entry, source, { functions: spies, onRun: undefined, ...options });
  const given = { argv: [`${port}`], ...request };
  const result = await run(given);
  const effects = () => [seen.length, ...Object.values(spies).map(({ mock }) => mock.calls.length)];
  const before = effects();
  if (result.ok) expect(await run({ ...given, ...JSON.parse(JSON.stringify(result.replay)) })).toEqual(result);
  expect(effects()).toEqual(before);
  return { ...result, spies, seen };
}

const hang = () => new Promise(() => {});
const after = ({ ms }) => sleep(ms, ms);

test.for([false, true])(
  "calls and requests that wait together run together (deterministic: %s)",
  async (deterministic) => {
    const meet = barrier(40);
    const { stdout, stderr, replay } = await running(
      `async def meet(n):
    await async_host.begin()
    return await async_host.meet(n=n)
print(await gather(*map(meet, range(20)), *(get(f"/{n}") for n in range(20))))`,
      { begin() {}, meet: ({ n }) => meet().then(() => n) },
      { deterministic, answer: ({ url }, response) => meet().then(() => response.end(`${url}!`)) },
    );
    const numbers = Array.from({ length: 20 }, (_, n) => n);
    expect(stdout + stderr).toBe(`[${numbers.join(", ")}, ${numbers.map((n) => `'/${n}!'`).join(", ")}]\n`);
    expect(replay.journal.filter(({ asked }) => asked === "call meet").map(({ body }) => Number(body))).toEqual(
      numbers,
    );
  },
);

const RACE = `began = time.time()
async def show(ms): print(await async_host.after(ms=ms))
await gather(show(600), show(1), show(300))
print(time.time() - began > 0.4)`;

test("answers come as they are ready, and the journal keeps the order of asking", async () => {
  const { stdout, replay } = await running(RACE, { after });
  expect(stdout).toBe("1\n300\n600\nTrue\n");
  expect(replay.journal.map(({ body }) => body)).toEqual(["600", "1", "300"]);
});

test("where answers take no time they come in the order of asking, whatever sleeps beside them", async () => {
  const source = `asyncio.create_task(asyncio.sleep(0.01))\n${RACE}`;
  expect((await running(source, { after }, { deterministic: true })).stdout).toBe("600\n1\n300\nFalse\n");
});

test.for([false, true])("a timeout ends a call or a request that hangs (deterministic: %s)", async (deterministic) => {
  const closed = vi.fn();
  const { stdout, stderr } = await running(
    `for slow in async_host.hang(), get("/"):
    print(await gather(wait_for(slow, 0.5), async_host.after(ms=1), return_exceptions=True))
print(await async_host.check())`,
    {
      after,
      hang: (_, { signal }) => hang(signal.addEventListener("abort", closed)),
      check: () => vi.waitFor(() => expect(closed).toHaveBeenCalledTimes(2), 5000).then(() => "both ended"),
    },
    { deterministic, answer: (_, response) => response.on("close", closed) },
  );
  expect(stdout + stderr).toBe("[TimeoutError(), 1]\n[TimeoutError(), 1]\nboth ended\n");
});

test("an error is one call's alone, and a TaskGroup cancels the others", async () => {
  const { stdout, stderr, refused, spies } = await running(
    `print(await gather(async_host.fail(), async_host.other(), async_host.after(ms=1), get("/", 1), return_exceptions=True))
try:
    async with asyncio.TaskGroup() as group:
        waiting = group.create_task(async_host.hang())
        group.create_task(async_host.fail())
except* async_host.HostError: print(waiting.cancelled())
early = asyncio.create_task(async_host.never())
await asyncio.sleep(0)
early.cancel()`,
    { after, hang, never() {}, fail: () => Promise.reject(new Error("no")) },
  );
  expect(stdout + stderr).toMatch(
    /^\[HostError\('no'\), PermissionError\(.*other'\), 1, PermissionError\(.*:1'\)\]\nTrue\n$/,
  );
  expect(refused.map(({ target }) => target)).toEqual(["other", "127.0.0.1:1"]);
  expect(spies.never).not.toHaveBeenCalled();
});

test("no more run at once than the limit, in the order of asking, however many wait", async () => {
  let [now, most] = [0, 0];
  async function work({ n }) {
    most = Math.max(most, ++now);
    await (n < 20 ? sleep(1) : undefined);
    now--;
    return n;
  }
  const source = "print(await gather(*(async_host.work(n=n) for n in range(2500))) == list(range(2500)))";
  const { stdout, spies } = await running(source, { work }, { limits: { concurrentCalls: 3 } });
  expect([stdout, most]).toEqual(["True\n", 3]);
  expect(spies.work.mock.calls.map(([{ n }]) => n)).toEqual(Array.from({ length: 2500 }, (_, n) => n));
});

test("a batch that passes a count is not started, and answers under way share the limit on bytes", async () => {
  const calls = await running(
    "await gather(*(async_host.f() for _ in range(6)))",
    { f() {} },
    { limits: { functionCalls: 5 } },
  );
  expect([calls.error.limit, calls.spies.f.mock.calls.length]).toEqual(["functionCalls", 0]);
  // No answer is too large, and none ever ends.
  const answer = (_, response) => response.write("x".repeat(40_000));
  const bytes = await running(
    "await gather(*(get('/') for _ in range(4)))",
    {},
    { answer, limits: { httpBytes: 100_000 } },
  );
  expect(bytes.error.limit).toBe("httpBytes");
});

test("an abort ends all that are under way, and starts none that wait", async () => {
  const [stop, meet] = [new AbortController(), barrier(2)];
  const f = (_, { signal }) =>
    new Promise((resolve) => meet(signal.addEventListener("abort", resolve)).then(() => stop.abort()));
  const options = { limits: { concurrentCalls: 2 }, request: { signal: stop.signal } };
  const { error, spies } = await running("await gather(*(async_host.f() for _ in range(5)))", { f }, options);
  await sleep(10);
  expect([error.code, ...spies.f.mock.calls.map(([, { signal }]) => signal.aborted)]).toEqual(["aborted", true, true]);
});

test.for([
  ["a loop that is never idle", "while not task.done(): await asyncio.sleep(0)"],
  ["a loop that ticks", "while not task.done(): await asyncio.sleep(0.001)"],
  ["a thread that sleeps", "await asyncio.to_thread(lambda: [time.sleep(0.01) for _ in iter(task.done, True)])"],
  [
    "a loop in another thread",
    "await asyncio.sleep(0)\nassert await asyncio.to_thread(asyncio.run, async_host.after(ms=2)) == 2",
  ],
  ["a call that is not awaited", "await asyncio.sleep(0)\nhost.after(ms=2)"],
  [
    "a child with a loop of its own",
    `import subprocess\nawait asyncio.sleep(0.001)
subprocess.run([sys.executable, "-c", "import asyncio, skillcell.async_host as h; assert asyncio.run(h.after(ms=200)) == 200"], check=True)`,
  ],
])("an answer arrives beside %s", async ([, beside]) => {
  const source = `task = asyncio.create_task(async_host.after(ms=100))\n${beside}\nprint(await task)`;
  const { stdout, stderr, spies } = await running(source, { after });
  expect([stdout + stderr, spies.after.mock.calls[0][0]]).toEqual(["100\n", { ms: 100 }]);
});

test("an alarm ends a wait", async () => {
  const source =
    "import signal\nsignal.signal(14, lambda *_: sys.exit(print('rang')))\nsignal.setitimer(0, 0.05)\nawait async_host.hang()";
  expect((await running(source, { hang })).stdout).toBe("rang\n");
});

test("a request is sent though its connection is closed at once", async () => {
  const { seen } = await running(
    `_, writer = await asyncio.open_connection("127.0.0.1", int(sys.argv[1]))
writer.write(b"GET /unheard HTTP/1.1\\r\\n\\r\\n")
writer.close()`,
    {},
  );
  expect(seen.map(({ url }) => url)).toEqual(["/unheard"]);
});

test("connections to one name share a look-up", async () => {
  const { port } = await serve((_, response) => response.end("ok!"));
  const network = fakeNetwork(port, { "api.test": ["93.184.216.34"] });
  const source = `${PRELUDE}    print(*await gather(*(get("/", 80, "api.test") for _ in range(3))))\nasyncio.run(main())`;
  const { run } = await granting({ network: ["http://api.test"] }, source, { network, deterministic: true });
  expect((await run({ argv: ["0"] })).stdout).toBe("ok! ok! ok!\n");
  expect([network.resolved.length, network.dialled.length]).toEqual([1, 3]);
});

test("cells await on one loop, and a call that outlasts its cell fails without being made again", async () => {
  const [meet, hung] = [barrier(3), vi.fn(hang)];
  const policy = { code: { functions: ["meet", "hung"] } };
  const { runner } = await granting({}, "", { policy, functions: { meet: ({ n }) => meet().then(() => n), hung } });
  const gathering = "await asyncio.gather(*(async_host.meet(n=n) for n in range(3)))";
  const first = await runner.run({
    cell: `import asyncio\nfrom skillcell import async_host\ntask = asyncio.create_task(async_host.hung())\n${gathering}`,
  });
  const anHourLater = { state: first.state, now: new Date(Date.now() + 3_600_000), timeoutMs: 10_000 };
  const second = await runner.run({ cell: gathering, ...anHourLater });
  expect([first.value, second.value]).toEqual(["[0, 1, 2]", "[0, 1, 2]"]);
  for (const { state } of [first, second]) {
    const { error } = await runner.run({ cell: "await task", state });
    expect(error.exception.message).toBe("The cell that made this call ended before its answer came");
  }
  expect(hung).toHaveBeenCalledOnce();
});

test("a journal that release 0.1.0 wrote for an event loop still replays", async () => {
  const { source, request, stdout } = JSON.parse(
    readFileSync(`${import.meta.dirname}/../stored/fixtures/async-journal.json`, "utf8"),
  );
  const { run } = await granting({ network: [`http://127.0.0.1:${request.argv[0]}`], functions: ["next"] }, source, {
    network: fakeNetwork((await serve()).port),
  });
  expect(await run(request)).toMatchObject({ ok: true, stdout, replay: { journal: request.journal } });
  const journal = request.journal.toSorted((a, b) => a.digest.localeCompare(b.digest));
  expect(await run({ ...request, journal })).toMatchObject({ ok: true, stdout });
});

const packages = process.env.SKILLCELL_TEST_WHEELS;
const clients = {
  httpx: ["httpx.AsyncClient()", "(await client.get(url + path, timeout=seconds)).text", "ReadTimeout"],
  aiohttp: [
    "aiohttp.ClientSession()",
    "await (await client.get(url + path, timeout=aiohttp.ClientTimeout(seconds))).text()",
    "TimeoutError",
  ],
};

for (const [name, [client, fetch, timeout]] of Object.entries(clients)) {
  const has = packages && readdirSync(packages).some((file) => file.startsWith(`${name}-`));
  test.skipIf(!has)(`${name}'s requests overlap, and one of them can time out`, { timeout: 120_000 }, async () => {
    const meet = barrier(20);
    const { stdout, stderr, seen } = await running(
      `import ${name}
url = "http://127.0.0.1:" + sys.argv[1]
async with ${client} as client:
    async def fetch(path, seconds=60): return ${fetch}
    for _ in range(2): print(*await gather(*(fetch(f"/{n}") for n in range(20))))
    slow, quick = await gather(fetch("/silent", 1), fetch("/quick"), return_exceptions=True)
    print(type(slow).__name__, quick)`,
      {},
      {
        packages,
        limits: { timeoutMs: 60_000 },
        answer: ({ url }, response) =>
          url === "/silent" || (url === "/quick" ? sleep(0) : meet()).then(() => response.end(url)),
      },
    );
    const all = Array.from({ length: 20 }, (_, n) => `/${n}`).join(" ");
    expect([stdout + stderr, seen.length]).toEqual([`${all}\n${all}\n${timeout} /quick\n`, 42]);
  });
}

function broker(functions, limits = {}) {
  const grant = createGrants({ version: 1, code: { functions: Object.keys(functions) } }, []).grantsForCode();
  const options = {
    grant,
    functions,
    secrets: [],
    limits: { ...defaultLimits, ...limits },
    digest: () => "",
    beforeEffect() {},
  };
  const [made, { signal }] = [new Broker(options), new AbortController()];
  return async (head, body = "") => {
    const payload = Buffer.from(
      `${JSON.stringify({ group: 0, start: [], cancel: [], timeoutMs: 0, ...head })}\n${body}`,
    );
    const answer = await made.answer({ kind: "wait", payload }, signal);
    return answer.kind ? answer : JSON.parse(Buffer.from(answer).toString().split("\n")[0]);
  };
}

test("a forged wait calls nothing, and a flood of them ends the run", async () => {
  const [f, call] = [vi.fn(), '{"name":"f"}\n{}'];
  const forged = { kind: "crashed", cause: "corruption" };
  for (const start of [
    [[1, "call", 999]],
    [[1, "stdin", 15]],
    [
      [1, "call", 15],
      [1, "call", 0],
    ],
    [
      [1, "call", 16],
      [2, "call", -1],
    ],
  ])
    expect(await broker({ f })({ start }, call)).toEqual(forged);
  expect(f).not.toHaveBeenCalled();
  const wait = broker({ f }, { maxTimeoutMs: 10 });
  const answers = [];
  for (let count = 0; count < 20; count++) answers.push(await wait({}));
  expect([answers[0].timedOut, answers.at(-1)]).toEqual([false, forged]);
});
