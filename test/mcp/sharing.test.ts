/** One caller must not use up the disk, the memory or the log that all of them share, nor read what is the server's. */

import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { defaultLimits } from "../../src/contract/limits.ts";
import { createRunner } from "../../src/index.ts";
import { createMcpHandler } from "../../src/mcp/index.ts";
import { digestOf } from "../../src/mcp/tokens.ts";
import { openWorkspace } from "../../src/mcp/workspace.ts";
import { cli, scratchFolder, writeSkill, writeTree } from "../support.ts";
import { newClient, pythonCall, REVISIONS, startHttp, writeLab } from "./support.ts";

const [skills, scratch] = [scratchFolder(), scratchFolder()];
writeLab(skills);
const KB = 1024;

function newFolder() {
  const folder = join(scratch, crypto.randomUUID());
  for (const name of ["ana", "bo"]) mkdirSync(join(folder, name), { recursive: true });
  return folder;
}

async function serving(limits, { work = newFolder(), ...options } = {}) {
  const runner = await createRunner({ skillDirs: [skills], workers: 1, limits });
  const handler = createMcpHandler(options);
  onTestFinished(() => handler.close().then(() => runner.close()));
  const send = (name, path, init?) =>
    handler.fetch(new Request(new URL(path, "http://localhost"), { duplex: "half", ...init }), {
      name,
      runner,
      workspace: join(work, name ?? ""),
    });
  const put = async (name, path, body) => (await send(name, `/files/${path}`, { method: "PUT", body })).status;
  async function connect(name) {
    const client = newClient(REVISIONS[1]);
    const fetch = (url, init) => send(name, url, init);
    await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
    onTestFinished(() => client.close());
    return client;
  }
  return { work, send, put, connect };
}

/** A body that stays open after its text, until `end` is called. `sent` resolves once the text has been taken. */
function unfinished(text: string) {
  let [end, taken] = [];
  const sent = new Promise((resolve) => (taken = resolve));
  const start = (controller) => {
    controller.enqueue(Buffer.from(text));
    end = () => controller.close();
  };
  const body = new ReadableStream({ start, pull: () => taken() }, { highWaterMark: 0 });
  return { body, sent, end };
}

test("a caller's folder has a quota, which uploads under way and runs count against", async () => {
  const { work, send, put, connect } = await serving({ workspaceBytes: 100 * KB });
  const large = "x".repeat(60 * KB);
  const slow = unfinished(large);
  const first = put("ana", "a", slow.body);
  await slow.sent;
  const refused = await send("ana", "/files/b", { method: "PUT", body: large });
  expect([refused.status, await refused.text()]).toEqual([507, expect.stringContaining("limits.workspaceBytes")]);
  slow.end();
  expect([await first, await put("bo", "a", large), await put(null, "a", large)]).toEqual([201, 201, 201]);

  const { structuredContent } = await (await connect("ana")).callTool(pythonCall("open('c', 'w').write('x' * 60000)"));
  expect(`${structuredContent.notes}`).toMatch(/limits\.workspaceBytes.*Not saved: "c"/s);
  expect(await put("ana", `${"deep/".repeat(20)}empty`, "")).toBe(507);
  expect(readdirSync(join(work, "ana"))).toEqual(["a"]);
  expect([await put("ana", "a", ""), await put("ana", "b", large)]).toEqual([200, 201]);
});

const ping = (pad: unknown) => JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping", params: { _meta: { pad } } });
const post = (body) => ({
  method: "POST",
  headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
  body,
});

test("messages under way share the memory, and one caller cannot take it all", async () => {
  const { send } = await serving({ inputBytes: 256 * KB, waitingBytes: 1024 * KB });
  const status = async (name, body) => {
    const response = await send(name, "/mcp", post(body));
    await response.text();
    return response.status;
  };
  const message = ping("x".repeat(200 * KB));
  const held = [unfinished(message), unfinished(message)];
  const answers = held.map(({ body }) => status("ana", body));
  await Promise.all(held.map(({ sent }) => sent));
  expect([await status("ana", message), await status("bo", message), await status("ana", ping(""))]).toEqual([
    429, 200, 200,
  ]);
  for (const { end } of held) end();
  expect(await Promise.all(answers)).toEqual([200, 200]);
  for (let count = 0; count < 5; count++) {
    expect([await status("ana", message), await status("ana", message.slice(1))]).toEqual([200, 400]);
  }
  // Parsed, each "{}," takes some twenty times its length. In a string it takes no more than any text.
  const many = Array.from({ length: 50_000 }, () => ({}));
  expect([await status("ana", ping(many)), await status("ana", ping(`"\\${JSON.stringify(many)}`))]).toEqual([
    413, 200,
  ]);
});

test("rotated logs can be neither read nor replaced", async () => {
  const rotated = ["log.jsonl.1", "log.jsonl.2.gz", "log.jsonl-20270101", "log-2027-01-01.jsonl", "log.jsonl.old"];
  const others = ["log.csv", "log-2027.csv", "login.jsonl", "log.jsonl.md"];
  const work = newFolder();
  const { send, put } = await serving({}, { work, privatePaths: [join(work, "ana/log.jsonl")] });
  expect(await put("ana", "before", "")).toBe(201);
  writeTree(join(work, "ana"), Object.fromEntries([...rotated, ...others].map((name) => [name, "kept"])));
  const tryOut = async (name) => [
    (await send("ana", `/files/${name}`, { method: "HEAD" })).status,
    await put("ana", name, ""),
  ];
  for (const name of rotated) expect([name, ...(await tryOut(name))]).toEqual([name, 404, 403]);
  for (const name of others) expect([name, ...(await tryOut(name))]).toEqual([name, 200, 200]);
});

const TOKENS = JSON.stringify({ ana: digestOf("the-token-of-ana") });

test.for([
  ["--tokens", "demo/tokens.json"],
  ["--log", "demo/log.jsonl"],
  ["--workspace", "demo/work"],
  ["--state-dir", "state"],
])("a server with many callers does not start with %s where a skill's readers would see it", ([flag, path]) => {
  const plugin = writeTree(newFolder(), { ".claude-plugin/plugin.json": '{"name": "kit"}' });
  writeSkill(join(plugin, "skills"), "demo", { "tokens.json": TOKENS, "work/a": "" });
  const tokens = join(writeTree(newFolder(), { "tokens.json": TOKENS }), "tokens.json");
  const place = join(plugin, path.replace("demo", "skills/demo"));
  const { code, stderr } = cli(["mcp", "--port", "0", "--skill-dir", plugin, "--tokens", tokens, flag, place], {
    timeout: 20_000,
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${place} lies in`)]);
});

test.runIf(process.platform === "linux")("nothing private may lie where confined bash would read it", async () => {
  const runner = await createRunner({
    skillDirs: [skills],
    workers: 1,
    policy: { version: 1, code: { process: "confined" } },
  });
  onTestFinished(() => runner.close());
  for (const name of ["ana", null]) {
    const check = (options, workspace?) => () => createMcpHandler(options).check({ name, runner, workspace });
    expect(check({ privatePaths: ["/usr/share/app/tokens.json"] })).toThrow("lies in /usr/share,");
    expect(check({}, "/usr/share")).toThrow("lies in /usr/share,");
    expect(check({ privatePaths: ["/etc/app/tokens.json"] }, newFolder())).not.toThrow();
  }
});

test("a server with one caller is told that its own files lie in a skill", async () => {
  const warnings = [];
  const path = join(skills, readdirSync(skills)[0], "log.jsonl");
  const { put } = await serving({}, { privatePaths: [path], warn: (text) => warnings.push(text) });
  expect([await put(null, "a", ""), warnings]).toEqual([201, [expect.stringContaining("log.jsonl lies in")]]);
});

test("a flood of refused logins is counted, and hides no other kind", async () => {
  const folder = writeTree(newFolder(), { "tokens.json": TOKENS });
  const log = join(folder, "log.jsonl");
  const { url, stop } = await startHttp(["--tokens", join(folder, "tokens.json"), "--log", log, "--skill-dir", skills]);
  onTestFinished(stop);
  for (let count = 0; count < 100; count++) await (await fetch(url)).text();
  await (await fetch(url, { headers: { authorization: "Bearer guess" } })).text();
  await stop();
  const records = readFileSync(log, "utf8").trim().split("\n").map(JSON.parse);
  expect(records).toHaveLength(62);
  expect(records.slice(-2)).toMatchObject([{ reason: "unknown_token" }, { reason: "no_token", count: 40 }]);
});

test("a caller's calls copy their inputs one at a time, so the runner's limit on waiting input bounds them", async () => {
  const many = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`many/${index}`, ""]));
  const workspace = openWorkspace(writeTree(newFolder(), many), { skillDirs: [skills] }, defaultLimits, false);
  const order = [];
  const prepare = (...inputs) => workspace.prepare({ code: "" }, inputs, false).finally(() => order.push(inputs));
  await Promise.allSettled([prepare("many"), prepare("absent"), prepare()]);
  expect(order).toEqual([["many"], ["absent"], []]);
});
