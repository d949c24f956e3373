import { expect, test } from "vitest";
import {
  aiSdkTools,
  langChainTools,
  openAiAgentsTools,
  presentDisplays,
  runPythonTool,
  runSkillScriptTool,
} from "../../src/tools/index.ts";
import { toPicture } from "../../src/tools/pictures.ts";
import { open, runner } from "./support.ts";

const base64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
const png = Buffer.from(base64, "base64");
const images = [{ base64, mimeType: "image/png" }];
const code = `from IPython.display import *; print("hi"); display(Markdown("# m"), Image(bytes.fromhex("${png.toString("hex")}")))`;
const text = "hi\n# m\n[Display 2 is picture 1 of this result.]";

test("pictures come with the text, also after an error", async () => {
  const tool = runPythonTool(runner);
  expect(await tool.call({ code })).toEqual({ text, images, isError: false });
  expect(await tool.call({ code: `${code}; 1 / 0` })).toMatchObject({ images, isError: true });
  expect(await open().bash(`python3 -c '${code}' | cat`)).toEqual({ text, images, isError: false });
});

test("a script's stdout stays exact", async () => {
  const canned = { ...runner, limits: runner.limits, run: () => runner.run({ code }) };
  const result = await runSkillScriptTool(canned).call({ skill: "s", script: "a.py" });
  expect(result).toEqual({ text: "hi", remark: text.slice(3), images, isError: false });
});

test("each display is in its place among what was printed, or says where that is", async () => {
  const code = `from IPython.display import *
for name in "ab":
    print(f"Table {name}:")
    display(Markdown(f"  | {name} |"))
print("Done.")`;
  expect((await runPythonTool(runner).call({ code })).text).toBe("Table a:\n  | a |\nTable b:\n  | b |\nDone.");
  expect(presentDisplays(await runner.run({ cell: `display(0)\n${code}` })).text).toBe(
    "[Before stdout:]\n0\n[After line 1 of stdout:]\n  | a |\n[After line 2 of stdout:]\n  | b |",
  );
});

test("each framework gets them in its own form", async () => {
  const url = `data:image/png;base64,${base64}`;
  const tools = [runPythonTool(runner)];
  const { run_python } = aiSdkTools(tools);
  expect(run_python.toModelOutput({ output: await run_python.execute({ code }, {}) }).value).toEqual([
    { type: "text", text },
    { type: "image-data", data: base64, mediaType: "image/png" },
  ]);
  expect(await openAiAgentsTools(tools)[0].invoke({}, JSON.stringify({ code }))).toEqual([
    { type: "text", text },
    { type: "image", image: url },
  ]);
  expect(await langChainTools(tools, (run) => run)[0]({ code }, {})).toEqual([
    { type: "text", text },
    { type: "image_url", image_url: { url } },
  ]);
  const inForm = (images) => langChainTools(tools, (run) => run, { images })[0]({ code }, {});
  expect(await inForm("input_image")).toEqual([
    { type: "input_text", text },
    { type: "input_image", image_url: url },
  ]);
  expect(await inForm("none")).toBe(`${text}\n[Pictures cannot be sent to this model.]`);
});

test("a host's tool can still give an image in place of its text", async () => {
  const own = { definition: runPythonTool(runner).definition, call: async () => ({ text: "no", image: images[0] }) };
  expect(await langChainTools([own], (run) => run)[0]({}, {})).toMatchObject([{ type: "image_url" }]);
});

test("what a model cannot be sent is named", () => {
  const wide = Buffer.from(png);
  wide.writeUInt32BE(9000, 16);
  const displays = [wide, Buffer.from("no"), ...Array(12).fill(png)].map((bytes) => ({ "image/png": bytes }));
  const shown = presentDisplays({ displays });
  expect(shown.images).toHaveLength(10);
  expect(shown.text).toMatch(
    /1 cannot be sent: it is 9000 by 1 pixels.*no PNG.*2 more of the pictures, from display 13/s,
  );
  expect(presentDisplays({ displays }, { pictureBytes: 2 * png.length }).images).toHaveLength(2);
});

test("other displays are their text, or else their source", () => {
  const displays = [
    { "text/plain": "a table", "text/html": "<table>" },
    { "text/plain": "<Thing object>", "text/html": "<p>" },
    { "application/pdf": png },
    { "text/plain": "the value", "text/html": "<p>" },
  ];
  expect(presentDisplays({ displays, value: "the value" })).toEqual({
    text: "a table\n<p>\n[Shown as application/pdf, which has no form as text.]",
  });
});

test.each([
  [
    "a JPEG",
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIsIxwcKDcpLDAxNDQ0Hyc5PTgyPC4zNDL/wAALCAACH0EBAREA",
  ],
  ["a GIF", "R0lGODdhQR8CAIEAAAAAAAAAAAAAAAAAACwAAAAA"],
  ["a WebP", "UklGRhoBAABXRUJQVlA4IA4BAAAwHgCdASpBHwIA"],
  ["a lossless WebP", "UklGRiIAAABXRUJQVlA4TBUAAAAvQF8AAAcQEf0P"],
  ["a WebP with alpha", "UklGRkQBAABXRUJQVlA4WAoAAAAQAAAAQB8AAQAA"],
])("the size of %s is read from its header", (_, header) => {
  expect(toPicture(Buffer.from(header, "base64"))).toMatch("8001 by 2 pixels");
});

test("Read shows a picture, and names the cause for text that is not UTF-8", async () => {
  const files = { "a.png": png, wide: Buffer.from("\ufeffa", "utf16le"), old: Buffer.from("caf\xe9", "latin1") };
  const session = open({ files: { ...files, fine: "\ufffd" } });
  expect(await session.call("Read", { file_path: "a.png" })).toMatchObject({ images, isError: false });
  expect(await session.text("Read", { file_path: "wide" })).toMatch('encoding="utf-16"');
  expect(await session.text("Read", { file_path: "old" })).toMatch(/^1\tcaf\ufffd\n.*not UTF-8.*cp1252/);
  expect(await session.text("Read", { file_path: "fine" })).toBe("1\t\ufffd");
});
