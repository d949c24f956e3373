import { expect, test } from "vitest";
import { useRunner } from "../support.ts";

const { python, run, add } = useRunner();
const lenient = useRunner({ onRefusal: "report" });

const swallowing = (body: string) => `try:\n    ${body}\nexcept Exception:\n    print("no changes")`;

test.each([
  ["import subprocess; subprocess.run(['/usr/bin/git', 'diff', 'secret'])", "subprocess", "git"],
  ["import subprocess; subprocess.run('git diff secret', shell=True)", "subprocess", "git"],
  ["import urllib.request; urllib.request.urlopen('http://example.test/secret')", "network", "example.test"],
  ["import ctypes; ctypes.CDLL('libm.so.6')", "native_code", "libm.so.6"],
])("a swallowed refusal fails the run and keeps what it made: %s", async (body, kind, target) => {
  const source = `open("out", "w").write("x")\n${swallowing(body)}`;
  const made = { exitCode: 0, stdout: "no changes\n", files: { out: Uint8Array.of(120) }, denied: [kind] };
  const result = await python(source);
  expect(result).toMatchObject({ ...made, ok: false, error: { code: "needs_process" } });
  expect(result.refused).toEqual([{ kind, target: expect.stringContaining(target) }]);
  expect(result.error?.summary).toContain(target);
  expect(JSON.stringify([result.refused, result.error])).not.toContain("secret");
  expect(await lenient.python(source)).toMatchObject({ ...made, ok: true, refused: result.refused });
});

test("a swallowed write to the skill is only reported", async () => {
  const request = add(swallowing("open(__file__, 'a')"));
  const refused = [{ kind: "skill_write", target: `/skills/${request.skill}/scripts/main.py` }];
  expect(await run(request)).toMatchObject({ ok: true, refused });
});

test("a flood of refusals is bounded, and hides no other kind", async () => {
  const { refused } = await python(
    `import os\nfor n in range(999): os.system(f"p{n}")\n${swallowing("os.mkdir('/skills/x')")}`,
  );
  expect(refused).toHaveLength(21);
  expect(refused.at(-1)?.kind).toBe("skill_write");
});

const lint = swallowing("import yaml");

test.each([
  ["an import", { "scripts/main.py": lint }],
  ["a submodule", { "scripts/main.py": swallowing("from yaml.parser import Parser") }],
  ["a helper's import", { "scripts/main.py": "import helper", "scripts/helper.py": lint }],
  ["importlib", { "scripts/main.py": swallowing("import importlib; importlib.import_module('yaml')") }],
  ["a look for it", { "scripts/main.py": "import importlib.util\nimportlib.util.find_spec('yaml')" }],
  ["an early exit", { "scripts/main.py": `${lint}\nimport os\nos._exit(0)` }],
])("a package that the script went without is named: %s", async (_name, files) => {
  expect(await python(files)).toMatchObject({ ok: true, missingModules: ["yaml"], refused: [] });
  const refused = [{ kind: "package", target: "yaml" }];
  const declared = await python({ ...files, "requirements.txt": "PyYAML>=6\r\n" });
  expect(declared).toMatchObject({ ok: false, exitCode: 0, refused, error: { code: "needs_process" } });
});

const site = "venv/lib/python3.12/site-packages";

test.each([
  ["from fast import core", ""],
  ["import fast", "from . import core"],
])("a compiled package in the venv is a refusal: %s", async (statement, init) => {
  const venv = { [`${site}/fast/__init__.py`]: init, [`${site}/fast/core.cpython-312-x86_64-linux-gnu.so`]: "" };
  for (const main of [statement, swallowing(statement)]) {
    const result = await python({ "scripts/main.py": main, ...venv });
    expect(result).toMatchObject({ refused: [{ kind: "package", target: "fast" }], error: { code: "needs_process" } });
  }
});

test.each([
  ["a library's own optional imports", "import lib, copy, zoneinfo"],
  ["a name that is no module", swallowing("from lib import absent")],
  ["a module of another system", swallowing("import winreg")],
  [
    "an import that works at the second try",
    `${swallowing("import late")}\nimport sys\nsys.path.append(sys.path[0] + '/sub')\nimport late`,
  ],
])("nothing is missing for %s", async (_name, main) => {
  const library = { [`${site}/lib/__init__.py`]: `${swallowing("import extra")}\n${swallowing("from . import _c")}` };
  const files = { "scripts/main.py": main, "scripts/sub/late.py": "", ...library, [`${site}/lib/_c.abi3.so`]: "" };
  expect(await python(files)).toMatchObject({ ok: true, missingModules: [] });
});

test.each([
  ["import json\n\njson.loads('x')", { type: "json.decoder.JSONDecodeError", line: 3 }],
  ["def f(): raise ValueError('a\\0b')\nf()", { type: "ValueError", message: "a\\0b", line: 1 }],
  ["x = 1\nif x\n", { type: "SyntaxError", message: "expected ':'", line: 2 }],
  ["\nexec('(')", { type: "SyntaxError", line: 2 }],
  ["class Odd(Exception):\n    def __str__(self): 1 / 0\nraise Odd", { type: "Odd", message: "", line: 3 }],
])("an uncaught exception is given as fields: %j", async (source, exception) => {
  const request = add(source);
  const file = `/skills/${request.skill}/scripts/main.py`;
  expect((await run(request)).error).toMatchObject({ code: "script_failed", exception: { ...exception, file } });
});

test("what a script prints cannot pass for a fact", async () => {
  const { error } = await python("import sys\nsys.exit(\"ModuleNotFoundError: No module named 'scripts'\")");
  expect(error).toEqual({ code: "script_failed", message: expect.not.stringContaining("-m") });
});
