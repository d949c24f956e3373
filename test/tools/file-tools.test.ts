import { expect, test } from "vitest";
import { open } from "./support.ts";

test("reads what was written, a page at a time", async () => {
  const session = open();
  await session.call("Write", { file_path: "/work/a/b.txt", content: "\uFEFFone\r\ntwo\r\nthree\r\n" });
  expect(await session.text("Read", { file_path: "a/b.txt", limit: null })).toBe("1\tone\n2\ttwo\n3\tthree");
  expect(await session.text("Read", { file_path: "a/b.txt", offset: 2, limit: 1 })).toBe(
    "2\ttwo\n[There is more. Go on with offset 3.]",
  );
});

test("a relative path means the workspace first, then the skill", async () => {
  const session = open();
  expect(await session.text("Read", { file_path: "references/guide.md" })).toBe("1\tA guide.");
  await session.call("Write", { file_path: "references/guide.md", content: "Mine." });
  expect(await session.text("Read", { file_path: "references/guide.md" })).toBe("1\tMine.");
  expect(await session.text("Read", { file_path: "/skills/text/references/guide.md" })).toBe("1\tA guide.");
});

test("line numbers hold deep in a large file", async () => {
  const session = open({ files: { a: Array.from({ length: 300_000 }, (_, n) => `é${n + 1}`).join("\r\n") } });
  expect(await session.text("Read", { file_path: "a", offset: 300_000 })).toBe("300000\té300000");
  expect(await session.text("Grep", { pattern: "^é200000$" })).toBe("a:200000:é200000");
});

test("a very long line is cut, and says so", async () => {
  const text = await open({ files: { a: "x".repeat(100_000) } }).text("Read", { file_path: "a" });
  expect(text).toMatch(/x \[40000 more characters in this line\]$/);
});

test.each([
  ["Read", { file_path: import.meta.filename }, "There is no file"],
  ["Read", { file_path: "/skills/text/../manual/SKILL.md" }, "There is no file"],
  ["Read", { file_path: "dir" }, "is a folder"],
  ["Read", { file_path: "dir/bin" }, "not UTF-8 text"],
  ["Read", { file_path: 3 }, "file_path"],
  ["Write", { file_path: "/skills/text/SKILL.md", content: "" }, "only files under /work"],
  ["Write", { file_path: "../a", content: "" }, "only files under /work"],
  ["Write", { file_path: "dir", content: "" }, "a file and a folder"],
  ["Write", { file_path: "dir/bin/a", content: "" }, "a file and a folder"],
  ["Write", { file_path: "big", content: "x".repeat(256 * 2 ** 20) }, "The limit is"],
])("%s refuses case %#", async (name, input, cause) => {
  const session = open({ files: { "dir/bin": "\0" } });
  expect(await session.call(name, input)).toEqual({ isError: true, text: expect.stringContaining(cause) });
  expect(session.files()).toEqual({ "dir/bin": "\0" });
});

test.each([
  ["a $& b", { old_string: "$&", new_string: "$1 é" }, "a $1 é b"],
  ["aaaa", { old_string: "aa", new_string: "b", replace_all: true }, "bb"],
  ["\uFEFFa\r\nb\r\nc\r\n", { old_string: "a\nb", new_string: "x\ny" }, "\uFEFFx\r\ny\r\nc\r\n"],
  ["a\r\nb\r\n", { old_string: "b", new_string: "x\ny" }, "a\r\nx\r\ny\r\n"],
])("Edit changes %j and nothing else in it", async (before, input, after) => {
  const session = open({ files: { f: before } });
  expect(await session.call("Edit", { file_path: "f", ...input })).toMatchObject({ isError: false });
  expect(session.files()).toEqual({ f: after });
});

test.each([
  [{ old_string: "a" }, "occurs 2 times"],
  [{ old_string: "z" }, "is not in f"],
  [{ old_string: "" }, "old_string"],
  [{ old_string: "b", new_string: "b" }, "the same"],
  [{ file_path: "references/guide.md" }, "is a skill's"],
  [{ file_path: "absent" }, "There is no file"],
])("Edit refuses %j", async (input, cause) => {
  const session = open({ files: { f: "aba" } });
  const result = await session.call("Edit", { file_path: "f", old_string: "b", new_string: "c", ...input });
  expect([result, session.files()]).toEqual([{ isError: true, text: expect.stringContaining(cause) }, { f: "aba" }]);
});
