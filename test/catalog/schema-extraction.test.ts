import { expect, onTestFinished, type TestContext, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { folder } from "../backends/process/support.ts";
import { asset, expectRefusal, installed, readable } from "./harness.ts";

const skill = "schema-extraction";

async function scripts(context: TestContext) {
  const { runner } = await installed(context, skill);
  return async (script: string, input?: string) =>
    readable(await runner.run({ skill, script, ...(input && { argv: ["input"], files: { input } }) }));
}

test("a record goes from populate, through the model, to OK", async (context) => {
  const run = await scripts(context);
  const { json: record, backend } = await run("populate.py", asset(skill, "invoice.txt"));
  expect(backend).toBe("process");
  const fields = [...Object.keys(record.data), ...record.pending_llm_fields];
  expect((await run("schema.py")).json.required.sort()).toEqual(fields.sort());
  expectRefusal(await run("validate.py", JSON.stringify(record)), "FAIL: data.vendor: Field required");

  const data = { ...record.data, vendor: "Example Freight Ltd", category: "transport", summary: "Delivery." };
  const validate = (changes = {}) =>
    run("validate.py", JSON.stringify({ data: { ...data, ...changes }, pending_llm_fields: [] }));
  expect(await validate()).toMatchObject({ exitCode: 0, stdout: "OK\n" });
  expectRefusal(await validate({ dueDate: "2026-01-01" }), "dueDate is before issueDate");
  expectRefusal(await validate({ total: true }), "data.total");
  expectRefusal(await validate({ iban: "" }), "data.iban");
});

test("what could be read two ways is left for the model", async (context) => {
  const run = await scripts(context);
  for (const [text, data] of [
    [
      "\uFEFFINVOICE #A-1\r\nTotal weight 40 kg\r\nTOTAL 1.250,00 €",
      { invoiceNumber: "A-1", total: "1250.00", currency: "EUR" },
    ],
    ["Date: 03/04/2026\nTotal: $1.250", {}],
    ["Total: 10.00\nTotal: 12.00", {}],
    ["VAT 7%: 5.00\nVAT 19%: 5.00", {}],
  ] as const) {
    const { json } = await run("populate.py", text);
    expect(json.data).toEqual(data);
    expect(json.pending_llm_fields).toHaveLength(10 - Object.keys(data).length);
  }
});

test("with only a venv, whose Pydantic is compiled for the host, it says how to add the wheels", async (context) => {
  const runner = await createRunner({
    skillDirs: [(await installed(context, skill)).dir],
    workers: 1,
    packages: folder(),
  });
  onTestFinished(() => runner.close());
  expect(await runner.run({ skill, script: "schema.py" })).toMatchObject({
    backend: "sandbox",
    error: { code: "needs_process", summary: expect.stringContaining("skillcell packages add") },
  });
});
