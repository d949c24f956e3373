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
