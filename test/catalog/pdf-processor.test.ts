import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../backends/process/support.ts";
import { expectRefusal, installed, python, readable, skillsDir } from "./harness.ts";

const skill = "pdf-processor";
const sample = join(skillsDir, skill, "assets/sample.pdf");

/** Writes the sample again with a blank third page, compressed and encrypted. */
const LOCK = `
import sys, pypdf
writer = pypdf.PdfWriter(clone_from=sys.argv[1])
for page in writer.pages: page.compress_content_streams()
writer.add_blank_page()
writer.encrypt("open", algorithm="RC4-128")
writer.write("locked.pdf")`;

test("the real pypdf reads in the sandbox what it reads natively", async (context) => {
  const { runner, dir } = await installed(context, skill);
  const cwd = folder({ "cut.pdf": readFileSync(sample).subarray(0, 400) });
  expect(await python(context, ["-c", LOCK, sample], { cwd })).toMatchObject({ exitCode: 0 });
  const files = Object.fromEntries(["locked.pdf", "cut.pdf"].map((name) => [name, readFileSync(join(cwd, name))]));
  const extract = async (...argv: string[]) =>
    readable(await runner.run({ skill, script: "extract_text.py", argv, files }));

  for (const flags of [[], ["--layout"]]) {
    const argv = ["locked.pdf", "--password", "open", "--pages", "3,2-3", ...flags];
    const { json, stdout, backend } = await extract(...argv);
    expect(backend).toBe("sandbox");
    expect(json).toMatchObject({ pageCount: 3, title: "Quarterly report", pagesWithoutText: [3] });
    expect(json.pages).toEqual([
      { page: 2, text: expect.stringContaining("Two new depots") },
      { page: 3, text: "" },
    ]);
    expect(stdout).toBe((await python(context, [join(dir, "scripts/extract_text.py"), ...argv], { cwd })).stdout);
  }
  expectRefusal(await extract("locked.pdf"), "--password");
  expectRefusal(await extract("cut.pdf"), "not a readable PDF");
  expectRefusal(await extract("assets/sample.pdf", "--pages", "2-3"), "from 1 to 2");
});
