/** Top-level `await`, and the event loop that lasts. */

import { expect, test, vi } from "vitest";
import { createRunner } from "../../src/index.ts";
import { granting, serve } from "../policy/support.ts";
import { useRunner } from "../support.ts";
import { type Cell, notebook, seen } from "./support.ts";

const { run } = useRunner();
const SET_UP = "import asyncio\nasync def later(value, seconds=1):\n    await asyncio.sleep(seconds)\n    return value";

const cases: Record<string, [Cell, string][]> = {
  "await, async for and async with": [
    ["x = await later(1)\nawait later(x + 1)", "2"],
    [
      "async def each():\n    yield await later(3)\nasync with asyncio.Lock():\n    async for n in each(): print(n)",
      "3\n",
    ],
    ["[n async for n in each()]", "[3]"],
  ],
  "tasks and queues live on": [
    [
      "jobs = asyncio.Queue()\nasync def serve():\n    while True: print(await jobs.get())\nserver = asyncio.create_task(serve())",
      "",
    ],
    ["jobs.put_nowait('a')", "a\n"],
    ["slow = asyncio.ensure_future(later(1, 600)); await jobs.put('b')", "b\n"],
    ["slow.done(), await slow", "(False, 1)"],
    ["slow = asyncio.create_task(later(2, 600))", ""],
    [{ cell: "slow.result()", now: "2090-01-01T00:00:00Z" }, "2"],
  ],
  "a script's ways to run a loop work too": [
    ["loop = asyncio.get_event_loop(); task = loop.create_task(later(1, 600))", ""],
    ["asyncio.run(later(2))", "2"],
    ["asyncio.get_event_loop().run_until_complete(task)", "1"],
    ["await later(asyncio.get_running_loop() is loop)", "True"],
    ["loop.close()", ""],
    ["await later(3)", "3"],
  ],
  "the context lasts": [
    ["import decimal\nawait later(0)\ndecimal.setcontext(decimal.Context(prec=3))", ""],
    ["decimal.Decimal(1) / 3", "Decimal('0.333')"],
  ],
  "an exit, and a cancelled task": [
    ["await later(0); exit(0)", ""],
    ["task = asyncio.create_task(later(1)); task.cancel(); await task", "asyncio.exceptions.CancelledError: "],
    ["await later(1)", "1"],
  ],
};

test.for(Object.entries(cases))("%s", async ([, steps]) => {
  const cells = steps.map(([cell]) => cell);
  expect(await seen(run, [SET_UP, ...cells])).toEqual(["", ...steps.map(([, expected]) => expected)]);
});

test("a first cell can await without importing asyncio, and the loop's frames are not in a traceback", async () => {
  const [{ stderr }] = await notebook(run, ["async def f(): 1 / 0\nawait f()"]);
  expect(stderr.match(/File .*/g)).toEqual(['File "<cell 1>", line 2, in <module>', 'File "<cell 1>", line 1, in f']);
});

test("a call that a task makes in the background waits for a cell that awaits, and is made once", async () => {
  const echo = vi.fn(async ({ n }) => n);
  const runner = await createRunner({
    workers: 1,
    functions: { echo },
    policy: { version: 1, code: { functions: ["echo"] } },
  });
  const shown = await seen(
    (request) => runner.run(request),
    [
      "import asyncio\nfrom skillcell import async_host\ntask = asyncio.create_task(async_host.echo(n=1))",
      { cell: "asyncio.get_event_loop().call_soon(print, 'turn');", now: "2090-01-01T00:00:00Z" },
      "await asyncio.gather(task, async_host.echo(n=2))",
    ],
  );
  await runner.close();
  expect([shown, echo.mock.calls.length]).toEqual([["", "turn\n", "[1, 2]"], 2]);
});

test("a cell awaits HTTP requests, as does a task that an earlier cell made", async () => {
  const { origin, port } = await serve((request, response) => response.end(`${request.url}!`));
  const { runner } = await granting({}, "", { policy: { code: { network: [origin] } } });
  const get = `import asyncio
async def get(path):
    reader, writer = await asyncio.open_connection("127.0.0.1", ${port})
    writer.write(f"GET {path} HTTP/1.1\\r\\n\\r\\n".encode())
    answer = await reader.readuntil(b"!")
    writer.close()
    return answer[-3:].decode()
await get("/a")`;
  const list = [get, "task = asyncio.create_task(get('/b'))", "1", "await asyncio.gather(task, get('/c'))"];
  expect(await seen((request) => runner.run(request), list)).toEqual(["'/a!'", "", "1", "['/b!', '/c!']"]);
});
