/** `skillcell/mcp`, and the examples of docs/guides/many-callers.md. */

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { createMcpHandler } from "../../src/mcp/index.ts";
import { packagePath } from "../../src/paths.ts";
import { scratchFolder, writeSkill, writeTree } from "../support.ts";
import { connectHttp, newClient, REVISIONS, startHttp } from "./support.ts";

const folder = scratchFolder();
const blocks = (language: string) =>
  Array.from(
    readFileSync(packagePath("docs/guides/many-callers.md"), "utf8").matchAll(
      new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"),
    ),
    (match) => match[1],
  );
const CSV = "id,total\n007,19.90\n";
const convert = {
  name: "run_skill_script",
  arguments: { skill: "read-process-write", script: "convert.py", argv: ["data/orders.csv", "orders.json"] },
};

test("the host chooses each request's runner, with its skills and its policy", async () => {
  const events = [];
  const handler = createMcpHandler({ onEvent: (event) => events.push(event), privatePaths: [join(folder, "logins")] });
  writeTree(folder, { logins: "", "policy.json": '{"version": 1, "skills": {"red": {}}, "code": false}' });
  for (const [name, policy] of [["red", join(folder, "policy.json")], ["blue"]]) {
    const runner = await createRunner({
      skillDirs: [writeSkill(join(folder, "skills"), name, {})],
      policy,
      workers: 1,
    });
    onTestFinished(() => runner.close());
    const caller = { name: `${name}@example.com`, runner, workspace: folder };
    const fetch = (url, init?) => handler.fetch(new Request(new URL(url, "http://localhost"), init), caller);
    const client = newClient(REVISIONS[1]);
    await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
    expect((await client.listPrompts()).prompts.map((prompt) => prompt.name)).toEqual([name]);
    expect((await client.listTools()).tools.some((tool) => tool.name === "run_python")).toBe(!policy);
    expect((await fetch("/files/policy.json", { method: "HEAD" })).status).toBe(policy ? 404 : 200);
    expect((await fetch("/files/logins")).status).toBe(404);
    expect(events.at(-1)).toMatchObject({ event: "transfer", caller: caller.name });
    await client.close();
  }
  await handler.close();
});

test("a caller without a name or a runner is not served, and the host is told", async () => {
  const warnings = [];
  const handler = createMcpHandler({ warn: (message) => warnings.push(message) });
  for (const caller of [undefined, { name: "" }, { name: "ana" }]) {
    expect((await handler.fetch(new Request("http://localhost/mcp"), caller)).status).toBe(500);
  }
  expect(warnings).toEqual(["name", "name", "runner"].map((word) => expect.stringContaining(`caller's ${word}`)));
});

test("the documented server runs a script on an upload, behind its own login", async () => {
  const cwd = writeTree(join(folder, "host"), {
    "package.json": '{"type": "module"}',
    "server.js": blocks("js")[0],
    "login.js": 'export const userOf = ({ headers }) => headers.cookie === "known" && { id: 7, name: "Ana" };',
    "main.js": 'import { server } from "./server.js"; setTimeout(() => console.log(server.address().port), 100);',
  });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(packagePath(""), join(cwd, "node_modules/skillcell"));
  const child = spawn(process.execPath, ["main.js"], { cwd, env: { ...process.env, PORT: "0" } });
  onTestFinished(() => void child.kill());
  const base = `http://127.0.0.1:${Number((await once(child.stdout, "data"))[0])}/skills`;
  const headers = { cookie: "known" };
  expect((await fetch(`${base}/mcp`)).status).toBe(401);
  await fetch(`${base}/files/data/orders.csv`, { method: "PUT", headers, body: CSV });
  const client = await connectHttp(new URL(`${base}/mcp`), REVISIONS[0], headers);
  await client.callTool(convert);
  await client.close();
  expect(await (await fetch(`${base}/files/orders.json`, { headers })).json()).toEqual([{ id: "007", total: "19.90" }]);
});

const hasPrograms = ["jq", "curl", "openssl"].every((program) => !spawnSync(program, ["--help"]).error);

test.skipIf(!hasPrograms)("the documented commands make a token, move a file and question the log", async () => {
  const cwd = writeTree(join(folder, "shell"), { "orders.csv": CSV });
  const sh = (script: string) => execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8" });
  const read = (name: string) => readFileSync(join(cwd, name), "utf8");
  const [makeToken, serve, move, yesterday, outcomes] = blocks("sh");
  sh(makeToken);
  const flags = serve.trim().split(" ").slice(2);
  const server = await startHttp(flags.map((word) => (word.startsWith("--") ? word : join(cwd, word))));
  onTestFinished(server.stop);
  sh(move.replaceAll("8765", server.url.port));
  expect(read("copy.csv")).toBe(CSV);

  const client = await connectHttp(server.url, REVISIONS[1], { authorization: `Bearer ${read("ana.token").trim()}` });
  await client.callTool({ name: "activate_skill", arguments: { skill: "read-process-write" } });
  await client.callTool(convert);
  await client.close();
  expect(sh(outcomes).trim()).toBe("1 ana ok");
  const dayBefore = new Date(Date.now() - 86_400_000).toISOString();
  const log = read("log.jsonl");
  writeFileSync(join(cwd, "log.jsonl"), log.replace(/"time":"[^"]+"/g, `"time":"${dayBefore}"`) + log);
  expect(sh(yesterday).trim().split("\n").map(JSON.parse)).toMatchObject([
    { caller: "ana", did: "activation" },
    { caller: "ana", did: "run", what: "scripts/convert.py", outcome: "ok" },
  ]);
});
