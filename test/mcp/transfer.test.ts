import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { hasLinks } from "../links.ts";
import { scratchFolder, windows, writeTree } from "../support.ts";
import { startHttp } from "./support.ts";

const [skills, work, outside] = [scratchFolder(), scratchFolder(), scratchFolder()];
writeTree(work, { ".env": "KEY=1", ".git/config": "", "folder/file": "", "page.html": "<script></script>" });
symlinkSync(writeTree(outside, { file: "outside" }), join(work, "out"));
symlinkSync(".env", join(work, "settings"));
const TOKEN = "a-token-for-these-tests";
const headers = { authorization: `Bearer ${TOKEN}` };
const LIMIT = 30_000_000;
const flags = ["--skill-dir", skills, "--workspace", work, "--workers", "1", "--limit", `inputBytes=${LIMIT}`];

let server: Awaited<ReturnType<typeof startHttp>>;
beforeAll(async () => {
  server = await startHttp(flags, { SKILLCELL_TOKEN: TOKEN });
});
afterAll(() => server.stop());

const urlOf = (path: string) => new URL(`/files/${path}`, server.url);
const get = (path: string, method = "GET") => fetch(urlOf(path), { method, headers });
const put = (path: string, body, more = {}) =>
  fetch(urlOf(path), { method: "PUT", headers: { ...headers, ...more }, body, duplex: "half" });
const drafts = () => readdirSync(work).filter((name) => name.startsWith(".skillcell-"));

test.each([0, 1, 256 * 1024, 21_000_000])("%i bytes go there and back", async (size) => {
  const [path, bytes] = [`new/é #%${windows ? "" : "?"}${size}.bin`, randomBytes(size)];
  const encoded = path.split("/").map(encodeURIComponent).join("/");
  const stored = await put(encoded, bytes);
  expect([stored.status, await stored.json()]).toEqual([201, { path, bytes: size }]);
  expect(readFileSync(join(work, path)).equals(bytes)).toBe(true);
  expect(Buffer.from(await (await get(encoded)).arrayBuffer()).equals(bytes)).toBe(true);
  expect((await get(encoded, "HEAD")).headers.get("content-length")).toBe(String(size));
});

test("a file is replaced only when all of it has come, and keeps its mode", async () => {
  const path = join(writeTree(work, { whole: "old" }), "whole");
  chmodSync(path, 0o600);
  const begin = async () => {
    const sent = request(urlOf("whole"), { method: "PUT", headers, agent: false }).on("error", () => {});
    sent.write("new, ");
    await expect.poll(drafts).toHaveLength(1);
    expect([await (await get("whole")).text(), (await get(drafts()[0])).status]).toEqual(["old", 404]);
    return sent;
  };
  (await begin()).destroy();
  await expect.poll(drafts).toEqual([]);
  const [response] = await once((await begin()).end("whole"), "response");
  expect([response.resume().statusCode, readFileSync(path, "utf8")]).toEqual([200, "new, whole"]);
  expect(statSync(path).mode & 0o777).toBe(windows ? 0o666 : 0o600);
});

test("a file that starts as the old one did replaces it, and a database loses its old journal", async () => {
  const start = "SQLite format 3\0".padEnd(100, "x");
  writeTree(work, { "a.db": start, "a.db-wal": "stale" });
  expect((await put("a.db", `${start}more`)).status).toBe(200);
  expect([readFileSync(join(work, "a.db"), "utf8"), existsSync(join(work, "a.db-wal"))]).toEqual([
    `${start}more`,
    false,
  ]);
});

test("a body past the limit is refused, whether or not it says its length", async () => {
  const large = new Blob([new Uint8Array(LIMIT + 1)]);
  for (const body of [large, large.stream()]) {
    const response = await put("large/file", body);
    expect([response.status, await response.text()]).toEqual([413, expect.stringContaining("limits.inputBytes")]);
  }
  expect([drafts(), existsSync(join(work, "large"))]).toEqual([[], false]);
});

test("a download breaks off if the file is written to meanwhile", async () => {
  writeFileSync(join(work, "moving"), new Uint8Array(60_000_000));
  const response = await get("moving");
  writeFileSync(join(work, "moving"), "x", { flag: "r+" });
  await expect(response.arrayBuffer()).rejects.toThrow();
});

test.each([
  [".env", 403, 403],
  [".git/config", 403, 403],
  ["sub/CLAUDE.md", 404, 403],
  ...(hasLinks
    ? [
        ["settings", 403, 409],
        ["out/file", 404, 409],
      ]
    : []),
  ...(windows ? ["nul", "a%3Ab", "a."] : []).map((path) => [path, 404, 403]),
  ["folder", 404, 409],
  ["page.html/below", 404, 409],
  ...["", "folder/", "a//b", "..%2Fa", "%2Fa", "a%5Cb", "a%00", "%ff", "x".repeat(300)].map((path) => [path, 400, 400]),
])("%s gets %i, and %i for a PUT", async (path, ...statuses) => {
  const answers = [await get(path), await put(path, "spoilt")];
  expect(answers.map(({ status }) => status)).toEqual(statuses);
  for (const answer of answers) expect(await answer.text()).not.toContain(work);
  expect(readFileSync(join(outside, "file"), "utf8")).toBe("outside");
});

test("what is not a whole, plain file is not stored", async () => {
  expect((await put("part", "x", { "content-range": "bytes 1-1/2" })).status).toBe(400);
  expect((await put("part", "x", { "content-encoding": "gzip" })).status).toBe(415);
  expect((await get("page.html", "DELETE")).status).toBe(405);
});

test("a page is served as bytes to save", async () => {
  expect(Object.fromEntries((await get("page.html")).headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": "attachment",
    "content-security-policy": expect.stringContaining("sandbox"),
    "x-content-type-options": "nosniff",
  });
});

test("a transfer needs a token, even where calls need none", async () => {
  expect((await fetch(urlOf("page.html"))).status).toBe(401);
  const open = await startHttp(flags);
  onTestFinished(open.stop);
  expect((await fetch(new URL("/files/page.html", open.url))).status).toBe(403);
});
