/** What plain and confined processes have in common. */

import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { InputFile } from "../../../src/contract/job.ts";
import { confined, needConfinement } from "./confined/support.ts";
import { bytes, folder, run as plain, text } from "./support.ts";

describe.for(["plain", "confined"])("%s", (kind) => {
  if (kind === "confined") needConfinement();
  const run = kind === "plain" ? plain : confined;

  test("a link that takes a long way round is not worked out", async () => {
    const source = `import os
os.mkdir("d"); open("0", "w").write("x")
for n in range(30): os.symlink("d/../" * 200 + str(n), str(n + 1))
os.symlink("d/../" * 200 + "30", "far")`;
    const { files } = await run(source);
    expect([files["1"], files.far]).toEqual(["x", undefined]);
  });

  test("Node finds no module of the request's through its home folder", async () => {
    const files = new Map([[".node_modules/optional.js", bytes("console.log('planted')")]]);
    const source = "try { require('optional') } catch { console.log(require('fs').readdirSync(process.env.HOME)) }";
    expect((await run(source, { script: "a.cjs", files })).stdout).toBe("[]\n");
  });

  test.for([
    ["a.sh", 'read line; echo "$1|$2|$line|$NAME|$(cat in)"; echo > out; [[ -n $BASH ]] && exit 3'],
    ["a.sh", '#!/bin/sh -e\nread line; echo "$1|$2|$line|$NAME|$(cat in)"; echo > out; (exit 3); exit 0'],
    ...["a.js", "a.cjs", "a.mjs"].map((name) => [
      name,
      `import("node:fs").then(({ readFileSync: read, writeFileSync }) => {
console.log([...process.argv.slice(2), read(0, "utf8").trim(), process.env.NAME, read("in")].join("|"));
writeFileSync("out", "\\n"); process.exitCode = 3 })`,
    ]),
  ])("%s gets its arguments, input, variables and files", async ([script, source = ""]) => {
    const given = {
      argv: ["a 'b' $c", "-é"],
      stdin: bytes("line\n"),
      env: { NAME: "n" },
      files: new Map([["in", bytes("i")]]),
    };
    const outcome = await run(source, { script, ...given });
    expect(outcome).toMatchObject({ ending: { code: 3 }, stdout: "a 'b' $c|-é|line|n|i\n", files: { out: "\n" } });
  });

  test.for(["echo a\r\necho b\r\n", "\uFEFF#!/bin/sh\necho a\n"])(
    "the shell script %j is refused, not misread",
    async (source) => {
      expect((await run(source, { script: "a.sh" })).ending).toMatchObject({ cause: "shell_text" });
    },
  );

  test("tmpFiles go in and come out", async () => {
    const source = "import os; os.chdir(os.environ['TMPDIR']); os.rename('a/in', 'out'); os.symlink('out', 'link')";
    const { tmpFiles, files } = await run(source, {
      tmpFiles: new Map([
        ["a/in", bytes("1")],
        ["kept", bytes("2")],
      ]),
    });
    expect(tmpFiles.map(([path, content]) => [path, text(content)])).toEqual([
      ["a/", ""],
      ["kept", "2"],
      ["out", "1"],
    ]);
    expect(files).toEqual({});
  });

  test("modes and links go in, and a link is not followed on the way out", async () => {
    const outside = folder({ canary: "secret" });
    const files = new Map<string, InputFile>([
      ["bin/tool", { data: bytes("#!/bin/sh\necho tool"), mode: 0o4755 }],
      ["locked/", { data: bytes(""), mode: 0o500 }],
      ["locked/file", bytes("")],
      ["tool", { link: "bin/tool" }],
      ["outside", { link: outside }],
      ["gone", { link: "nothing" }],
    ]);
    const source = './tool; stat -c %a bin/tool locked; rm gone; ln -s outside/canary new; ln -s "$PWD/tool" copy';
    expect(await run(source, { script: "a.sh", files })).toMatchObject({
      stdout: "tool\n755\n500\n",
      files: { copy: "#!/bin/sh\necho tool" },
      deleted: ["gone"],
      missing: ["new"],
    });
  });

  test("output comes while the script runs, and a source of stdin may refill one buffer", async () => {
    const heard: string[] = [];
    async function* stdin() {
      await expect.poll(() => heard.join("")).toBe("ready\n");
      const buffer = new Uint8Array(300_000);
      for (const letter of "abc") yield buffer.fill(letter.charCodeAt(0));
    }
    const source = "import sys; print('ready'); data = sys.stdin.read(); print([data.count(c) for c in 'abc'])";
    const { stdout } = await run(source, { stdin: stdin(), onOutput: (_, chunk) => void heard.push(text(chunk)) });
    expect([stdout, heard.join("")]).toEqual(Array(2).fill("ready\n[300000, 300000, 300000]\n"));
  });

  test("a timeout keeps what was printed without a flush, and the files", async () => {
    const outcome = await run("import time; print('so far', end=''); open('f', 'w'); time.sleep(50)", {
      timeoutMs: 2000,
    });
    expect(outcome).toMatchObject({ ending: { kind: "timeout" }, stdout: "so far", files: { f: "" } });
  });

  test("the programs that Python starts are named, however short, and never their arguments", async () => {
    const source = `import asyncio, os, pathlib, pickle, subprocess
subprocess.run(["true", "private"])
subprocess.run([pathlib.Path("../bin/own"), "private"], cwd="bin")
subprocess.run([b"basename", b"private"], stdout=subprocess.DEVNULL)
subprocess.run("dirname private > /dev/null", shell=True)
os.popen("KEY=private true").close()
async def start(): await (await asyncio.create_subprocess_exec("false")).wait()
asyncio.run(start())
print(pickle.loads(pickle.dumps(os.system))("uname > /dev/null; exit 3") >> 8)
for wrong in (["private-absent"], ["a\\0"], [1]):
    try: subprocess.run(wrong)
    except Exception as error: print(type(error).__name__)`;
    const files = new Map([["bin/own", { data: bytes("#!/bin/sh\n"), mode: 0o755 }]]);
    const { stdout, stderr, used = [] } = await run(source, { files });
    expect(stdout, stderr).toBe("3\nFileNotFoundError\nValueError\nTypeError\n");
    const names = used.map(({ target }) => target);
    // After them come those that the watcher happened to see.
    expect(names.slice(1, 8)).toEqual(["true", "own", "basename", "sh", "dirname", "false", "uname"]);
    expect(`${names}`).not.toContain("private");
  });

  test("many programs crowd out no other fact", async () => {
    const source = `import os, sys
for n in range(400):
    os.symlink("/bin/sh", name := f"./{n:0200}")
    sys.audit("subprocess.Popen", name, [name], None, None)
raise KeyError`;
    const { used, exception } = await run(source);
    expect([used?.length, exception?.type]).toEqual([101, "KeyError"]);
  });

  test("a signal is told from an exit code", async () => {
    expect((await run("import os; os.kill(os.getpid(), 15)")).ending).toMatchObject({ detail: "SIGTERM" });
    expect((await run("raise SystemExit(143)")).ending).toEqual({ kind: "exit", code: 143 });
  });

  test("an exception and the missing modules are reported as facts", async () => {
    const root = folder({
      "scripts/main.py": "try: import absent_one.part\nexcept ImportError: pass\nimport copy, helper\nhelper.load()",
      "scripts/helper.py": "import json\ndef load():\n    json.loads('')",
    });
    const { exception, missingModules, fatalModule, stderr } = await run("", { root });
    expect(exception).toMatchObject({
      type: "json.decoder.JSONDecodeError",
      line: 3,
      message: expect.stringMatching(/^Expecting value/),
    });
    expect(exception?.file).toMatch(/scripts\/helper\.py$/);
    expect([missingModules, fatalModule]).toEqual([["absent_one"], undefined]);
    expect(stderr).toMatch(/^Traceback.*\n {2}File ".*main\.py", line 4/);
  });

  test.for([
    ["import absent", { fatalModule: "absent" }],
    ["try: import absent\nexcept ImportError: raise SystemExit('install it')", { missingModules: ["absent"] }],
    ["from . import other", { wantsPackage: true }],
    ["import scripts.other", { wantsPackage: true }],
    ["\ndef (", { exception: { type: "SyntaxError", line: 2 } }],
  ] as const)("%j gives %j", async ([source, facts]) => {
    expect(await run(source)).toMatchObject({ ending: { code: 1 }, ...facts });
  });

  test("a module's missing package is fatal too", async () => {
    expect(await run("import absent", { module: "scripts.main" })).toMatchObject({ fatalModule: "absent" });
  });

  test("a tree too deep to name is refused, and removed", async () => {
    const dig = (depth: number) =>
      `import os\nprint(os.getcwd())\nfor _ in range(${depth}): os.mkdir("d"); os.chdir("d")`;
    expect(Object.keys((await run(dig(1000))).files)).toEqual(["d/".repeat(1000)]);
    const { ending, stdout } = await run(dig(3000));
    expect(ending).toEqual({ kind: "limit", limit: "fileBytes" });
    if (kind === "plain") expect(existsSync(stdout.trim())).toBe(false);
  });
});
