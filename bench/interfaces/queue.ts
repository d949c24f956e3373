import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Runner } from "skillcell";
import { createQueueClient } from "skillcell/queue";
import { cliPath, figure, ms, rate, smallRequest, succeeded, type Table, time, withRunner } from "../harness.ts";

/** Keeps a program up, from when it prints `ready` until `use` has finished. */
async function withProgram<T>(file: string, args: string[], ready: string, use: () => Promise<T>): Promise<T> {
  const child = spawn(file, args);
  const exited = once(child, "exit");
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (data) => data.includes(ready) && resolve(true));
    exited.then(() => reject(new Error(`${file} did not start.`)), reject);
  });
  return use().finally(() => child.kill() && exited);
}

async function figures(runner: Runner): Promise<string[]> {
  const small = async (call: number): Promise<unknown> => succeeded(await runner.run(smallRequest(call)));
  const files = { "data.bin": Uint8Array.from({ length: 10_000_000 }, (_, index) => index % 251) };
  const { p50, p99 } = await time(2000, 2000, small);
  await rate(2, 64, small);
  const perSecond = await rate(4, 64, small);
  const large = await time(10, 2, async (call) => succeeded(await runner.run({ ...smallRequest(call), files })));
  return [ms(p50), ms(p99), figure(perSecond), ms(large.p50)];
}

/** Redis, one worker with these flags, and a client. */
export async function withQueue<T>(flags: string[], use: (client: Runner) => Promise<T>): Promise<T> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  const redis = `redis://127.0.0.1:${port}`;

  return withProgram("redis-server", ["--port", `${port}`, "--bind", "127.0.0.1", "--save", ""], "Ready to", () =>
    withProgram(process.execPath, [cliPath, "worker", "--redis", redis, ...flags], "serving", async () => {
      const client = await createQueueClient({ redis });
      return use(client).finally(() => client.close());
    }),
  );
}

export async function measure(): Promise<Table[]> {
  const queued = await withQueue([], figures);
  return [
    {
      title: "The queue",
      method:
        "`lead-scoring-engine` through Redis on loopback and one `skillcell worker`, all sharing this machine's cores. " +
        "Latency is for one call at a time, and the rate for 64 in flight.",
      columns: ["", "p50", "p99", "runs a second", "with a 10 MB binary file"],
      rows: [
        ["queue client", ...queued],
        ["local `run()`", ...(await withRunner({}, figures))],
      ],
    },
  ];
}
