import { utimesSync } from "node:fs";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder, writeTree } from "../support.ts";
import { command, connectHttp, newClient, REVISIONS, startHttp, writeLab } from "./support.ts";

const names = Array.from({ length: 200 }, (_, index) => `many/${index}`);
const folder = writeTree(scratchFolder(), Object.fromEntries(["one", ...names].map((name) => [name, ""])));
const flags = ["--skill-dir", writeLab(scratchFolder()), "--workspace", folder];
const env = { ...process.env, TZ: "Asia/Tokyo" };

test("on stdio a run has the user's zone and the files' times, and so has its replay, of few files or many", async () => {
  const client = newClient(REVISIONS[1]);
  await client.connect(new StdioClientTransport({ command: process.execPath, args: command(flags), env }));
  onTestFinished(() => client.close());
  const code = "import os, time; print(int(os.stat('one').st_mtime), time.strftime('%z'))";
  const run = async (more: object) =>
    (await client.callTool({ name: "run_python", arguments: { code, ...more } })).structuredContent;
  for (const inputs of [[], ["many"]]) {
    utimesSync(join(folder, "one"), 1e9, 1e9);
    const { stdout, replay } = await run({ inputs });
    expect(stdout).toBe("1000000000 +0900\n");
    expect(JSON.stringify(replay).length).toBeLessThan(300);
    writeTree(folder, { one: "" });
    expect((await run({ inputs, replay })).stdout).toBe(stdout);
  }
});

test("over HTTP the zone is UTC", async () => {
  const server = await startHttp(flags, env);
  onTestFinished(async () => void (await server.stop()));
  const client = await connectHttp(server.url, REVISIONS[1]);
  const code = "import time; print(time.strftime('%z'))";
  expect((await client.callTool({ name: "run_python", arguments: { code } })).structuredContent.stdout).toBe("+0000\n");
  await client.close();
});
