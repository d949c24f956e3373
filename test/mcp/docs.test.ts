import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { scratchFolder, text, writeTree } from "../support.ts";

const blocks = (page: string, language: string) =>
  Array.from(
    readFileSync(packagePath(`docs/guides/${page}`), "utf8").matchAll(
      new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"),
    ),
    (match) => match[1],
  );
const folder = scratchFolder();
const CSV = "id,total\n007,19.90\n";

test("the agent loop loads a skill, recovers from a failed call, and returns the written file", async () => {
  const project = writeTree(join(folder, "agent"), { "agent.mjs": blocks("agent.md", "js")[0] });
  mkdirSync(join(project, "node_modules"));
  symlinkSync(packagePath(""), join(project, "node_modules/skillcell"));
  const { createAgent } = await import(join(project, "agent.mjs"));

  const use = (name: string, input: object) => ({ type: "tool_use", id: "call", name, input });
  const convert = (source: string) => use("Bash", { command: `python3 scripts/convert.py ${source} orders.json` });
  const turns = [
    ({ tools }) => {
      expect(tools[0].description).toContain("<name>read-process-write</name>");
      return use("Skill", { skill: "read-process-write" });
    },
    (_, result) => {
      expect(result.content).toContain("scripts/convert.py");
      return convert("order.csv");
    },
    (_, result) => {
      expect(result).toMatchObject({ is_error: true, tool_use_id: "call" });
      return convert("orders.csv");
    },
    (_, result) => ({ type: "text", text: `Rows: ${JSON.parse(result.content).rows}` }),
  ];
  const outcomes = [];
  const agent = await createAgent({
    skillDirs: [packagePath("skills")],
    model: async (request) => ({ content: [turns.shift()(request, request.messages.at(-1).content[0])] }),
    onRun: ({ outcome }) => outcomes.push(outcome),
  });
  const { answer, files } = await agent.ask("Convert orders.csv to JSON.", { files: { "orders.csv": CSV } });
  await agent.close();
  expect([answer, outcomes]).toEqual(["Rows: 1", ["script_failed", "ok"]]);
  expect(JSON.parse(text(files.get("orders.json")))).toEqual([{ id: "007", total: "19.90" }]);
});

const [claude, code, call] = blocks("mcp.md", "json").map((block) => JSON.parse(block));

test.each([
  ["Claude Code", claude.mcpServers],
  ["Codex", parse(blocks("mcp.md", "toml")[0]).mcp_servers],
  ["VS Code", code.servers],
])("the configuration for %s starts a server that answers the documented call", async (agent, { skillcell }) => {
  const cwd = writeTree(join(folder, agent), { "data/orders.csv": CSV });
  const args = [
    packagePath("dist/cli.js"),
    ...skillcell.args.map((word) => word.replace(/\$\{workspaceFolder\}/, cwd)),
  ];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env: { HOME: cwd } }));
  await client.callTool({ name: "run_skill_script", arguments: call });
  await client.close();
  expect(JSON.parse(readFileSync(join(cwd, "data/orders.json"), "utf8"))).toEqual([{ id: "007", total: "19.90" }]);
});
