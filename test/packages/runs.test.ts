import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRunner, type RunnerOptions } from "../../src/index.ts";
import { RESERVED_MODULES } from "../../src/packages/stdlib-names.ts";
import { folder } from "../backends/process/support.ts";
import { cli, writeSkill, writeTree } from "../support.ts";
import { wheel } from "./support.ts";

async function runnerWith(options: RunnerOptions) {
  const runner = await createRunner({ workers: 1, ...options });
  onTestFinished(() => runner.close());
  return runner;
}
const skillOf = (source: string, files = {}) => ({ demo: { "scripts/main.py": source, ...files } });
const main = { skill: "demo", script: "main.py" };

test("modules, data, metadata and namespace packages import, and nothing else of a wheel runs", async () => {
  const hooks = { "evil.pth": "import sys; print('pth')", "sitecustomize.py": "print('site')" };
  const packages = folder({
    ...wheel("My_Lib", {
      version: "2.1",
      files: { "lib/__init__.py": "", "lib/words.txt": "data", "ns/a.py": "", ...hooks },
    }),
    ...wheel("other", { files: { "ns/b.py": "" } }),
  });
  const runner = await runnerWith({ packages });
  const code = `
import importlib.metadata, importlib.resources, os, lib, ns.a, ns.b
print(lib.__file__, importlib.metadata.version("my-lib"), importlib.resources.read_text("lib", "words.txt"))
print(os.access(lib.__file__, os.W_OK))`;
  expect((await runner.run({ code })).stdout).toBe("/packages/lib/__init__.py 2.1 data\nFalse\n");
  expect(await runner.packages()).toEqual([
    { name: "my-lib", version: "2.1" },
    { name: "other", version: "1.0" },
  ]);
});

test("a runner sees its folder change, go wrong and mend", async () => {
  const packages = folder();
  const runner = await runnerWith({ packages, skills: skillOf("import a\nprint(a.version)") });
  expect((await runner.run(main)).missingModules).toEqual(["a"]);
  writeTree(packages, wheel("a"));
  expect((await runner.run(main)).stdout).toBe("1.0\n");
  writeTree(packages, wheel("a", { version: "2.0" }));
  expect((await runner.run(main)).error).toMatchObject({
    code: "invalid_request",
    message: expect.stringContaining("both a"),
  });
  rmSync(join(packages, "a-1.0-py3-none-any.whl"));
  expect((await runner.run(main)).stdout).toBe("2.0\n");
  writeTree(packages, wheel("a", { version: "2.0", files: { "a.py": "version = 'rewritten'" } }));
  await expect.poll(async () => (await runner.run(main)).stdout).toBe("rewritten\n");
  rmSync(join(packages, "a-2.0-py3-none-any.whl"));
  expect((await runner.run(main)).missingModules).toEqual(["a"]);
});

test("a venv wins, but what is compiled in it gives way, with what is tied to that", async () => {
  const packages = folder(
    Object.assign({}, ...["pure", "fast", "front"].map((name) => wheel(name, { version: "2.0" }))),
  );
  const venv = {
    "pure.py": "version = 'venv'",
    "own.py": "version = 'venv'",
    "fast/__init__.py": "from .deep import core",
    "fast/deep/core.cpython-312-x86_64-linux-gnu.so": "",
    "fast-1.0.dist-info/METADATA": "Name: fast\nVersion: 1.0\n",
    "front.py": "version = 'venv'",
    "front-1.0.dist-info/METADATA": "Name: front\nVersion: 1.0\nRequires-Dist: fast==1.0\n",
  };
  const files = Object.entries(venv).map(([path, text]) => [`venv/lib/python3.12/site-packages/${path}`, text]);
  const source = `import importlib.metadata as m, pure, own, fast, front
print(pure.version, own.version, fast.version, front.version, m.version("fast"))`;
  const runner = await runnerWith({ packages, skills: skillOf(source, Object.fromEntries(files)) });
  for (const _ of [1, 2]) expect((await runner.run(main)).stdout).toBe("venv venv 2.0 2.0 2.0\n");
});

test("a damaged file ends the run that imports it, with the wheel's name", async () => {
  const [[file, bytes]] = Object.entries(wheel("a")) as [[string, Uint8Array]];
  bytes.fill(0x55, 38, 42);
  const runner = await runnerWith({ packages: folder({ [file]: bytes }), skills: skillOf("import a") });
  expect((await runner.run(main)).error?.message).toContain(`The wheel ${file} is damaged`);
  expect((await runner.run({ code: "print(1)" })).stdout).toBe("1\n");
});

test("a folder that cannot be used stops a runner from starting", async () => {
  await expect(createRunner({ packages: join(folder(), "gone") })).rejects.toThrow("There is no package folder");
  await expect(createRunner({ packages: folder({ "a-1-py3-none-any.whl": "" }) })).rejects.toThrow(
    "a-1-py3-none-any.whl",
  );
});

test("no module of the sandbox's stdlib can be shadowed", async () => {
  const { json } = await (await runnerWith({})).run({
    code: "import json, sys; print(json.dumps(list(sys.stdlib_module_names)))",
  });
  expect((json as string[]).filter((name) => !RESERVED_MODULES.has(name))).toEqual([]);
});

test("the command line finds the default folder, and runs, batches and audits with a named one", () => {
  const data = folder();
  const packages = writeTree(join(data, "skillcell/packages"), wheel("numpy"));
  const skill = writeSkill(folder(), "demo", { "scripts/main.py": "import numpy\nprint(numpy.version)" });
  const run = ["run", "demo", "main.py", "--skill-dir", skill];
  expect(cli(run, { env: { XDG_DATA_HOME: data, SKILLCELL_PACKAGES: "" } }).stdout).toBe("1.0\n");
  expect(JSON.parse(cli([...run, "--batch", "-", "--packages", packages], { input: "{}\n" }).stdout).ok).toBe(true);
  expect(cli(["audit", skill, "--packages", packages]).stdout).toContain("1 fits");
  expect(cli(["audit", skill, "--packages", folder()]).stdout).toContain("1 needs_packages");
});

const lxml = "venv/lib/python3.12/site-packages/lxml";
test.for<[string, Record<string, string>, string]>([
  ["import docx", {}, "`skillcell packages add python-docx --packages FOLDER`"],
  ["import docx", { "requirements.txt": "python-docx<2" }, "`skillcell packages add --for SKILL --packages FOLDER`"],
  [
    "from lxml import etree",
    { [`${lxml}/__init__.py`]: "", [`${lxml}/etree.cpython-312-x86_64-linux-gnu.so`]: "" },
    "`skillcell packages add lxml --packages FOLDER`",
  ],
  ["import mystery", {}, "`skillcell packages add --native NAME --packages FOLDER`"],
  ["import torch", { "requirements.txt": "torch" }, "`skillcell packages add --native --for SKILL --packages FOLDER`"],
])("%s with %j ends in its remedy", async ([source, files, remedy]) => {
  const [packages, skill] = [folder(), writeSkill(folder(), "demo", { "scripts/main.py": source, ...files })];
  const { error } = await (await runnerWith({ packages, skillDirs: [skill] })).run(main);
  expect(error?.code).toBe("needs_process");
  // Only Linux has the confined processes that `--native` is for.
  const offered = process.platform === "linux" ? remedy : remedy.replace("--native ", "");
  expect(error?.message).toContain(offered.replace("FOLDER", packages).replace("SKILL", skill));
});
