import { expect, test } from "vitest";
import { useRunner } from "../support.ts";

const limits = { memoryBytes: 64 << 20, outputBytes: 1000, inputBytes: 10_000, fileBytes: 50_000, fileEntries: 20 };
const { python } = useRunner({ limits });
const swallowing = (body: string) => `import os\ntry:\n    ${body}\nexcept BaseException: pass`;

test.each([
  ["memoryBytes", "memory_limit", "x = bytearray(70 << 20)"],
  ["memoryBytes", "memory_limit", "x = bytearray(2**31 - 100)"],
  ["memoryBytes", "memory_limit", "x = []\nwhile True: x = [x, 'small objects']"],
  ["outputBytes", "output_limit", swallowing("os.write(1, b'x' * 600); os.write(2, b'x' * 600)")],
  ["fileBytes", "output_limit", swallowing("open('/tmp/a', 'wb').write(bytes(60_000))")],
  ["fileBytes", "output_limit", swallowing("open('sparse', 'wb').truncate(2**50)")],
  ["fileBytes", "output_limit", swallowing("os.write(os.pipe()[1], bytes(60_000))")],
  [
    "fileBytes",
    "output_limit",
    "import tempfile\nkept = [tempfile.TemporaryFile() for _ in range(6)]\nfor f in kept: f.truncate(10_000)",
  ],
  [
    "fileBytes",
    "output_limit",
    "import os\nopen('a', 'wb').truncate(40_000)\nfor n in range(5): os.symlink('a', str(n))",
  ],
  ["fileEntries", "output_limit", swallowing("for n in range(21): os.mkdir(str(n))")],
])("%s gives %s: %s", async (limit, code, source) => {
  const { error } = await python(source);
  expect(error).toMatchObject({ code, limit, message: expect.stringContaining(`limits.${limit}`) });
});

test("output is kept up to its limit, and the limit itself is allowed", async () => {
  expect(await python("print('x' * 999)")).toMatchObject({ ok: true });
  expect((await python("print('x' * 5000)")).stdout).toBe("x".repeat(1000));
});

test("space that a script frees can be used again", async () => {
  const source =
    "import os\nfor n in range(100):\n    with open('a', 'wb') as f: f.write(bytes(40_000))\n    os.remove('a')";
  expect((await python(source)).ok).toBe(true);
});

test("a script may recover from a refused allocation", async () => {
  expect((await python("try: bytearray(70 << 20)\nexcept MemoryError: print('less')")).stdout).toBe("less\n");
});

test.each([
  { args: "1".repeat(10_001) },
  { argv: ["é".repeat(5001)] },
  { stdin: new Uint8Array(6000), files: { a: new Uint8Array(6000) } },
  { stdin: new Blob([new Uint8Array(10_001)]).stream() },
])("input past its limit is refused (%#)", async (request) => {
  const { error } = await python("input()", request);
  expect(error).toMatchObject({ code: "invalid_request", message: expect.stringContaining("limits.inputBytes") });
});
