import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { createQueueClient, type QueueClientOptions } from "../../src/queue/index.ts";
import { folder, need } from "../backends/process/support.ts";
import { writeSkill } from "../support.ts";

/** Starts a program for one test, and waits until it prints `ready`. */
async function start(file: string, args: string[], ready: string) {
  const child = spawn(file, args);
  const exited = once(child, "exit");
  const stop = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await stop()));
  let output = "";
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (data) => {
        output += data;
        if (output.includes(ready)) resolve(true);
      });
    }
    exited.then(() => reject(new Error(output)));
  });
  return { stop, signal: (name: NodeJS.Signals) => child.kill(name), output: () => output };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A Redis server on loopback, and a skill named demo with these scripts, for one test. */
export async function cluster(context: Parameters<typeof need>[0], scripts: Record<string, string> = {}) {
  const program = need(context, "redis-server");
  const port = await freePort();
  const url = `redis://127.0.0.1:${port}`;
  const dir = folder();
  const files = Object.entries(scripts).map(([name, source]) => [`scripts/${name}`, source]);
  const skillDir = writeSkill(dir, "demo", Object.fromEntries(files));
  const startRedis = (...flags: string[]) =>
    start(program, ["--port", String(port), "--bind", "127.0.0.1", "--save", "", "--dir", dir, ...flags], "Ready to");
  const server = await startRedis();
  const admin = new Redis(url, { disconnectTimeout: 0 }).on("error", () => {});
  onTestFinished(() => admin.disconnect());
  const command = [packagePath("dist/cli.js"), "worker", "--redis", url, "--skill-dir", skillDir, "--workers", "1"];
  return {
    url,
    dir,
    skillDir,
    server,
    admin,
    startRedis,
    worker: (...flags: string[]) => start(process.execPath, [...command, ...flags], "serving"),
    async client(options: Partial<QueueClientOptions> = {}) {
      const client = await createQueueClient({ redis: url, ...options });
      onTestFinished(() => client.close());
      return client;
    },
    activeJobs: () => admin.llen("bull:skillcell:active"),
    waitingJobs: () => admin.llen("bull:skillcell:wait"),
  };
}
