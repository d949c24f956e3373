import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { emptyOutcome } from "../../src/contract/backend.ts";
import { defaultLimits } from "../../src/contract/limits.ts";
import { createRunner, type Runner, type State } from "../../src/index.ts";
import { ChunkStore } from "../../src/states/chunks.ts";
import { Counted } from "../../src/states/counted.ts";
import { type Edit, Files } from "../../src/states/files.ts";
import { StateHandle } from "../../src/states/state.ts";
import { withhold } from "../../src/states/withheld.ts";
import { scratchFolder, writeSkill } from "../support.ts";
import { cells, edit, type Opened, ofOtherRuntime, piece } from "./support.ts";

const root = scratchFolder();
const WITNESS = `import hashlib, os, sys
print(hashlib.sha256(repr([sorted(sys.modules), object(), os.listdir("/tmp"), os.listdir()]).encode()).hexdigest())`;
let runner: Runner;
let good: Uint8Array;
let clean: string;

const witness = async () => (await runner.run({ code: WITNESS, now: "2030-01-01", entropy: "e" })).stdout;

beforeAll(async () => {
  writeSkill(root, "kit", { ".env": "KEY=secret", "notes.txt": "notes" });
  runner = await createRunner({ skillDirs: [root], workers: 1, limits: { maxTimeoutMs: 1000 } });
  const { state } = await cells(runner.run, [
    {
      cell: "import mmap, os\nf = open('d/a', 'r+b'); m = mmap.mmap(f.fileno(), 1); r, w = os.pipe()",
      files: { "d/a": "a" },
    },
    "os.link('d/a', 'b'); os.symlink('b', 'c'); x = list(range(100))",
  ]);
  good = await (state as State).save();
  clean = await witness();
});
afterAll(() => runner.close());

/** Whatever the bytes are, they are refused with a cause or give a state that harms only itself. */
async function tryOut(bytes: Uint8Array) {
  const state = await runner.loadState(bytes).catch((error: Error) => error);
  if (state instanceof Error) expect(state.message).toMatch(/^The state (cannot be loaded|was made|does not fit)/);
  else {
    const { error } = await runner.run({ state, cell: "os.listdir(), f.read(), sum(x)", timeoutMs: 200 });
    expect(error?.message ?? "").not.toMatch(/could not start|worker died/);
    state.close();
  }
  return state instanceof Error ? state.message : "loaded";
}

/** The header of the first part of memory, as JSON. */
function editPart({ manifest, chunks }: Opened, change: (header: never, memory: Buffer) => Buffer | undefined) {
  const [index, part] = [manifest.memory.parts[0], Buffer.from(chunks[manifest.memory.parts[0]])];
  const [header, memory] = [
    JSON.parse(`${part.subarray(0, part.indexOf(0xff))}`),
    part.subarray(part.indexOf(0xff) + 1),
  ];
  const changed = change(header as never, memory) ?? memory;
  chunks[index] = Buffer.concat([Buffer.from(JSON.stringify(header)), Uint8Array.of(0xff), changed]);
}

test("damage is named", async () => {
  expect(await tryOut(new Uint8Array())).toContain("it does not start as one that save() gave");
  expect(await tryOut(good.subarray(0, -5))).toContain("it is cut short");
  expect(await tryOut(good.with(good.length - 30, ~good[good.length - 30]))).toContain("it is damaged");
  expect(await tryOut(good.with(16, 0x32))).toContain("it has version 2 of the format. Upgrade skillcell");
  await expect(runner.loadState("text" as never)).rejects.toThrow("takes the Uint8Array");
});

test("cut and flipped bytes are never taken for a state that differs", async () => {
  const place = fc.integer({ min: 0, max: good.length - 1 });
  await fc.assert(
    fc.asyncProperty(place, fc.integer({ min: 0, max: 255 }), async (at, bits) => {
      const state = await runner
        .loadState(bits ? good.with(at, good[at] ^ bits) : good.subarray(0, at))
        .catch(() => {});
      // gzip's header has bytes that mean nothing.
      if (state) expect((await runner.run({ state, cell: "sum(x), f.read()" })).value).toBe("(4950, b'a')");
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("a bomb is refused before it is unpacked", async () => {
  const zeroes = new Uint8Array(1024 * 1024);
  expect(await tryOut(Buffer.concat([good, piece(zeroes, 2 ** 32 - 1)]))).toContain("more than this runner's limits");
  const many = Array(10).fill(piece(zeroes, 2 ** 30));
  expect(await tryOut(Buffer.concat([good, ...many]))).toContain("more than this runner's limits");
  expect(await tryOut(Buffer.concat([good, piece(zeroes, 10)]))).toContain("it is damaged");
  const deep = (n: number) => [`${n}/${"a/".repeat(2000)}f`, { link: "x" }];
  const folders = edit(good, ({ manifest }) =>
    manifest.files.files.push(...Array.from({ length: 1000 }, (_, n) => deep(n))),
  );
  expect(await tryOut(folders)).toContain("too many folders");
});

test("any value anywhere in the manifest is refused or harmless", async () => {
  const paths = (value: unknown, path: string[] = []): string[][] =>
    typeof value === "object" && value
      ? Object.entries(value).flatMap(([key, inner]) => [[...path, key], ...paths(inner, [...path, key])])
      : [];
  let all: string[][] = [];
  edit(good, ({ manifest }) => (all = paths(manifest)));
  const odd = fc.constantFrom(
    null,
    -1,
    0,
    1,
    2,
    7,
    1023,
    2 ** 31,
    2 ** 53 - 1,
    0.5,
    "",
    "..",
    "/",
    "/lib",
    "d/",
    "9",
    [],
    {},
    true,
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...all), odd, async (path, value) => {
      await tryOut(
        edit(good, ({ manifest }) => {
          path.slice(0, -1).reduce((at, key) => at[key], manifest)[path.at(-1) as string] = value;
        }),
      );
    }),
    { seed: 2, numRuns: 400 },
  );
  expect(await witness()).toBe(clean);
});

test("forged memory leaves nothing for the next caller", async () => {
  const range = fc.tuple(fc.nat(26_000_000), fc.integer({ min: 1, max: 300_000 }), fc.nat(255));
  const outcomes = new Set<string>();
  await fc.assert(
    fc.asyncProperty(range, async ([start, length, byte]) => {
      const forged = edit(good, (opened) => {
        editPart(opened, (header: { bounds: number[] }) => {
          header.bounds = [start, start + length];
          return Buffer.alloc(length, byte);
        });
        opened.manifest.memory.parts.length = 1;
      });
      outcomes.add(await tryOut(forged));
      expect(await witness()).toBe(clean);
    }),
    { seed: 3, numRuns: 40 },
  );
  // The second is a range over the table of marks, from which the host learns what to restore.
  expect([...outcomes].sort()).toEqual([expect.stringContaining("its memory is out of place"), "loaded"]);
});

test.each([
  [{ size: 2 ** 31 }, /limits.memoryBytes/],
  [{ size: 65_536 }, /out of place/],
  [{ libraries: [["/etc/passwd", 0, 0, 1]] }, /damaged/],
])("memory with %j is refused", async (fields, cause) => {
  expect(
    await tryOut(edit(good, (opened) => editPart(opened, (header) => void Object.assign(header, fields)))),
  ).toMatch(cause);
});

test("a forged descriptor reaches only what the cell could open itself", async () => {
  const forged = (path: string, flags: number) =>
    edit(good, ({ manifest: { memory } }) => {
      const { nodes, descriptions } = memory.paused.process;
      descriptions.push({ node: nodes.push({ path }) - 1, flags, position: 0, locks: [], descriptors: [[50, false]] });
    });
  const read = async (path: string, flags = 0) => {
    const result = await runner.run({
      state: await runner.loadState(forged(path, flags)),
      skill: "kit",
      cell: "os.read(50, 9)",
    });
    return result.value ?? result.error?.exception?.message;
  };
  expect(await read("/skills/kit/notes.txt")).toBe("b'notes'");
  for (const [path, flags] of [["/skills/kit/.env"], [`${root}/kit/.env`], ["/skills/kit/notes.txt", 2]] as const) {
    expect(await read(path, flags)).toBe("[Errno 9] Bad file descriptor");
  }
});

test("JSON that would fill the host's heap is refused before it is parsed", async () => {
  const many = Buffer.from(`[${"{},".repeat(8_000_000)}0]`);
  expect(await tryOut(Buffer.concat([good.subarray(0, 18), piece(many)]))).toContain("too many values");
  const inPart = edit(good, ({ manifest, chunks }) => (chunks[manifest.memory.parts[0]] = many));
  expect(await tryOut(inPart)).toContain("too many values");
  const inRecord = edit(good, ({ manifest: { history }, chunks }) => {
    chunks[history[0].record] = Buffer.from(`{"more":${many},${`${chunks[history[0].record]}`.slice(1)}`);
  });
  expect(await tryOut(ofOtherRuntime(inRecord))).toContain("the record of cell 1 is damaged");
});

test("a long list is refused at its first bad item", async () => {
  const forged = edit(good, ({ manifest }) => (manifest.files.files = Array(10_000_000).fill(0)));
  expect(await tryOut(forged)).toContain("not valid at files.files.0");
});

test.each<[string, (manifest: Opened["manifest"]) => unknown]>([
  ["a buffer", ({ memory }) => memory.buffers.push(memory.buffers[0])],
  ["a record", ({ history }) => history.push(history[0])],
  [
    "a block",
    ({ outside, files }) => {
      const block = {
        path: "x",
        size: 1,
        version: "",
        blocks: [[0, files.files.find(([path]: string[]) => path === "b")[1].chunk]],
      };
      outside.push(block, block);
    },
  ],
  [
    "a file of the host's",
    ({ outside, files }) => {
      outside.push({ path: "x", size: 0, version: "", blocks: [] });
      for (const path of "xy") files.files.push([path, { mode: 0, mtimeMs: 0, outside: 0 }]);
    },
  ],
])("%s that is named twice, to be copied twice, is refused", async (_, forge) => {
  expect(await tryOut(edit(good, ({ manifest }) => forge(manifest)))).toMatch(/twice|out of place/);
});

test("a cell's history cannot have the files copied over and over", async () => {
  const batches = Array(100).fill({ files: [["x", null]], tmpFiles: [] });
  expect(await tryOut(edit(good, ({ manifest }) => (manifest.history[0].edits = batches)))).toContain(
    "history.0.edits",
  );
});

test("a history past the loading runner's limit is not run", async () => {
  const forged = edit(good, ({ manifest }) => (manifest.history[0].readBytes = 2 ** 40));
  expect(await tryOut(forged)).toBe("loaded");
  expect(await tryOut(ofOtherRuntime(forged))).toContain("limits.historyBytes");
});

test("a file that was withheld a thousand times is given out once", () => {
  const [outcome, holder] = [emptyOutcome({ kind: "closed" }), new Counted()];
  const lazy = new ChunkStore(defaultLimits, undefined).add(Uint8Array.of(1), "", holder);
  withhold(outcome, [], Array(1000).fill("db"), new Map([["db", { lazy, mode: 0, mtimeMs: 0 }]]));
  expect(outcome.files).toEqual([["db", Uint8Array.of(1)]]);
});

test("a removal among the deepest folders is quick enough to finish", () => {
  const chain = (n: number): Edit => [`${n}/${"a/".repeat(2000)}f`, { link: "x" }];
  let files = new Files();
  for (let n = 0; n < 20; n++) files = files.with({ files: [chain(n)], tmpFiles: [] });
  expect(files.with({ files: [["0", undefined]], tmpFiles: [] }).files.size).toBe(19 * 2002);
});

test("a record lock is saved once, however often its file is open", async () => {
  const { state } = await runner.run({
    cell: "import fcntl\nfiles = [open('f', 'w') for _ in range(9)]\nfcntl.lockf(files[0], fcntl.LOCK_EX)",
  });
  const { descriptions } = StateHandle.contentsOf(state as StateHandle).memory?.paused.process ?? {};
  expect(descriptions?.flatMap(({ locks }) => locks)).toHaveLength(1);
});
