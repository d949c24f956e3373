import fc from "fast-check";
import { expect, test } from "vitest";
import { memorySource } from "../../src/files/source.ts";
import { declaredModules, distributionOf } from "../../src/packages/declared.ts";
import { readDeclarations } from "../../src/packages/requirements.ts";

const skill = (files: Record<string, string | Uint8Array>) =>
  memorySource(new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(content)])));

test("a module counts if any of the three formats declares it, or the venv has it", () => {
  const source = skill({
    "requirements.txt": "Python_Docx>=1  # documents\npywin32; os_name == 'nt'\n-r more/base.txt\n-c pins.txt",
    "more/base.txt": "PyYAML==6.0.2 \\\n  --hash=sha256:00\n-r ../requirements.txt",
    "pins.txt": "scipy<2",
    "pyproject.toml": '[project]\ndependencies = ["pillow"]\noptional-dependencies = { fast = ["orjson"] }',
    "scripts/a.py": '# /// script\n# dependencies = ["our.tool[cli]"]\n# ///\n',
    "scripts/broken.py": "# /// script\n",
    "venv/lib/python3.12/site-packages/lxml/__init__.py": "",
  });
  const declared = ["docx", "yaml", "PIL", "our_tool", "lxml"];
  expect(declaredModules(source, [...declared, "pywin32", "scipy", "orjson", "numpy"])).toEqual(declared);
});

test.for([Buffer.from("\ufeffa\r\nb>1\r\n"), Buffer.from("\ufeffa\r\nb>1\r\n", "utf16le")])(
  "a requirements file from Windows reads the same",
  (bytes) => expect(readDeclarations(skill({ "Requirements.txt": bytes }))[0]?.dependencies).toEqual(["a", "b>1"]),
);

test("only well-known import names have a distribution", () => {
  const found = ["docx", "numpy", "fontTools", "utils", "constructor"].map(distributionOf);
  expect(found).toEqual(["python-docx", "numpy", "fonttools", undefined, undefined]);
});

test("no content makes the reader throw", () => {
  const pieces = ["-r ", "-i", "..", "/", "\\\n", "\n", "# /// script\n", "# ///\n", "# ", "[project]\n", "tool=1\n"];
  const content = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string())).map((parts) => parts.join(""));
  fc.assert(
    fc.property(content, (text) => {
      const source = skill({ "requirements.txt": text, "pyproject.toml": text, "a.py": text });
      expect(declaredModules(source, ["never_declared"])).toEqual([]);
    }),
    { seed: 508, numRuns: 500 },
  );
});
