import { join } from "node:path";
import { expect, onTestFinished, type TestContext, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { folder } from "../backends/process/support.ts";
import { asset, expectRefusal, installed, python, readable, skillsDir } from "./harness.ts";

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
    ["Invoice No. Date\nDate: 2026-03-05\nDue date: 2026-02-01", {}],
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

// Model-written endings of invoices, with the subtotal, tax and total to be read. A dash is left for the model.
const SUMS = [
  ["Total £1,000.00\nVAT £200.00\nTotal due £1,200.00", "1000.00 200.00 1200.00"],
  ["Total £1000\nVAT £200\nTotal due £1200", "1000 200 1200"],
  ["VAT 123456789\nSubtotal: £500.00\nVAT @ 20% £100.00\nTotal: £600.00", "500.00 100.00 600.00"],
  ["VAT: 123 4567 89\nTotal: £600.00", "- - 600.00"],
  ["Total excl. VAT 1.000,00 €\nVAT 19 % 190,00 €\nTotal incl. VAT 1.190,00 €", "1000.00 190.00 1190.00"],
  ["Subtotal $100.00\nGST 5% $5.00\nPST 7% $7.00\nTotal $112.00", "100.00 12.00 112.00"],
  ["Sub Total ₹1,00,000\nCGST 9% ₹9,000\nSGST 9% ₹9,000\nGrand Total ₹1,18,000", "100000 18000 118000"],
  ["Subtotal $100.00\nDiscount -$10.00\nShipping $5.00\nTax $7.60\nTotal $102.60", "- 7.60 102.60"],
  ["Subtotal £500.00\nVAT £100.00\nTotal £600.00\nPaid £200.00\nBalance due £400.00", "500.00 100.00 600.00"],
  ["Subtotal -£50.00\nVAT -£10.00\nTotal -£60.00", "-50.00 -10.00 -60.00"],
  ["Subtotal ....... $80.00\nTotal ....... $80.00", "80.00 - 80.00"],
  ["Total £120.00\nIncludes VAT at 20% £20.00", "- 20.00 120.00"],
  ["Design £300.00\nHosting £100.00\nVAT £80.00\nTotal £480.00", "- 80.00 480.00"],
  ["Subtotal £500.00\nVAT £100.00\nTotal £650.00", "- - -"],
  ["Subtotal £120.00\nVAT £20.00\nTotal £120.00", "- - -"],
  ["Total £1,000.00\nVAT £200.00", "- - -"],
  ["Total £1,000.00\nAll prices plus VAT", "- - -"],
  ["Total 40\nRate $100 an hour", "- - -"],
  ["Total 37.50\nPlease remit $3,750.00", "- - -"],
  ["Subtotal $100.00\nTax $8.00\nTotal $108.00\nCard fee $3.00\nAmount due $111.00", "- - -"],
  ["Subtotal $100.00\nTax $8.00\nTotal $108.00\nPrevious balance $50.00\nTotal due $158.00", "- - -"],
  ["Subtotal $100.00\nTax $8.00\nBalance due $58.00", "- - -"],
];

test("sums are read only where they bear each other out", async (context) => {
  const code =
    "import json, sys, amounts\nprint(json.dumps([amounts.read_amounts(t.splitlines()) for t, _ in json.load(sys.stdin)]))";
  const cwd = join(skillsDir, skill, "scripts");
  const read = JSON.parse((await python(context, ["-c", code], { cwd, stdin: JSON.stringify(SUMS) })).stdout);
  const sums = (index: number) => ["subtotal", "tax", "total"].map((name) => read[index][name] ?? "-").join(" ");
  expect(SUMS.map(([text], index) => [text, sums(index)])).toEqual(SUMS);
});
