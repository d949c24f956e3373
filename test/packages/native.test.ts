import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRegistry, createRunner } from "../../src/index.ts";
import { PackageFolder } from "../../src/packages/folder.ts";
import { createSession } from "../../src/tools/index.ts";
import { confined, needConfinement } from "../backends/process/confined/support.ts";
import { folder } from "../backends/process/support.ts";
import { cli, writeSkill } from "../support.ts";
import { setUp } from "./index-server.ts";
import { wheel } from "./support.ts";

needConfinement();

const WASM = "cp314-cp314-pyemscripten_2026_0_wasm32";
const HOST = "py3-none-manylinux2014_x86_64.manylinux2014_aarch64";
const both = (name: string, version: string) => ({
  ...wheel(name, { version, tag: WASM }),
  ...wheel(name, { version, tag: HOST }),
});
const tool = wheel("tool", {
  requires: ["engine", 'linux_only; sys_platform == "linux"'],
  files: {
    "tool/__init__.py": "import engine, linux_only\ndef main(): print('tool', engine.version)",
    "tool/__main__.py": "import tool; tool.main()",
    "tool-1.0.dist-info/entry_points.txt": "[console_scripts]\r\ntool = tool:main\r\nenv = tool:main\r\n",
    "tool-1.0.data/scripts/old-tool": "#!python\nimport tool; tool.main()",
  },
});
const wheels = {
  ...both("fast", "1.0"),
  ...wheel("fast", { version: "2.0", tag: HOST }),
  ...tool,
  ...wheel("engine", { tag: HOST }),
  ...wheel("engine", { version: "2.0", tag: "py3-none-win_amd64" }),
  ...wheel("linux_only"),
};

test("--native gets the sandbox's versions and what only the host can have, and a copy of it works", async (context) => {
  const { packages, dir, held } = await setUp(context, wheels);
  expect(await packages("add", "fast", "tool")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("add --native"),
  });
  expect(await packages("add", "--native", "fast", "tool")).toMatchObject({ code: 0 });
  expect(held()).toEqual(["fast-1.0"]);
  expect((await packages("list")).stdout.replace(/ +/g, " ")).toBe(
    "fast 1.0\nengine 1.0 (native)\nfast 1.0 (native)\nlinux-only 1.0 (native)\ntool 1.0 (native)\n",
  );

  const copy = folder();
  cpSync(dir, copy, { recursive: true });
  const [original, copied] = [await new PackageFolder(dir).current(), await new PackageFolder(copy).current()];
  expect(copied?.digest).toBe(original?.digest);
  const source = `import fast, subprocess
print(fast.version, flush=True)
subprocess.run("tool && old-tool && python -m tool && env echo the system wins", shell=True, check=True)`;
  expect(await confined(source, { packages: copied })).toMatchObject({
    stdout: "1.0\ntool 1.0\ntool 1.0\ntool 1.0\nthe system wins\n",
  });

  const [engine = ""] = readdirSync(join(dir, "native"));
  writeFileSync(join(dir, "native", engine), "changed");
  expect((await packages("list")).stderr).toMatch(/native\/engine.* does not match its hash.*packages add/);
  for (const name of readdirSync(dir)) if (name !== "pylock.toml") rmSync(join(dir, name), { recursive: true });
  expect(await packages("add")).toMatchObject({ code: 0 });
  expect((await new PackageFolder(dir).current())?.digest).toBe(original?.digest);

  expect((await packages("remove", "engine")).stderr).toContain("tool needs engine");
  await packages("remove", "tool");
  expect(readdirSync(join(dir, "native"))).toEqual([`fast-1.0-${HOST}.whl`]);
  expect((await new PackageFolder(dir).current())?.digest).not.toBe(original?.digest);
  await packages("remove", "--native");
  expect([readdirSync(join(dir, "native")), held()]).toEqual([[], ["fast-1.0"]]);
}, 90_000);

test("a session's lines can ask for and run what only a confined process has", async (context) => {
  const { packages, dir } = await setUp(context, wheels);
  await packages("add", "--native", "tool");
  const skillDirs = [writeSkill(folder(), "s", { "scripts/x.py": "import tool; tool.main()" })];
  const options = { skillDirs, packages: dir, policy: { version: 1, code: { process: "confined" } } } as const;
  const runner = await createRunner({ ...options, workers: 1 });
  context.onTestFinished(() => runner.close());
  const session = createSession({ runner, registry: createRegistry(options) });
  session.activate("s");
  const sh = async (command: string) => (await session.call("Bash", { command })).text;
  expect(await sh("uv run --with tool scripts/x.py")).toBe("tool 1.0");
  expect(await sh("python scripts/x.py\npython -m tool")).toBe("tool 1.0\ntool 1.0");
  expect(await sh("uv run --with absent scripts/x.py")).toContain(`skillcell packages add absent --packages ${dir}`);
  expect(await sh("uv pip install -q --system tool && uv run --with tool python -m tool")).toBe("tool 1.0");
  expect(await sh("uv run --with seaborn tool")).toContain("packages add --native seaborn");
  const cell = async (code: string) => (await session.call("run_python", { code })).text;
  expect(await cell("import tool")).toMatch(/has it for confined processes.*with python in Bash/);
  expect(await cell("import playwright")).toMatch(/add --native playwright.*with python in Bash/);
});

test("later adds keep the host in step, and say where it has another version or none", async (context) => {
  const { packages } = await setUp(context, {
    ...both("fast", "1.0"),
    ...wheel("odd", { tag: WASM }),
    ...wheel("odd", { version: "0.9", tag: HOST }),
    ...wheel("alone", { tag: WASM }),
  });
  await packages("add", "--native", "fast");
  const { code, stdout, stderr } = await packages("add", "odd", "alone");
  expect([code, stdout]).toEqual([1, expect.stringContaining("+ alone 1.0\n+ odd 0.9 (native)\n+ odd 1.0\n")]);
  expect(stderr).toMatch(/odd is 1.0 in the sandbox.* and 0.9 there/);
  expect(stderr).toMatch(/Left out: There is no wheel for the host's python3.* of alone/);
  expect((await packages("add", "nowhere")).stderr).toContain("Nothing was changed.");
}, 90_000);

test("the name of a wheel that came from a file is not sought on the index", async (context) => {
  const { packages, dir } = await setUp(context, wheel("inhouse", { tag: HOST }));
  const own = folder(both("inhouse", "1.0"));
  const { stderr } = await packages("add", "--native", join(own, `inhouse-1.0-${WASM}.whl`));
  expect([stderr, existsSync(join(dir, "native"))]).toEqual([expect.stringContaining("may be private"), false]);
  expect(await packages("add", join(own, `inhouse-1.0-${HOST}.whl`))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("+ inhouse 1.0 (native)"),
  });
}, 90_000);

test.for([
  ["the sandbox", "import pdfplumber", []],
  ["confinement", "import pdfplumber", ["--fallback", "confined"]],
  [
    "a child",
    "import os, sys; sys.exit(os.system('env python3 -c \"import pdfplumber\"') > 0)",
    ["--fallback", "confined"],
  ],
] as const)(
  "the remedy for a package that %s lacks succeeds",
  { timeout: 90_000 },
  async ([, source, flags], context) => {
    const { packages, dir } = await setUp(context, { ...wheels, ...wheel("pdfplumber", { requires: ["engine"] }) });
    const skill = writeSkill(folder(), "demo", { "scripts/main.py": source });
    const run = (...more: readonly string[]) =>
      cli(["run", "--skill-dir", skill, ...more, "demo", "main.py"], { env: { SKILLCELL_PACKAGES: dir } });
    const remedies = [...run(...flags).stderr.matchAll(/`skillcell (.*?) --packages/g)].map(([, words]) => words);
    expect(remedies).toEqual(["packages add --native pdfplumber"]);
    expect(await packages("add", "--native", "pdfplumber")).toMatchObject({ code: 0 });
    if (flags.length === 0) expect(run().stderr).toMatch(/has it for confined processes.* --fallback confined/);
    expect(run("--fallback", "confined")).toMatchObject({ code: 0 });
  },
);

test("a fallback that lacks a package also reports what the sandbox had found", () => {
  const source = `import fast, subprocess, sys
try: subprocess.run(["git", "diff"])
except OSError: pass
sys.exit("the second table is not closed")`;
  const skill = writeSkill(folder(), "demo", { "scripts/main.py": source });
  const flags = ["--skill-dir", skill, "--packages", folder(wheel("fast", { tag: WASM })), "--fallback", "confined"];
  const { backend, error } = JSON.parse(cli(["run", ...flags, "--json", "demo", "main.py"]).stdout);
  const found =
    'In the sandbox, which lacks another process, for "git", it exited with code 1.\nthe second table is not closed';
  expect([backend, error.message]).toEqual(["confined", expect.stringContaining(found)]);
  expect(cli(["run", ...flags, "demo", "main.py"]).stderr).toContain("the second table is not closed");
}, 60_000);
