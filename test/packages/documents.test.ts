import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { testSkill } from "../../src/authoring/index.ts";
import { createRunner } from "../../src/index.ts";
import { packagePath } from "../../src/paths.ts";
import { folder } from "../backends/process/support.ts";
import { cli } from "../support.ts";

const wheels = process.env.SKILLCELL_TEST_WHEELS;
const skill = packagePath("test/packages/documents");
const runner = await createRunner({ skillDirs: [skill], packages: wheels, workers: 1 });
afterAll(() => runner.close());
const present = (await runner.packages()).map(({ name }) => name);

test.for<[string, string[], string, string]>([
  ["fit_sheet.py", ["numpy", "openpyxl"], "months.xlsx", "[2.5, 100.0]\n"],
  ["edit_docx.py", ["python-docx", "lxml"], "offer.docx", "Offer for Müller & Söhne 1 250 €\n"],
  ["edit_pptx.py", ["python-pptx", "lxml", "pillow"], "deck.pptx", "Sales by quarter (19.5, 21.25) (64, 32)\n"],
  ["summarise_xlsx.py", ["pandas", "openpyxl"], "summary.xlsx", "total 8925.0\n,day,north,south,west\n0,1,206.25,"],
  ["fill_form.py", ["pypdf", "reportlab", "pillow"], "filled.pdf", "Application {'name': 'Zoë', 'agreed': '/Yes'}\n"],
  ["make_gif.py", ["numpy", "pillow"], "ball.gif", "6 frames of (96, 48)\n"],
  ["draw_chart.py", ["matplotlib"], "chart.png", "(300, 400, 3) ['north', 'south', 'west']\n"],
])(
  "%s does in the sandbox what it does natively",
  { timeout: 240_000 },
  async ([script, needs, file, start], context) => {
    const absent = needs.filter((name) => !present.includes(name));
    context.skip(absent.length > 0, `SKILLCELL_TEST_WHEELS lacks ${absent.join(", ")}`);
    const result = await runner.run({ skill: "documents", script, timeoutMs: 120_000 });
    expect([result.error, result.stderr, result.stdout.slice(0, start.length)]).toEqual([undefined, "", start]);
    expect(Object.keys(result.files)).toContain(file);

    const cwd = folder();
    const native = spawnSync("python3", [join(skill, "scripts", script)], { cwd, encoding: "utf8" });
    context.skip(
      /No module named/.test(native.stderr ?? "No module named"),
      "python3 lacks the packages to compare with",
    );
    expect([result.stdout, Object.keys(result.files).sort()]).toEqual([native.stdout, readdirSync(cwd).sort()]);
  },
);

test.for(["pdf-processor", "schema-extraction"])(
  "%s passes its examples in the sandbox after one add",
  { timeout: 240_000 },
  async (name, context) => {
    const [dir, packages] = [packagePath(`skills/${name}`), folder()];
    const { code, stderr } = cli(["packages", "add", "--for", dir, "--packages", packages]);
    context.skip(
      stderr.includes("could not be fetched") && process.env.CI !== "true",
      "no package index can be reached",
    );
    expect([code, existsSync(join(packages, "pylock.toml"))], stderr).toEqual([0, true]);
    const own = await createRunner({ skillDirs: [dir], packages, workers: 1 });
    onTestFinished(() => own.close());
    const { examples } = await testSkill(own, { name, dir });
    expect(new Set(examples.map(({ status }) => status))).toEqual(new Set(["passed"]));
  },
);
