import { expect, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { granting } from "./support.ts";

const planted = "print('planted')";
const tree = {
  "helper.py": planted,
  "colorsys.py": planted,
  "scripts/helper.py": planted,
  "sitecustomize.py": planted,
};
const request = {
  files: tree,
  tmpFiles: tree,
  env: { PYTHONPATH: "/work:/tmp", PYTHONBREAKPOINT: "helper.f", UNITS: "imperial" },
};
const entry = { functions: ["f"], env: { UNITS: "metric" } };
const files = { "scripts/helper.py": "print('own')" };

test.for([
  ["PYTHONPATH", "import colorsys, helper"],
  ["the working directory", 'sys.path[:0] = ["", ".", "scripts", os.getcwd(), "/tmp"]\nimport colorsys, helper'],
  [
    "a way round",
    'sys.path[:0] = ["/skills/../work", "/"]\nimport helper\nassert not importlib.util.find_spec("work")',
  ],
])("a granted run loads nothing through %s", async ([, step]) => {
  const { run } = await granting(
    entry,
    `import importlib.util, os, sys\n${step}\nprint(os.environ["UNITS"], os.getenv("PYTHONBREAKPOINT"))`,
    { files },
  );
  expect(await run(request)).toMatchObject({ ok: true, stdout: "own\nmetric None\n" });
  expect(await run({ ...request, script: undefined, module: "scripts.helper" })).toMatchObject({ stdout: "own\n" });
});

test.for([
  'runpy.run_path("scripts/helper.py")',
  'importlib.machinery.SourceFileLoader("helper", "scripts/helper.py").get_code("helper")',
])("nor by its path: %s", async (step) => {
  const { run } = await granting(entry, `import importlib.machinery, runpy\n${step}`, { files });
  expect(await run(request)).toMatchObject({ stdout: "", error: { exception: { type: "ImportError" } } });
});

test("a run with no grant still can", async () => {
  const { run } = await granting({}, "import helper");
  expect((await run(request)).stdout).toBe("planted\n");
});

test("a child interpreter has the grant, and is sealed too", async () => {
  const source = `import subprocess, sys
for words in ["scripts/helper.py"], ["-m", "helper"], ["-c", "from skillcell import host; print(host.f())"]:
    print(subprocess.run([sys.executable, *words]).returncode, flush=True)`;
  const { run } = await granting(entry, source, { files, functions: { f: () => "called" } });
  expect((await run(request)).stdout).toBe("1\n1\ncalled\n0\n");
});

test.for([
  ["code is off", {}, { code: false }],
  ["code is off, since only what is listed may run", {}, { unlisted: "refuse" }],
  ["the policy gives it variables", { env: { TOKEN: "t" } }, {}],
])("a run that reaches nothing loads no request's code either, if %s", async ([, entry, policy]) => {
  const source = `import os, subprocess, sys
sys.path.insert(0, ".")
import colorsys, helper
print(os.getenv("PYTHONBREAKPOINT"), subprocess.run([sys.executable, "helper.py"]).returncode)`;
  const { run } = await granting(entry, source, { files, policy });
  expect(await run(request)).toMatchObject({ ok: true, stdout: "own\nNone 1\n" });
});

test("a request cannot pick a program from among a skill's installed packages", async () => {
  const scripts = ["venv/lib/python3.14/site-packages/tool/__main__.py", "node_modules/tool/cli.js", ".git/hooks/a.sh"];
  const installed = Object.fromEntries([...scripts, "lib/site-packages/tool.py"].map((path) => [path, planted]));
  const { run } = await granting(entry, "", { files: { ...installed, "venv/tool.py": planted } });
  const refused = { stdout: "", error: { code: "invalid_request", message: expect.stringContaining("installed") } };
  for (const script of Object.keys(installed)) expect(await run({ script })).toMatchObject(refused);
  expect(await run({ script: undefined, module: "venv.tool" })).toMatchObject(refused);
});

test("with code off, a skill in memory stays sealed though its entry names a process", async () => {
  const skills = {
    held: {
      "SKILL.md": "---\nname: held\ndescription: A test.\n---\n",
      ...files,
      "scripts/main.py": "import colorsys",
    },
  };
  const { run } = await granting({}, "", {
    skills,
    policy: { code: false, skills: { held: { process: "confined" } } },
  });
  const env = { PYTHONPATH: "/work" };
  expect(await run({ skill: "held", files: tree, env })).toMatchObject({ ok: true, backend: "sandbox", stdout: "" });
});

test.each([
  [".env", ""],
  ["scripts/.env.local", ""],
  [".env.example", "planted\n"],
])("with no policy, PYTHONPATH does not let a request's module read a skill's secrets (%s)", async (name, stdout) => {
  const files = {
    "SKILL.md": "---\nname: held\ndescription: A test.\n---\n",
    "scripts/main.py": "try: import helper\nexcept ImportError: pass",
  };
  await using runner = await createRunner({ skills: { held: { ...files, [name]: "KEY=1" } } });
  const result = await runner.run({ skill: "held", script: "main.py", files: tree, env: { PYTHONPATH: "/work" } });
  expect(result).toMatchObject({ ok: true, stdout });
});
