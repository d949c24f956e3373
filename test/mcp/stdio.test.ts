import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { scratchFolder, windows, writeTree } from "../support.ts";
import { command, pythonCall, writeLab } from "./support.ts";

const root = writeTree(scratchFolder(), { "broken/SKILL.md": "no front matter" });
writeLab(root);

function start(...flags: string[]) {
  const child = spawn(process.execPath, command(["--skill-dir", root, "--log", "-", ...flags]));
  const seen = { lines: [], stderr: "" };
  const stdout = createInterface(child.stdout).on("line", (line) => seen.lines.push(line));
  child.stderr.on("data", (chunk) => {
    seen.stderr += chunk;
  });
  const send = (id: number, method: string, params: object) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\r\n`);
    return once(stdout, "line");
  };
  const clientInfo = { name: "test", version: "1" };
  const ready = send(1, "initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  return { child, seen, send, ready, closed: once(child, "close") };
}

test.each([[[]], [["--allow-process", "lab"]]])("stdout holds only protocol, with the flags %j", async (flags) => {
  const { child, seen, send, ready, closed } = start(...flags);
  await ready;
  child.stdin.write("not JSON\n");
  await send(2, "tools/call", pythonCall("import os\nos.write(1, b'raw\\n')\nos.write(2, b'raw\\n')"));
  child.stdin.end();
  expect(await closed).toEqual([0, null]);
  expect(seen.lines.map((line) => JSON.parse(line).id)).toEqual([1, 2]);
  expect(seen.stderr).toMatch(/broken.SKILL\.md.*"outcome":"ok"/s);
});

test.each(["the end of stdin", ...(windows ? [] : ["SIGTERM"])])(
  "%s aborts the runs and ends the server",
  async (cause) => {
    const { child, seen, send, ready, closed } = start();
    await ready;
    send(2, "tools/call", pythonCall("while True: pass", { timeout: 120 }));
    await send(3, "ping", {});
    if (cause === "SIGTERM") child.kill();
    else child.stdin.end();
    expect(await closed).toEqual([0, null]);
    expect(seen.stderr).toContain('"outcome":"aborted"');
  },
);

test("input past the SDK's own default size arrives", async () => {
  const { child, send, ready } = start();
  await ready;
  const call = pythonCall("print(len(open('a').read()))", { files: { a: "x".repeat(12_000_000) } });
  const [line] = await send(2, "tools/call", call);
  child.stdin.end();
  expect(JSON.parse(line).result.content[0].text).toBe("12000000");
});
