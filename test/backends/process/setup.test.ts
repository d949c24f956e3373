import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { findSystemPython } from "../../../src/backends/process/python.ts";
import { setupSkill } from "../../../src/backends/process/setup.ts";
import { bytes, folder, need, run } from "./support.ts";

afterEach(() => void vi.unstubAllEnvs());

function wheel(name: string) {
  const info = `${name}-1.0.dist-info`;
  const content = zipSync({
    [`${name}.py`]: bytes(`word = "${name}"`),
    [`${info}/METADATA`]: bytes(`Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`),
    [`${info}/WHEEL`]: bytes("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
    [`${info}/RECORD`]: bytes(`${name}.py,,\n${info}/METADATA,,\n${info}/WHEEL,,\n${info}/RECORD,,\n`),
  });
  return { [`wheels/${name}-1.0-py3-none-any.whl`]: content };
}

const oldVenv = { ".venv/pyvenv.cfg": "old", ".venv/bin/python3": "#!/bin/sh\n: > started" };

describe.for(["uv", "pip"])("with %s", (installer) => {
  beforeEach(async (context) => {
    need(context, "python3");
    const bin = folder();
    symlinkSync((await findSystemPython()).path, join(bin, "python3"));
    if (installer === "uv") symlinkSync(need(context, "uv"), join(bin, "uv"));
    vi.stubEnv("PATH", bin);
    for (const name of ["PIP_NO_INDEX", "UV_OFFLINE", "UV_NO_CACHE"]) vi.stubEnv(name, "1");
  });

  test("local wheels from requirements.txt and script metadata replace the old venv", async () => {
    const root = folder({
      ...wheel("first"),
      ...wheel("second"),
      ...oldVenv,
      "requirements.txt": "\ufeff--no-index\r\n--find-links wheels\r\nfirst==1.0\r\n",
      "scripts/main.py": `# /// script
# requires-python = ">=3.9"
# dependencies = ["second"]
# ///
import first, os, second
print(first.word, second.word, os.path.exists(first.__spec__.cached))`,
    });
    expect(await setupSkill(root)).toMatchObject({ installer, venv: join(root, ".venv") });
    expect((await run("", { root })).stdout).toBe("first second True\n");
    expect(readdirSync(root)).toEqual([".venv", "requirements.txt", "scripts", "wheels"]);
  });

  test.for([
    ["a path", 'first = { path = "../wheels/first-1.0-py3-none-any.whl" }'],
    [
      "an index",
      'first = { index = "ours" }\n# [[tool.uv.index]]\n# name = "ours"\n# url = "../wheels"\n# format = "flat"\n# explicit = true',
    ],
  ])("a name that [tool.uv.sources] takes from %s is never sought elsewhere", async ([, source]) => {
    const block = `# /// script\n# dependencies = ["first"]\n# [tool.uv.sources]\n# ${source}\n# ///`;
    const root = folder({ ...wheel("first"), "scripts/main.py": `${block}\nimport first\nprint(first.word)` });
    if (installer === "pip") return expect(setupSkill(root)).rejects.toThrow(/main\.py .*pip ignores\. Install uv/);
    await setupSkill(root);
    expect((await run("", { root })).stdout).toBe("first\n");
  });

  test("a failed install shows why, and puts the old venv back", async () => {
    const root = folder({ ...oldVenv, "requirements.txt": "--no-index\nabsent-package\n" });
    let output = "";
    const building = setupSkill(root, { onOutput: (text) => (output += text) });
    await expect(building).rejects.toThrow("could not be installed");
    expect(output).toContain("absent-package");
    expect(readFileSync(join(root, ".venv/pyvenv.cfg"), "utf8")).toBe("old");
    expect(readdirSync(root)).toEqual([".venv", "requirements.txt"]);
  });

  test("a Python older than the scripts need is named", async () => {
    const root = folder({ "scripts/a.py": '# /// script\n# requires-python = ">=3.99"\n# ///' });
    await expect(setupSkill(root)).rejects.toThrow(/Python .*>=3\.99/);
    expect(existsSync(join(root, "venv"))).toBe(false);
  });
});

test("a skill that declares nothing gets no venv", async () => {
  const root = folder({ "scripts/a.py": "print(1)" });
  expect(await setupSkill(root)).toBeUndefined();
  expect(readdirSync(root)).toEqual(["scripts"]);
});

test("a folder named venv that is no venv is left alone", async () => {
  const root = folder({ "requirements.txt": "", "venv/notes.txt": "" });
  await expect(setupSkill(root)).rejects.toThrow("is not a venv");
  expect(readdirSync(join(root, "venv"))).toEqual(["notes.txt"]);
});

test("without Python or uv it says what to install", async () => {
  vi.stubEnv("PATH", folder());
  await expect(setupSkill(folder({ "requirements.txt": "" }))).rejects.toThrow("Install Python 3.10 or later");
});
