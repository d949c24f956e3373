import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder, writeSkill } from "../support.ts";
import { connectHttp, pythonCall, REVISIONS, startHttp, useServer, writeLab } from "./support.ts";

const root = scratchFolder();
writeLab(root);
const skill = (name: string, description: string, body = "") =>
  writeSkill(root, name, { "SKILL.md": `---\nname: ${name}\ndescription: ${description}\n---\n${body}` });
for (let index = 0; index < 200; index++) skill(`技能-${index}`, "处理一种任务。".repeat(40));
skill("zebra", "Counts the stripes of animals.", "For $1, see $0.");
skill("long", "Long.", "説明 ".repeat(9000).trim());
const server = useServer(["--skill-dir", root]);
const bytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

test("Claude Code cuts descriptions and instructions at 2 KB", async () => {
  const { tools } = await server.client.listTools();
  for (const text of [server.client.getInstructions(), ...tools.map(({ description }) => description)]) {
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2048);
  }
  expect(tools[0].description).toMatch(/search.*<omitted count.*<\/available_skills>$/s);
});

test("a task's words find a skill among many", async () => {
  const { text } = await server.call("activate_skill", { search: "count how many stripes this horse has" });
  expect(/<name>(.*?)</.exec(text)?.[1]).toBe("zebra");
});

test.each([
  "print('x' * 100_000)",
  "print('漢😀' * 5000)",
  "print('\\x01\"' * 5000); print('\\x02' * 9000, file=sys.stderr); sys.exit(1)",
  "raise ValueError('é' * 50_000)",
  "for i in range(3000): open('файл' * 20 + str(i), 'w').write('я' * 500)",
])("VS Code takes 8 KB of a result, which for %j holds the way to the rest", async (code) => {
  const { content, structuredContent, output, text, remark } = await server.python(code);
  expect(bytes({ content, structuredContent })).toBeLessThanOrEqual(8192);
  expect(text + remark).toContain(output.run);
});

test("output that fits is whole, and a cut one goes on where its marker says", async () => {
  expect((await server.python("print('x' * 7000)")).text).toHaveLength(7000);
  const { text, output } = await server.python("print(*range(9000))");
  const [, head, offset] = /^(.*)\n\[.*"offset":(\d+)/.exec(text);
  const rest = await server.pages("read_run_output", { run: output.run }, Number(offset));
  expect(head + rest.join("")).toBe(`${Array.from({ length: 9000 }, (_, n) => n).join(" ")}\n`);
});

test("long instructions and lists fit too", async () => {
  const pages = await server.pages("activate_skill", { skill: "long" });
  expect(pages.join("").match(/説明/g)).toHaveLength(9000);
  const lists = await Promise.all([{}, { search: "任务" }].map((input) => server.call("activate_skill", input)));
  for (const text of [...pages, ...lists.map((list) => list.text)]) expect(bytes(text)).toBeLessThan(8000);
});

test("a scanner's report is readable beside the documented error", async () => {
  const { text, remark, isError } = await server.python(`print('a.py:1 "eval"\\nb.py:2 exec'); sys.exit(1)`);
  expect([isError, JSON.parse(text).error]).toEqual([true, expect.stringMatching(/^Script failed: /)]);
  expect(remark).toContain('a.py:1 "eval"\nb.py:2 exec');
});

describe.each(REVISIONS)("on %s", (revision) => {
  const claude = useServer(["--skill-dir", root], "stdio", revision, "claude-code");

  test("Claude Code gives a prompt one word for each declared argument, and takes more output", async () => {
    const prompt = (await claude.client.listPrompts()).prompts.find(({ name }) => name === "zebra");
    const given = '"my notes.md" the plains'.split(" ").map((word, index) => [prompt.arguments[index].name, word]);
    const { messages } = await claude.client.getPrompt({ name: "zebra", arguments: Object.fromEntries(given) });
    expect(messages[0].content.text).toContain('For the, see my notes.md.\n\nARGUMENTS: "my notes.md" the plains');
    expect((await claude.python("print('x' * 25_000)")).text).toHaveLength(25_000);
  });

  test("an HTTP call sends its first byte while the script runs, though no progress was asked for", async () => {
    const http = await startHttp(["--skill-dir", root]);
    const original = globalThis.fetch;
    onTestFinished(async () => {
      globalThis.fetch = original;
      await http.stop();
    });
    const client = await connectHttp(http.url, revision);
    const controller = new AbortController();
    globalThis.fetch = (...args) => original(...args).finally(() => controller.abort("answered"));
    const call = client.callTool(pythonCall("while True: pass", { timeout: 120 }), {
      signal: controller.signal,
      timeout: 50_000,
    });
    await expect(call).rejects.toThrow("answered");
    await client.close();
  });
});
