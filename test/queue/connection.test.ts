import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { createQueueClient } from "../../src/queue/index.ts";
import { cluster } from "./support.ts";

async function listen(server: Server, host: string) {
  await once(server.listen(0, host), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

test("rediss:// sends the host's name, by which hosted Redis finds the database", async () => {
  const names: string[] = [];
  const server = createTlsServer({
    SNICallback(name, done) {
      names.push(name);
      done(new Error("no certificate"));
    },
  });
  const redis = `rediss://localhost:${await listen(server, "localhost")}`;
  await expect(createQueueClient({ redis })).rejects.toThrow("Cannot use Redis");
  expect(names).toContain("localhost");
});

test("an upload that takes longer than waitMs is no outage", async (context) => {
  const { url, worker, client } = await cluster(context, { "main.py": "import sys; print(len(sys.stdin.read()))" });
  await worker();
  // Carries at most 64 KiB every 100 ms towards Redis.
  const slow = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => near.destroy());
    far
      .pipe(near)
      .on("error", () => {})
      .on("close", () => far.destroy());
    near.on("data", (data) => {
      far.write(data);
      if (data.length > 10_000) setTimeout(() => near.resume(), near.pause() && 100);
    });
  });
  const remote = await client({ redis: `redis://127.0.0.1:${await listen(slow, "127.0.0.1")}`, waitMs: 1500 });
  const result = await remote.run({ skill: "demo", script: "main.py", stdin: "x".repeat(2_000_000) });
  expect(result.error ?? result.json).toBe(2_000_000);
});
