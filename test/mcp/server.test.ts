import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { scratchFolder, writeSkill } from "../support.ts";
import { cancelOnceRunning, REVISIONS, useServer, writeLab } from "./support.ts";

const root = scratchFolder();
writeLab(root);
writeSkill(root, "greet", {
  "SKILL.md": "---\nname: greet\ndescription: Greets.\nargument-hint: <role>\n---\nGreet $ARGUMENTS from {baseDir}.",
  "references/tone.md": "Be brief.",
});

const ways = ["stdio", "http"].flatMap((transport) => REVISIONS.map((revision) => [transport, revision]));

describe.each(ways)("over %s, on revision %s", (transport, revision) => {
  const log = join(root, `${transport}-${revision}.log`);
  const flags = ["--skill-dir", root, "--skill-dir", packagePath("skills/email-subject-scorer")];
  const server = useServer([...flags, "--workers", "1", "--log", log], transport, revision);
  const events = () =>
    readFileSync(log, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  test("offers five tools, none of which changes anything", async () => {
    expect(server.client.getNegotiatedProtocolVersion()).toBe(revision);
    expect(server.client.getInstructions()).toContain("email-subject-scorer, greet, lab");
    const { tools } = await server.client.listTools();
    const names = [
      "activate_skill",
      "read_skill_file",
      "run_skill_script",
      "run_python",
      "run_command",
      "read_run_output",
    ];
    expect(tools.map(({ name }) => name)).toEqual(names);
    expect(tools[0].description).toContain("<name>greet</name><description>Greets.</description>");
    for (const { annotations } of tools)
      expect(annotations).toMatchObject({ readOnlyHint: true, openWorldHint: false });
  });

  test("answers the call that existing agents make", async () => {
    const args = JSON.stringify({ subject: "Quick question about your AI strategy" });
    const input = { skill: "email-subject-scorer", script: "score_subject.py", args, timeout: 30 };
    const { content, text, isError } = await server.call("run_skill_script", input);
    expect([content.length, isError, JSON.parse(text).score]).toEqual([1, false, 70]);
  });

  test("reports a failure as the JSON text that they expect", async () => {
    const { text, isError, output } = await server.python("sys.exit('no good')");
    expect(JSON.parse(text)).toEqual({ error: expect.stringMatching(/^Script failed: .*no good$/s) });
    expect([isError, output.exitCode, output.error.code]).toEqual([true, 1, "script_failed"]);
  });

  test("takes argv and files, and returns files, refusals and the replay record", async () => {
    const code = `
import os, socket
open("copy.bin", "wb").write(open(sys.argv[1], "rb").read())
os.remove("old.txt")
try: socket.socket()
except OSError: print("é 12345678901234567890")`;
    const files = { "in.bin": { base64: "AP/+" }, "old.txt": "" };
    const { text, remark, output } = await server.python(code, { argv: ["in.bin"], files });
    expect(JSON.parse(text).error).toMatch(/needs the network.*é 12345678901234567890$/s);
    expect(remark).toContain("copy.bin");
    expect(output).toMatchObject({
      stdout: "é 12345678901234567890\n",
      files: { "copy.bin": { base64: "AP/+" } },
      deleted: ["old.txt"],
      denied: ["network"],
      backend: "sandbox",
      replay: { seed: expect.any(Number) },
    });
  });

  test("cuts long output, and serves the rest", async () => {
    const { text, output } = await server.python("for i in range(20000): print(i)");
    const whole = Array.from({ length: 20_000 }, (_, line) => `${line}\n`).join("");
    const [head, advice] = /^(.*)\n\[\d+ characters cut\. Call read_run_output with (\{.*\})\.\]\n.*19999$/s
      .exec(text)
      .slice(1);
    const { offset, ...input } = JSON.parse(advice);
    expect(head + (await server.pages("read_run_output", input, offset)).join("")).toBe(whole);
    const { contents } = await server.client.readResource({ uri: `skillcell://runs/${output.run}/stdout` });
    expect(contents[0].text).toBe(whole);
  });

  test("discloses a skill by tools, by a prompt and by the extension", async () => {
    const { text } = await server.call("activate_skill", { skill: "greet", args: "the team" });
    expect(text).toMatch(/Greet the team from \/skills\/greet\..*references\/tone\.md.*run_skill_script/s);
    const file = await server.call("read_skill_file", { skill: "greet", path: "references/tone.md" });
    expect(file.text).toBe("Be brief.");

    const { prompts } = await server.client.listPrompts();
    expect(prompts[1]).toMatchObject({ name: "greet", arguments: [{ name: "arguments", description: "<role>" }] });
    const { messages } = await server.client.getPrompt({ name: "greet", arguments: { arguments: "the team" } });
    expect(messages).toEqual([{ role: "user", content: { type: "text", text } }]);

    const extension = new SkillsClient(server.client);
    const { skill } = await extension.get("skill://greet/SKILL.md");
    expect(await extension.read(skill, "references/tone.md")).toMatchObject({ text: "Be brief.", verified: true });
  });

  test("stops a run that is cancelled", async () => {
    await expect(server.python("while True: pass", { timeout: 120 }, cancelOnceRunning())).rejects.toThrow();
    // There is one worker, so this waits for the loop to end.
    expect((await server.python("print('free')")).text).toBe("free");
    expect(
      events()
        .map(({ outcome }) => outcome)
        .slice(-2),
    ).toEqual(["aborted", "ok"]);
  });

  test("logs a run without its arguments, output or entropy", async () => {
    const { output } = await server.python("print(sys.argv[1])", { argv: ["private"] });
    expect(events().at(-1)).toMatchObject({
      time: expect.any(String),
      skill: "lab",
      script: "scripts/exec.py",
      scriptDigest: expect.stringMatching(/^[\da-f]{64}$/),
      backend: "sandbox",
      outcome: "ok",
      exitCode: 0,
      durationMs: expect.any(Number),
      denied: [],
    });
    expect(JSON.stringify(events().at(-1))).not.toMatch(new RegExp(`private|${output.replay.entropy}`));
  });

  test("names an unknown tool or prompt in a protocol error", async () => {
    await expect(server.call("nothing", {})).rejects.toThrow('no tool "nothing"');
    await expect(server.client.getPrompt({ name: "nothing" })).rejects.toThrow('"nothing"');
  });
});
