import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cli } from "../support.ts";
import { GET, granting, serve } from "./support.ts";

const source = `${GET}from skillcell import host
import random, time
print(get(sys.argv[1], data=sys.argv[2].encode()), urllib.request.urlopen(sys.argv[1] + "/bytes").read())
print(host.next(), random.random(), time.time())`;

async function recorded() {
  const server = await serve(({ url }, response) =>
    response.end(url === "/bytes" ? Buffer.of(0, 255) : `\ufeff${Math.random()}`),
  );
  const next = vi.fn(Math.random);
  const entry = { network: [server.origin], functions: ["next"] };
  const granted = await granting(entry, source, { functions: { next } });
  const argv = [server.origin, "a"];
  const first = await granted.run({ argv });
  expect(first.ok).toBe(true);
  const nothingMore = () => expect([server.seen.length, next.mock.calls.length]).toEqual([2, 1]);
  return { ...granted, entry, argv, first, replay: JSON.parse(JSON.stringify(first.replay)), nothingMore };
}

test("a journal repeats a run without the server or the function, and is logged as a replay", async () => {
  const { entry, argv, first, replay, nothingMore, events } = await recorded();
  const offline = await granting(entry, source);
  expect(await offline.run({ argv, ...replay })).toEqual({ ...first, runId: offline.events[0].runId });
  nothingMore();
  expect([events[0].replayed, offline.events[0].replayed]).toEqual([false, true]);
});

test("a run that asks for something else, or for more, fails clearly and calls nothing", async () => {
  const { run, argv, replay, nothingMore } = await recorded();
  for (const [change, words] of [
    [{ argv: [argv[0], "b"] }, /POST http.* with other headers, input or body/],
    [{ argv: [`${argv[0]}/other`, "a"] }, /asked for "POST .*other", but entry 2 of the journal is for "POST /],
    [{ journal: replay.journal.slice(0, -1) }, /"call next", but the journal has no more/],
    [{ journal: [] }, /no more/],
  ]) {
    const { error } = await run({ argv, ...replay, ...change });
    expect(error).toMatchObject({ code: "invalid_request", message: expect.stringMatching(words) });
  }
  nothingMore();
});

test("a replay still needs the grant", async () => {
  const { argv, replay, entry } = await recorded();
  expect((await (await granting({}, source)).run({ argv, ...replay })).denied).toEqual(["network"]);
  const { run } = await granting({ network: entry.network }, source);
  expect((await run({ argv, ...replay })).denied).toEqual(["function"]);
});

test("a journal is not trusted", async () => {
  const { run, argv, replay, entry, nothingMore } = await recorded();
  const edited = (change) => ({
    ...replay,
    journal: replay.journal.with(1, change && { ...replay.journal[1], ...change }),
  });
  for (const change of [
    null,
    { answer: { kind: "exit", status: "200" } },
    { body: { base64: "!" } },
    { answer: { headers: [["a", "\r\n"]] } },
  ]) {
    expect((await run({ argv, ...edited(change) })).error.message).toContain("entry 2 of the journal is malformed");
  }
  expect((await run({ argv, journal: "no" })).error.code).toBe("invalid_request");
  const small = await granting(entry, source, { limits: { httpBytes: 5000 } });
  expect((await small.run({ argv, ...edited({ body: "x".repeat(9000) }) })).error.code).toBe("output_limit");
  nothingMore();
});

test("a request with a journal never becomes a process", async () => {
  const { run, events } = await granting({ process: "unconfined" }, "print(1)");
  expect(await run({ journal: [] })).toMatchObject({ stdout: "", error: { code: "invalid_request" } });
  expect(events[0].backend).toBe("sandbox");
});

test("--replay takes the journal from a saved result", async () => {
  const { root, entry, argv, first, replay, nothingMore } = await recorded();
  const [policy, saved] = [join(root, "policy.json"), join(root, "saved.json")];
  writeFileSync(policy, JSON.stringify({ version: 1, skills: { demo: entry } }));
  writeFileSync(saved, JSON.stringify({ replay }));
  const flags = ["--skill-dir", root, "--policy", policy, "--replay", saved, "--timeout", "10"];
  expect(cli(["run", ...flags, "demo", "main.py", "--", ...argv])).toMatchObject({ code: 0, stdout: first.stdout });
  nothingMore();
});
