import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hasLinks } from "../links.ts";
import { scratchFolder, writeSkill, writeTree } from "../support.ts";
import { useServer } from "./support.ts";

const root = writeTree(scratchFolder(), { "outside.txt": "outside" });
const closed = (name: string, line: string) =>
  writeSkill(root, name, { "SKILL.md": `---\nname: ${name}\ndescription: Closed.\n${line}\n---\nBody.`, "a.md": "A" });
closed("user-only", "disable-model-invocation: true");
closed("model-only", "user-invocable: false");
const long = "line 😀\n".repeat(9000).trim();
const docs = writeSkill(root, "docs", {
  "long.md": long,
  "windows.md": "\uFEFFa\r\nb",
  "logo.png": Buffer.from("89504e470d0a1a0a00", "hex"),
  "data.bin": Buffer.of(0, 1),
  ".env": "KEY=1",
});
symlinkSync(join(root, "outside.txt"), join(docs, "link.txt"));
const server = useServer(["--skill-dir", root]);
const read = (path: string, skill = "docs") => server.call("read_skill_file", { skill, path });

test("a skill that is closed to the model is a prompt only", async () => {
  expect((await server.call("activate_skill", {})).text).not.toContain("user-only");
  expect(await server.call("activate_skill", { skill: "user-only" })).toMatchObject({ isError: true });
  expect(await read("./SKILL.md", "user-only")).toMatchObject({ isError: true });
  expect((await server.client.getPrompt({ name: "user-only" })).messages[0].content.text).toContain("Body.");
  expect((await read("a.md", "user-only")).text).toBe("A");
});

test("a skill that is closed to the user is no prompt", async () => {
  expect((await server.client.listPrompts()).prompts.map(({ name }) => name)).not.toContain("model-only");
  await expect(server.client.getPrompt({ name: "model-only" })).rejects.toThrow("user-invocable");
  expect((await server.call("activate_skill", { skill: "model-only" })).text).toContain("Body.");
});

test("a skill that is added later is listed, and found by a search", async () => {
  writeSkill(root, "newcomer", {});
  expect((await server.client.listTools()).tools[0].description).toContain("newcomer");
  const { text } = await server.call("activate_skill", { search: "NEWCOMER" });
  expect(text.match(/<name>.*?</g)).toEqual(["<name>newcomer<"]);
});

test("text comes in pages, and a picture as an image", async () => {
  const pages = await server.pages("read_skill_file", { skill: "docs", path: "/skills/docs/long.md" });
  expect([pages.length > 1, pages.join("")]).toEqual([true, long]);
  expect((await read("windows.md")).text).toBe("a\nb");
  expect((await read("logo.png")).content).toEqual([{ type: "image", mimeType: "image/png", data: "iVBORw0KGgoA" }]);
});

test.each([
  ["../outside.txt", "outside the skill's folder"],
  ...(hasLinks ? [["link.txt", "outside the skill's folder"]] : []),
  [".env", "private"],
  ["absent.md", "no such file"],
  ["data.bin", "not UTF-8 text"],
])("%s is refused", async (path, cause) => {
  expect(await read(path)).toMatchObject({ isError: true, text: expect.stringContaining(cause) });
});
