import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { emptyOutcome, type Outcome } from "../../src/contract/backend.ts";
import type { Job } from "../../src/contract/job.ts";
import { createRunner } from "../../src/index.ts";
import { trySandbox } from "../../src/run/fallback.ts";
import { needConfinement } from "../backends/process/confined/support.ts";
import { bytes, jobFor } from "../backends/process/support.ts";
import { cli, text, useRunner, writeSkill } from "../support.ts";

needConfinement();
const { python, run, root } = useRunner({ fallback: "confined" });
const without = useRunner();

const STARTS = "import subprocess; subprocess.run(['env', 'echo', 'program'])\n";

test("a script that fits stays in the sandbox, and its output is streamed once", async () => {
  const heard: string[] = [];
  const result = await python("print('a')", { onOutput: (_, chunk) => void heard.push(text(chunk) as string) });
  expect([result.backend, result.replay !== undefined, heard.join("")]).toEqual(["sandbox", true, "a\n"]);
});

test("output, stdin and files come once, from the confined run", async () => {
  const heard: string[] = [];
  async function* stdin() {
    const buffer = new Uint8Array(2);
    for (const code of [97, 98]) yield buffer.fill(code);
  }
  const source = `import sys; print(sys.stdin.read(), flush=True); open("log", "a").write("x")\n${STARTS}`;
  const result = await python(source, {
    stdin: stdin(),
    onOutput: (_, chunk) => void heard.push(text(chunk) as string),
  });
  expect(result).toMatchObject({ ok: true, backend: "confined", stdout: "aabb\nprogram\n", refused: [] });
  expect([heard.join(""), text(result.files.log), result.replay]).toEqual([result.stdout, "x", undefined]);
});

test.for([
  ["a swallowed refusal", `try: ${STARTS}except OSError:\n  while True: pass`],
  ["a search for a program", "import shutil; assert shutil.which('sh')"],
  ["a barrier between processes", "import multiprocessing; multiprocessing.Barrier(1)"],
  ["native code", "import ctypes; ctypes.CDLL(None).getpid()"],
])("%s falls back", async ([, source = ""]) => {
  expect(await python(source)).toMatchObject({ ok: true, backend: "confined" });
});

test("an ordinary failure and code do not fall back", async () => {
  expect(await python("1 / 0")).toMatchObject({ backend: "sandbox", error: { code: "script_failed" } });
  expect(await run({ code: STARTS })).toMatchObject({ backend: "sandbox", error: { code: "needs_process" } });
});

test("a package that confinement lacks too has --native as its remedy", async () => {
  const { backend, error } = await python(`${STARTS}import absent_package`);
  expect([backend, error?.code]).toEqual(["confined", "needs_process"]);
  expect(error?.summary).toMatch(/"absent_package".*skillcell packages add --native NAME/);
  expect(error?.summary).not.toMatch(/fallback/);
});

test("shell and JavaScript go straight there, and without it the narrowest remedy comes first", async () => {
  const files = { "scripts/a.sh": "echo sh", "b.mjs": "console.log('js')", "scripts/main.py": STARTS };
  expect(await python(files, { script: "a.sh" })).toMatchObject({ backend: "confined", stdout: "sh\n" });
  expect(await python(files, { script: "b.mjs" })).toMatchObject({ backend: "confined", stdout: "js\n" });
  for (const script of ["a.sh", "b.mjs", "main.py"]) {
    const { error } = await without.python(files, { script });
    expect(error).toMatchObject({
      code: "needs_process",
      message: expect.stringMatching(/--fallback.*--allow-process/),
    });
  }
});

test("a timeout after a refusal names that too", async () => {
  const source = `${STARTS}import urllib.request
while True:
  try: urllib.request.urlopen("https://api.example.test/")
  except OSError: pass`;
  const { error } = await python(source, { timeoutMs: 5000 });
  expect(error?.code).toBe("timeout");
  expect(error?.summary).toMatch(/kept trying.*It needs the network.*"network" in the policy/);
});

test("code that needs a package of the host's is told of --native and of real bash", async () => {
  const { error } = await without.run({ code: "import onnxruntime" });
  expect(error?.summary).toMatch(/packages add --native onnxruntime.*"code": {"process":"confined"}/);
});

test("a remedy quotes a skill's name for the shell", async () => {
  writeSkill(without.root, "spaced", { "SKILL.md": "---\nname: Two Words\ndescription: A skill.\n---\n", "a.sh": "" });
  const { error } = await without.run({ skill: "Two Words", script: "a.sh" });
  expect(error?.message).toContain("--allow-process 'Two Words'.");
});

const question = { kind: "http", payload: bytes("") } as const;
const refusal = { kind: "subprocess", target: "git" } as const;
const refused: Outcome = { ...emptyOutcome({ kind: "exit", code: 1 }), refused: [refusal] };

test.for(["request first", "refusal first"])("no effect happens twice: %s", async (order) => {
  const events: string[] = [];
  const job = jobFor("", {
    onOutput: () => void events.push("output"),
    outside: async () => bytes(`${events.push("request")}`),
  });
  const next = await trySandbox(job, async ({ onOutput, onRefused, outside, signal }: Job) => {
    onOutput?.("stdout", bytes("a"));
    if (order === "refusal first") onRefused?.(refusal);
    await outside?.(question, signal as AbortSignal);
    onRefused?.(refusal);
    expect(signal?.aborted).toBe(order === "refusal first");
    return refused;
  });
  expect([next, events]).toEqual(
    order === "request first" ? [refused, ["output", "request"]] : [{ ...job, home: "/work" }, []],
  );
});

test("the command passes its stdin on, and leaves it alone if the script reads none", () => {
  const skill = writeSkill(root, "cli", {
    "cat.sh": "cat",
    "none.sh": "echo none",
    "read.py": `print(input())\n${STARTS}`,
  });
  const flags = ["--skill-dir", skill, "--fallback", "confined"];
  expect(cli(["run", "cli", "read.py", ...flags], { input: "a\n" })).toMatchObject({ code: 0, stdout: "a\nprogram\n" });
  const line = `run() { "$0" dist/cli.js run cli $1 ${flags.join(" ")}; }; both() { read _; run none.sh; run cat.sh; }
printf '1\\n2\\n' | tee "$1" | both; both < "$1"`;
  const printed = execFileSync("sh", ["-c", line, process.execPath, `${root}/lines`], { encoding: "utf8" });
  expect(printed).toBe("none\n2\nnone\n2\n");
});

test("doctor tries each backend", () => {
  const works = (env = {}) =>
    Object.fromEntries(
      JSON.parse(cli(["doctor", "--json"], { env }).stdout).map((check: { name: string }) => [check.name, check]),
    );
  expect(works()).toMatchObject({
    sandbox: { works: true },
    confinement: { works: true },
    "confined Python": { works: true },
    bash: { works: true },
  });
  expect(works({ PATH: root })).toMatchObject({
    sandbox: { works: true },
    confinement: { works: false, detail: expect.stringContaining("apt install bubblewrap") },
  });
});

test("the policy confines a skill from the start, and its variables are never dropped", async () => {
  const skill = writeSkill(root, "listed", { "a.sh": "echo $PYTHONPATH $BASH_ENV", "a.py": "print(1)" });
  const entry = { process: "confined", env: { PYTHONPATH: "policy" } } as const;
  const runner = await createRunner({ skillDirs: [skill], policy: { version: 1, skills: { listed: entry } } });
  onTestFinished(() => runner.close());
  const env = { PYTHONPATH: "request", BASH_ENV: "request" };
  expect(await runner.run({ skill: "listed", script: "a.sh", env })).toMatchObject({ stdout: "policy\n" });
  expect(await runner.run({ skill: "listed", script: "a.py" })).toMatchObject({ ok: true, backend: "confined" });
});

test("a script with secrets never becomes a process", async () => {
  const skill = writeSkill(root, "keyed", { "a.sh": "env", "a.py": STARTS });
  const entry = { network: ["a.example.com"], secrets: { KEY: { value: "hidden", hosts: ["a.example.com"] } } };
  const policy = { version: 1, skills: { keyed: entry } } as const;
  const runner = await createRunner({ skillDirs: [skill], policy, fallback: "confined" });
  onTestFinished(() => runner.close());
  for (const script of ["a.sh", "a.py"]) {
    const { backend, error } = await runner.run({ skill: "keyed", script });
    expect([backend, error?.code]).toEqual(["sandbox", "needs_process"]);
    expect(error?.message).not.toMatch(/--fallback/);
  }
});
