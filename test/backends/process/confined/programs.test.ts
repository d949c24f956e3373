import { expect, test } from "vitest";
import { programsNamed } from "../../../../src/backends/process/python.ts";
import { bytes, need } from "../support.ts";
import { confined, needConfinement } from "./support.ts";

needConfinement();

const script = "scripts/main.sh";
const files = new Map([["in.md", bytes("# Né\n\nSome *text*.\n")]]);

test("pandoc converts a document", async (context) => {
  need(context, "pandoc");
  const outcome = await confined("pandoc in.md -o out.docx && pandoc out.docx -t plain", { script, files });
  expect(outcome.stdout, outcome.stderr).toBe("Né\n\nSome text.\n");
});

test("headless soffice makes a PDF, and pdftotext reads it", { timeout: 120_000 }, async (context) => {
  context.skip(!programsNamed("soffice").next().value, "LibreOffice is not installed");
  need(context, "pdftotext");
  const source = "cp in.md in.txt; soffice --headless --convert-to pdf in.txt >&2 && pdftotext in.pdf -";
  const outcome = await confined(source, { script, files, timeoutMs: 100_000 });
  expect(outcome.stdout, outcome.stderr).toContain("Some *text*.");
  expect(outcome).toMatchObject({ ending: { kind: "exit", code: 0 }, refused: [] });
});

test("a shell script can open /dev/stdin, /dev/stdout and /dev/stderr", async () => {
  const outcome = await confined("tee /dev/stderr </dev/stdin >/dev/stdout; cat <(echo b)", {
    script,
    stdin: bytes("a\n"),
  });
  expect(outcome).toMatchObject({ stdout: "a\nb\n", stderr: "a\n" });
});

test("threads and process pools work", async () => {
  const source = `from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
def double(n): return 2 * n
if __name__ == "__main__":
    for pool in ProcessPoolExecutor, ThreadPoolExecutor: print(sum(pool(2).map(double, range(4))))`;
  const { stdout, stderr } = await confined(source);
  expect(stdout, stderr).toBe("12\n12\n");
});

test.for([
  [
    "a.sh",
    "cp /bin/bash a-name-past-15-bytes; ./a-name* -c 'rm a-name*; sleep 0.3; :' private",
    "a-name-past-15-bytes",
  ],
  ["a.cjs", 'process.title = "private"; require("child_process").execSync("sleep 0.3")', "sleep"],
  ["a.py", 'import os; os.execvp("sleep", ["private", "0.3"])', "sleep"],
])("the host sees a program that %s keeps running, by its file's name", async ([script, source = "", name = ""]) => {
  const { used = [] } = await confined(source, { script });
  const names = used.map(({ target }) => target);
  expect(names).toContain(name);
  expect(`${names}`).not.toContain("private");
});

test("a script that starts nothing has only its interpreter on record", async () => {
  const { used } = await confined("import os, time; os.fork(); time.sleep(0.1)");
  expect(used).toEqual([{ kind: "subprocess", target: expect.stringMatching(/^python/) }]);
});
