import fc from "fast-check";
import { expect, test } from "vitest";
import { readRequirements } from "../../../src/backends/process/setup.ts";
import { scriptMetadata } from "../../../src/packages/requirements.ts";
import { folder } from "./support.ts";

const block = (toml: string) => `# /// script\n${toml.replace(/^/gm, "# ")}\n# ///\n`;

test("the declarations of all scripts and requirements files add up", () => {
  const dir = folder({
    "Requirements.txt": "",
    "scripts/requirements.txt": "",
    "main.py": block('dependencies = ["a"]'),
    "scripts/deep/b.py": `#!/usr/bin/env python3\n${block('requires-python = ">=3.11"\n\ndependencies = ["a", "b<2"]')}`,
    "scripts/plain.py": "print(1)",
    "assets/template.py": block('dependencies = ["not-this"]'),
  });
  expect(readRequirements(dir).requirements).toEqual({
    files: ["Requirements.txt", "scripts/requirements.txt"],
    dependencies: ["a", "b<2"],
    python: [">=3.11"],
  });
});

test("a BOM and CRLF change nothing", () => {
  const source = `\ufeff${block('dependencies = [\n  "a",\n]')}`.replaceAll("\n", "\r\n");
  expect(readRequirements(folder({ "scripts/a.py": source })).requirements.dependencies).toEqual(["a"]);
});

test.for([
  ["# /// script\n# dependencies = []\nprint(1)", /a\.py: .*no closing/],
  [`${block("dependencies = []")}\n${block('dependencies = ["a"]')}`, /a\.py: .*has two/],
  [`${block("dependencies = []")}\n# /// script\n# dependencies = ["a"]\n`, /a\.py: .*has two/],
  [block('[tool.uv.sources]\na = { index = "ours" }'), /a\.py: .*no \[\[tool.uv.index\]\] defines/],
  [block('dependencies = "a"'), /a\.py: .*list of strings/],
  [block("dependencies = [a"), /a\.py: .*Invalid TOML/],
] as const)("a bad block is named: %j", ([source, message]) => {
  expect(() => readRequirements(folder({ "scripts/a.py": source }))).toThrow(message);
});

test("any list of dependencies is read back, whatever code follows", () => {
  fc.assert(
    fc.property(fc.array(fc.string()), fc.string(), (dependencies, code) => {
      const source = `${block(`dependencies = ${JSON.stringify(dependencies, null, 1)}`)}\n${code}`;
      expect(scriptMetadata(source)).toEqual({ dependencies });
    }),
    { seed: 723 },
  );
});
