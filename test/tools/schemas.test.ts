// Every tool that is offered anywhere, against the rules of each model API.
import { afterAll, expect, test } from "vitest";
import * as z from "zod";
import { createRegistry, createRunner } from "../../src/index.ts";
import * as tools from "../../src/tools/index.ts";
import { useServer } from "../mcp/support.ts";
import { scratchFolder } from "../support.ts";

const skills = scratchFolder();
const runner = await createRunner({ skillDirs: [skills], workers: 1 });
afterAll(() => runner.close());
const servers = [[], ["--workspace", scratchFolder()]].map((flags) => useServer(["--skill-dir", skills, ...flags]));

async function offered(): Promise<tools.ToolDefinition[]> {
  const session = tools.createSession({ runner, registry: createRegistry({ skillDirs: [skills] }) });
  const exported = Object.values(tools).filter((value) => "inputSchema" in value);
  const listed = await Promise.all(servers.map(async ({ client }) => (await client.listTools()).tools));
  const input = z.strictObject({ n: z.int().positive(), kind: z.literal("a").optional() });
  const own = tools.defineTool({ name: "Own", description: "A host's.", input, run: () => "" }).definition;
  return [
    ...session.definitions(),
    tools.skillToolDefinition([]),
    ...exported,
    ...listed.flat(),
    tools.runPythonTool(runner).definition,
    own,
  ];
}

const within = (schema) => [
  schema,
  ...[...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), ...[schema.items ?? []].flat()].flatMap(
    within,
  ),
];

test("Anthropic: a plain name, and an object at the top with no union", async () => {
  for (const { name, inputSchema } of await offered()) {
    expect(name).toMatch(/^[\w-]{1,64}$/);
    expect(inputSchema.type).toBe("object");
    expect(Object.keys(inputSchema).filter((key) => /Of$/.test(key))).toEqual([]);
    for (const key of Object.keys(inputSchema.properties)) expect(key).toMatch(/^[\w.-]{1,64}$/);
  }
});

test("Gemini: only the fields of its Schema, one type each, and no object without properties", async () => {
  const known =
    /^(?:type|description|enum|default|properties|required|items|anyOf|pattern|m(?:in|ax)(?:imum|Items|Length))$/;
  for (const { name, inputSchema } of await offered()) {
    for (const schema of within(inputSchema)) {
      expect(
        Object.keys(schema).filter((key) => !known.test(key)),
        name,
      ).toEqual([]);
      expect(schema.anyOf ? "string" : typeof schema.type, name).toBe("string");
      if (schema.type === "object") expect(Object.keys(schema.properties), name).not.toEqual([]);
      if (schema.type === "array") expect(schema.items, name).toBeDefined();
    }
  }
});

test("OpenAI's strict mode: every object is closed, and requires all of its fields", async () => {
  for (const { name, inputSchema } of (await offered()).map(tools.strictDefinition)) {
    for (const schema of within(inputSchema)) {
      expect(schema, name).not.toHaveProperty("default");
      if (schema.type !== "object") continue;
      expect(schema, name).toMatchObject({ additionalProperties: false, required: Object.keys(schema.properties) });
    }
  }
});

test("files come as the list that the schema shows, or as a map", () => {
  const parse = (files: unknown) => tools.runSkillScriptInput.parse({ skill: "a", script: "b", files }).files;
  const map = { a: "text", b: { base64: "AA==" }, c: "" };
  const list = [
    { path: "a", text: "text", base64: null },
    { path: "b", text: "", base64: "AA==" },
    { path: "c", text: "" },
  ];
  expect([parse(list), parse(map)]).toEqual([map, map]);
  for (const bad of [[{ path: "a", content: "x" }], [list[0], list[0]], [null]])
    expect(() => parse(bad)).toThrow("Each file");
});
