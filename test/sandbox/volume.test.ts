import { closeSync, ftruncateSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DiskSource } from "../../src/files/disk.ts";
import { HostInputs } from "../../src/files/inputs.ts";
import { LazyFile } from "../../src/files/lazy-file.ts";
import { Workspace } from "../../src/files/workspace.ts";
import { defaultLimits } from "../../src/index.ts";
import { Content } from "../../src/sandbox/kernel/fs/content.ts";
import { scratchFolder, useRunner } from "../support.ts";
import { localSandbox } from "./support.ts";

const { run } = useRunner();
const scratch = scratchFolder();

test("a file's content acts as an array of bytes would, and never changes its source", () => {
  const position = fc
    .tuple(fc.nat(3), fc.integer({ min: -3, max: 3 }))
    .map(([chunk, by]) => Math.max((chunk << 18) + by, 0));
  const step = fc.tuple(
    fc.constantFrom("write", "resize", "read"),
    position,
    fc.constantFrom(1, 5, 300_000),
    fc.nat(255),
  );
  const source = Buffer.alloc(600_000, "source");
  const property = fc.property(fc.array(step), (steps) => {
    const content = Content.of(source);
    let model = Buffer.from(source);
    const resize = (length) => {
      content.resize(length);
      model = Buffer.concat([model], length);
    };
    for (const [verb, at, length, byte] of steps) {
      if (verb === "resize") resize(at);
      else if (verb === "write") {
        resize(Math.max(model.length, at + length));
        content.write(Buffer.alloc(length, byte), at);
        model.fill(byte, at, at + length);
      } else expect(model.subarray(at, at + length).equals(content.slice(at, at + length))).toBe(true);
    }
    expect(model.equals(content.slice())).toBe(true);
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
  expect(source.equals(Buffer.alloc(600_000, "source"))).toBe(true);
});

async function largeInput(name: string) {
  const fd = openSync(join(scratch, name), "w");
  writeSync(fd, "first line\n");
  ftruncateSync(fd, 200_000_000);
  closeSync(fd);
  const inputs = new HostInputs(defaultLimits);
  await inputs.copy(new DiskSource(scratch), name, "large");
  return inputs.files.get("large") as LazyFile;
}

test("a script that reads the first line of 200 MB on disk reads one chunk", async () => {
  const file = await largeInput("a");
  let read = 0;
  const counted = new LazyFile(file.size, (offset, length) => {
    read += length;
    return file.read(offset, length);
  });
  const code = "import os\nprint(open('large').readline().strip(), os.path.getsize('large'))";
  expect(await run({ code, files: { large: { data: counted } } })).toMatchObject({
    stdout: "first line 200000000\n",
    files: {},
  });
  expect(read).toBe(256 * 1024);
});

test("an input that changes on disk fails the run that goes on to read it, with the cause", async () => {
  const data = await largeInput("b");
  writeFileSync(join(scratch, "b"), "other");
  const { error } = await run({ code: "try: open('large').read(1)\nexcept OSError: pass", files: { large: { data } } });
  expect(error.message).toMatch(/\/work\/large: it changed on the disk/);
});

test("a large input in memory can be read anywhere, changed and renamed", async () => {
  const data = Buffer.alloc(3_000_000, "abc");
  const code = `import os
with open("a", "r+b") as file: file.seek(2_999_998); print(file.read()); file.write(b"!")
os.rename("b", "c")`;
  const result = await run({ code, files: { a: data, b: data, d: data } });
  expect([result.stdout, Object.keys(result.files), result.deleted]).toEqual(["b'bc'\n", ["a", "c"], ["b"]]);
  expect(Buffer.concat([data, Buffer.from("!")]).equals(result.files.a) && data.equals(result.files.c)).toBe(true);
});

test("workspaces that start from the same large file hold it once, and apart from the caller's", () => {
  const data = Buffer.alloc(2_000_000, 1);
  const start = () => {
    const workspace = new Workspace();
    workspace.update({ data });
    return workspace.files.get("data");
  };
  const held = Array.from({ length: 50 }, start);
  data[5] = 2;
  expect([new Set(held).size, held[0][5], start()[5]]).toEqual([1, 1, 2]);
});

const small = useRunner({ limits: { memoryBytes: 64 << 20 } });

test("an input that is larger than the interpreter's memory can be read through and changed", async () => {
  const code = "with open('big', 'r+b') as file:\n  while file.read(1 << 20): pass\n  file.seek(0)\n  file.write(b'x')";
  const { error, files } = await small.run({ code, files: { big: new Uint8Array(70 << 20) } });
  expect([error, files.big?.length, files.big?.[0]]).toEqual([undefined, 70 << 20, 120]);
});

test("a link to a skill's large file is handed over as a copy", async () => {
  const script = "import os\nos.symlink(os.path.dirname(__file__) + '/big', 'copy')";
  const { error, files } = await small.python({ "scripts/main.py": script, "scripts/big": new Uint8Array(70 << 20) });
  expect([error, files.copy?.length]).toEqual([undefined, 70 << 20]);
});

const cramped = useRunner({ limits: { fileBytes: 1 << 20 } });

test("a pipe that is never quite drained holds only what is unread", async () => {
  const code = `import os
reader, writer = os.pipe()
os.write(writer, b"\\0")
for number in range(200):
    os.write(writer, bytes([number + 1]) * 30_000)
    assert os.read(reader, 30_000) == bytes([number]) + bytes([number + 1]) * 29_999`;
  expect((await cramped.run({ code })).error).toBeUndefined();
});

test("a pipe that is closed gives back what was never read from it", () => {
  const source = `import os
for _ in range(5):
    ends = os.pipe()
    os.write(ends[1], bytes(60_000))
    for end in ends: os.close(end)`;
  const { ending } = localSandbox({ limits: { ...defaultLimits, fileBytes: 100_000 } }).run(source);
  expect(ending).toEqual({ kind: "exit", code: 0 });
});
