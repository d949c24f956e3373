import { linkSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@modelcontextprotocol/client";
import { LRUCache } from "lru-cache";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { trimLargest } from "../../src/mcp/service.ts";
import { digestOf, TokensFile } from "../../src/mcp/tokens.ts";
import { hasLinks } from "../links.ts";
import { cli, scratchFolder, writeTree } from "../support.ts";
import { connectHttp, pythonCall, REVISIONS, startHttp, writeLab } from "./support.ts";

const [skills, work, scratch] = [scratchFolder(), scratchFolder(), scratchFolder()];
writeLab(skills);
// The worst place for the server's own files: in a caller's folder.
const own = writeTree(join(work, "ana"), {
  "policy.json": '{"version": 1, "skills": {"lab": {}}}',
  "state/kept": "private",
});
const [tokens, log] = [join(own, "tokens.json"), join(own, "log.jsonl")];
const tokenOf = (name: string) => `the-token-of-${name}`;
const as = (name: string) => ({ authorization: `Bearer ${tokenOf(name)}` });
const setCallers = (...more: string[]) =>
  writeFileSync(
    tokens,
    JSON.stringify(Object.fromEntries(["ana", "bo", ...more].map((name) => [name, digestOf(tokenOf(name))]))),
  );
const records = () => readFileSync(log, "utf8").trim().split("\n").map(JSON.parse);

let server: Awaited<ReturnType<typeof startHttp>>;
let ana: Client;
let bo: Client;
const files = (name: string, path: string, init = {}) =>
  fetch(new URL(`/files/${path}`, server.url), { headers: as(name), ...init });
const run = async (client, code: string, more = {}) =>
  (await client.callTool(pythonCall(code, more))).structuredContent;

beforeAll(async () => {
  setCallers();
  const paths = { tokens, log, policy: join(own, "policy.json"), "state-dir": join(own, "state"), workspace: work };
  const flags = Object.entries(paths).flatMap(([flag, path]) => [`--${flag}`, path]);
  server = await startHttp([...flags, "--skill-dir", skills, "--workers", "1"], { SKILLCELL_TOKEN: tokenOf("all") });
  [ana, bo] = await Promise.all(["ana", "bo"].map((name, at) => connectHttp(server.url, REVISIONS[at], as(name))));
});
afterAll(async () => {
  await Promise.all([ana.close(), bo.close()]);
  await server.stop();
});

test("each caller has a folder of its own", async () => {
  await run(ana, "open('report.csv', 'w').write('hers')");
  for (const path of ["report.csv", "../ana/report.csv", join(own, "report.csv")]) {
    expect((await run(bo, "", { inputs: [path] })).error.message).toContain("is not in the workspace");
  }
  expect((await files("bo", "report.csv")).status).toBe(404);
  expect((await files("bo", "..%2Fana%2Freport.csv")).status).toBe(400);
  await run(bo, "open('report.csv', 'w').write('his')");
  expect(["ana", "bo"].map((name) => readFileSync(join(work, name, "report.csv"), "utf8"))).toEqual(["hers", "his"]);
});

test("another caller's id gets the answer that an unknown one gets", async () => {
  const names = Array.from({ length: 30 }, (_, index) => `many/${index}`);
  writeTree(own, Object.fromEntries(names.map((name) => [name, ""])));
  const { run: id, replay } = await run(ana, "print('x' * 50_000)", { inputs: ["many"] });
  expect(replay.fileTimes).toBe(id);
  const read = (client, run: string) => client.callTool({ name: "read_run_output", arguments: { run } });
  expect((await read(ana, id)).content[0].text).toMatch(/^xxx/);
  expect(await read(bo, id)).toEqual(await read(bo, "0".repeat(32)));
  await expect(bo.readResource({ uri: `skillcell://runs/${id}/stdout` })).rejects.toThrow("keeps no output");
  expect((await run(ana, "", { inputs: ["many"], replay })).ok).toBe(true);
  expect((await run(bo, "", { replay })).error.message).toContain("does not know");
});

test("a caller does not wait for another's backlog", async () => {
  const stop = new AbortController();
  const spin = (timeout: number) =>
    new Promise((onprogress) => {
      ana.callTool(pythonCall("while True: pass", { timeout }), { signal: stop.signal, onprogress }).catch(() => {});
    });
  await spin(3);
  await Promise.all([spin(120), spin(120)]);
  expect((await run(bo, "print(1)")).stdout).toBe("1\n");
  stop.abort();
});

test("whoever keeps the most gives way", () => {
  const stores = [9, 8, 3, 3].map((count) => {
    const store = new LRUCache({ maxSize: 10, sizeCalculation: () => 1 });
    for (let key = 0; key < count; key++) store.set(key, "");
    return store;
  });
  trimLargest(stores);
  expect(stores.map(({ size }) => size)).toEqual([7, 7, 3, 3]);
});

describe("the tokens file", () => {
  const status = async (name: string) => (await files(name, "none")).status;

  test("is followed without a restart, and serves nobody while it is broken", async () => {
    expect([await status("cy"), await status("all")]).toEqual([401, 401]);
    setCallers("cy");
    expect(await status("cy")).toBe(404);
    writeFileSync(tokens, "{");
    expect(await status("cy")).toBe(503);
    setCallers();
    expect([await status("cy"), await status("bo")]).toEqual([401, 404]);
    const refused = records().filter(({ event }) => event === "login_refused");
    expect(refused.map(({ reason, caller }) => [reason, caller])).toEqual([
      ["unknown_token", undefined],
      ["unknown_token", undefined],
      ["tokens_file", undefined],
      ["withdrawn_token", "cy"],
    ]);
  });

  test("cannot give a caller a link for a folder", async () => {
    symlinkSync(own, join(work, "linked"));
    setCallers("linked");
    expect(await status("linked")).toBe(500);
  });

  const open = (content) => new TokensFile(join(writeTree(scratch, { "tokens.json": content }), "tokens.json"));
  const digest = digestOf("t");

  test.each(["utf8", "utf16le"])("may have a byte order mark, CRLF and capitals, in %s", (encoding) => {
    const content = Buffer.from(`\uFEFF{\r\n"a-1_": "${digest.toUpperCase()}"\r\n}\r\n`, encoding);
    expect(open(content).find("t")).toEqual({ name: "a-1_", withdrawn: false });
  });

  test.each([
    [[], "must be an object"],
    ...["Ana", "..", "a/b", "-a", "", "a\n"].map((name) => [{ [name]: digest }, "must match"]),
    [{ a: "the token itself" }, /^(?!.*itself).*64 hex digits/],
    [{ a: digestOf("") }, "is empty"],
    [{ a: digest, b: digest }, "the same token"],
  ])("may not be %j", (content, cause) => {
    expect(() => open(JSON.stringify(content))).toThrow(cause);
  });
});

describe("the server's own files", () => {
  const hidden = [
    "tokens.json",
    "policy.json",
    "log.jsonl",
    "state/kept",
    "hard",
    ...(hasLinks ? ["soft", "way/kept"] : []),
  ];
  beforeAll(() => {
    symlinkSync("tokens.json", join(own, "soft"));
    symlinkSync("state", join(own, "way"));
    linkSync(tokens, join(own, "hard"));
  });

  test.each(hidden)("%s can be neither read nor written", async (path) => {
    const before = readFileSync(join(own, path), "utf8");
    expect((await files("ana", path)).status).toBe(404);
    expect((await files("ana", path, { method: "PUT", body: "spoilt" })).status).toBeOneOf([403, 409]);
    expect((await run(ana, "", { inputs: [path] })).error.message).toContain("is not in the workspace");
    const code = `import os\nprint(os.path.exists("${path}"))\nos.makedirs("./" + os.path.dirname("${path}"), exist_ok=True)\nopen("${path}", "w").write("spoilt")`;
    const input = { code, inputs: ["."], overwrite: true };
    const { stdout, savedIn } = (await ana.callTool({ name: "run_python", arguments: input })).structuredContent;
    expect([stdout, savedIn]).toEqual(["False\n", expect.stringContaining("skillcell-output-")]);
    expect(readFileSync(join(own, path), "utf8").slice(0, before.length)).toBe(before);
  });

  test("a workspace in the state folder stops the start", () => {
    mkdirSync(join(scratch, "inner"));
    const { code, stderr } = cli(["mcp", "--state-dir", scratch, "--workspace", join(scratch, "inner")]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("is part of the state folder")]);
  });
});

test("the log says who did what, and holds no token, argument or content", async () => {
  await bo.callTool({ name: "activate_skill", arguments: { skill: "lab", args: "confidential" } });
  await bo.getPrompt({ name: "lab" });
  await bo.callTool({ name: "read_skill_file", arguments: { skill: "lab", path: "/skills/lab/scripts/exec.py" } });
  await bo.readResource({ uri: "skill://lab/SKILL.md" });
  await files("bo", "a%20b", { method: "PUT", body: "confidential" });
  await (await files("bo", "a%20b")).text();
  await run(bo, "print('confidential')");
  const last = records().filter(({ caller }) => caller === "bo");
  expect(last.slice(-7)).toMatchObject([
    { event: "activation", skill: "lab", invokedBy: "model" },
    { event: "activation", skill: "lab", invokedBy: "user" },
    { event: "skill_file", skill: "lab", path: "scripts/exec.py" },
    { event: "skill_file", skill: "lab", path: "SKILL.md" },
    { event: "transfer", method: "PUT", path: "a b", status: 201, bytes: 12 },
    { event: "transfer", method: "GET", path: "a b", status: 200, bytes: 12 },
    { skill: "lab", outcome: "ok" },
  ]);
  expect(readFileSync(log, "utf8")).not.toMatch(/confidential|the-token/);
});
