import { describe, expect, test } from "vitest";
import { scratchFolder, writeSkill } from "../support.ts";
import { useServer, writeLab } from "./support.ts";

const root = scratchFolder();
writeLab(root);
writeSkill(root, "pack", { "scripts/a.py": "from scripts.b import B\nprint(B)", "scripts/b.py": "B = 7\nprint('b')" });
const server = useServer(["--skill-dir", root]);

test("stdout is trimmed and otherwise untouched", async () => {
  const line = '{"id": 12345678901234567890, "price": 1.10,\r\n\t"<b>": "\\u00e9"}';
  const { text, content, output } = await server.python("print('', sys.argv[1])", { args: line });
  expect([text, content.length, output.stdout]).toEqual([line, 1, ` ${line}\n`]);
});

test("a replay record repeats a run", async () => {
  const code = "import uuid, time\nprint(uuid.uuid4(), time.time())";
  const first = await server.python(code);
  expect((await server.python(code)).text).not.toBe(first.text);
  expect((await server.python(code, { replay: first.output.replay })).text).toBe(first.text);
});

test("a script may be named as instructions name it", async () => {
  const run = async (script: string) => (await server.call("run_skill_script", { skill: "pack", script })).text;
  expect([await run("-m scripts.a"), await run("/skills/pack/scripts/b.py")]).toEqual(["b\n7", "b"]);
});

test("null and empty fields count as absent", async () => {
  expect((await server.python("print(len(sys.argv))", { args: "", argv: [], files: null })).text).toBe("1");
});

test.each([
  [{ args: { a: 1 } }, "args", "invalid_request"],
  [{ args: "{" }, "string of JSON", "invalid_request"],
  [{ arguments: "{}" }, '"arguments"', "invalid_request"],
  [{ files: { "../x": "" } }, "inside the working directory", "invalid_request"],
  [{ files: { x: { base64: "?" } } }, "not base64", "invalid_request"],
  [{ inputs: ["package.json"] }, "--workspace", "invalid_request"],
  [{ skill: "lap" }, "The nearest: lab", "not_found"],
  [{ stdin: "while True: pass", timeout: 0.1 }, "did not finish in 100 ms", "timeout"],
])("%j fails with its cause", async (input, cause, code) => {
  const { text, isError, output } = await server.python("", input);
  expect(JSON.parse(text).error).toContain(cause);
  expect([isError, output.error.code]).toEqual([true, code]);
});

test("without a workspace, argv reaches no file of the host", async () => {
  const code = "import os\nprint([os.path.exists(path) for path in sys.argv[1:]])";
  expect((await server.python(code, { argv: ["package.json", `${root}/lab/SKILL.md`] })).text).toBe("[False, False]");
});

test("a script that prints only to stderr is heard", async () => {
  expect((await server.python("print('done', file=sys.stderr)")).remark).toContain("done");
});

test("a large file is linked, and can be read whole or in pages", async () => {
  const { output, content } = await server.python("open('a b.bin', 'wb').write(bytes(range(256)) * 400)");
  const expected = Buffer.from(Array.from({ length: 102_400 }, (_, index) => index % 256));
  expect([output.files, output.largeFiles]).toEqual([{}, { "a b.bin": 102_400 }]);
  const { contents } = await server.client.readResource({ uri: content.at(-1).uri });
  expect(contents[0].blob).toBe(expected.toString("base64"));
  const pages = await server.pages("read_run_output", { run: output.run, part: "files/a b.bin" });
  expect(Buffer.concat(pages.map((page) => Buffer.from(page, "base64"))).equals(expected)).toBe(true);
});

test("a written picture can be looked at", async () => {
  const { output } = await server.python("open('a.png', 'wb').write(b'\\xff\\xd8\\xff')");
  const { content } = await server.call("read_run_output", { run: output.run, part: "a.png" });
  expect(content).toEqual([{ type: "image", mimeType: "image/jpeg", data: "/9j/" }]);
});

test("shown pictures come in the result, as far as they fit, and the rest can be read", async () => {
  const code = `from IPython.display import *
print("hi")
display(Markdown("# m"), *[Image(b"GIF89a" + bytes([n]) * 400_000) for n in (1, 2)])`;
  const { content, output } = await server.python(code);
  expect(content).toMatchObject([
    { text: "hi" },
    { text: expect.stringMatching(/^# m\n.*picture 1.*\n.*No room for 1 more/) },
    { type: "image", mimeType: "image/gif", data: expect.stringMatching(/^R0lGODlhAQEB/) },
  ]);
  const later = await server.call("read_run_output", { run: output.run, part: "displays/3" });
  expect(later.content).toMatchObject([{ type: "image", data: expect.stringMatching(/^R0lGODlhAgIC/) }]);
});

test("stdout that is not UTF-8 keeps its bytes", async () => {
  expect((await server.python("sys.stdout.buffer.write(b'\\xff')")).output.stdoutBase64).toBe("/w==");
  const { output } = await server.python("sys.stdout.buffer.write(b'\\xff' * 3000)");
  expect((await server.call("read_run_output", { run: output.run, part: "stdout.bin" })).text).toBe("/".repeat(4000));
});

test("the largest output still gives a small result, and an index of all files", async () => {
  const code = `
print("x" * 8_000_000); print("y" * 8_000_000, file=sys.stderr)
for i in range(5000): open(f"file-{i}.txt", "w").write("z" * 100)`;
  const { output } = await server.python(code);
  expect(JSON.stringify(output).length).toBeLessThan(60_000);
  const index = await server.pages("read_run_output", { run: output.run, part: "index" });
  expect(index.join("").split("\n")).toHaveLength(5000);
});

test("an unknown run or part says what to do", async () => {
  expect((await server.call("read_run_output", { run: "0" })).text).toContain("Run the script again");
  const { output } = await server.python("open('a', 'w')");
  expect(await server.call("read_run_output", { run: output.run, part: "b" })).toMatchObject({ isError: true });
  await expect(server.client.readResource({ uri: "skillcell://runs/0/stdout" })).rejects.toThrow(
    "Run the script again",
  );
});

test("a long run sends progress to a client that asks", async () => {
  const seen = [];
  await server.python("while True: pass", { timeout: 1.5 }, { onprogress: (note) => seen.push(note.progress) });
  expect(seen[0]).toBe(1);
});

describe("with a process grant", () => {
  const granted = useServer(["--skill-dir", root, "--allow-process", "lab"]);

  test("the annotations and the description own up to it", async () => {
    const { annotations, description } = (await granted.client.listTools()).tools[2];
    expect(annotations).toEqual({
      readOnlyHint: false,
      destructiveHint: true,
      idempotentHint: false,
      openWorldHint: true,
    });
    expect(description).toContain("ordinary processes");
    expect((await granted.python("print(1)")).output).toMatchObject({ backend: "process", stdout: "1\n" });
  });
});
