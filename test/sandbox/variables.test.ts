/** Python's own start-up variables, against native Python. */

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { needPython } from "../backends/process/support.ts";
import { scratchFolder, writeSkill } from "../support.ts";

const SHOW = `import sys, warnings
def attempt(work):
    try: return ascii(work())
    except Exception as error: return type(error).__name__
print(attempt(lambda: warnings.warn("w")), sys.warnoptions, attempt(lambda: len(str(10**5000))))
print([(one.encoding, one.errors) for one in (sys.stdin, sys.stdout, sys.stderr)], attempt(sys.stdin.read))
print(attempt(lambda: sys.stdout.write("é€")))
`;
const CHILD = "import subprocess, sys\nsys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))";
const dir = writeSkill(scratchFolder(), "s", { "main.py": "import sibling", "sibling.py": SHOW, "child.py": CHILD });
const runner = await createRunner({ skillDirs: [dir], workers: 1 });
afterAll(() => runner.close());

const settings: Record<string, string>[] = [
  {},
  { PYTHONOPTIMIZE: "0" },
  { PYTHONWARNINGS: "error" },
  { PYTHONWARNINGS: "error,ignore::UserWarning" },
  { PYTHONINTMAXSTRDIGITS: "0" },
  { PYTHONIOENCODING: "ascii" },
  { PYTHONIOENCODING: "US-ASCII:backslashreplace" },
  { PYTHONIOENCODING: ":replace" },
  { PYTHONSAFEPATH: "1" },
];
test.for(settings)("%j acts on a script's imports, code and a child as it does natively", async (env, context) => {
  const python = needPython(context, 14);
  const requests: [string[], object][] = [
    [[join(dir, "main.py")], { script: "main.py" }],
    [["-c", SHOW], { code: SHOW }],
    ...[[], ["-E"], ["-Wignore"]].map((options): [string[], object] => {
      const argv = [...options, "-c", SHOW];
      return [argv, { script: "child.py", argv }];
    }),
  ];
  for (const [args, request] of requests) {
    const base = { PATH: process.env.PATH, LANG: "C.UTF-8", PYTHONDONTWRITEBYTECODE: "1" };
    const native = spawnSync(python, args, { env: { ...base, ...env }, input: "é", encoding: "utf8" });
    const result = await runner.run({ skill: "s", ...request, env, stdin: "é" });
    expect([result.exitCode, result.stdout], args[0]).toEqual([native.status, native.stdout]);
  }
});

test.each([
  ["PYTHONOPTIMIZE", "1"],
  ["PYTHONDEVMODE", "1"],
  ["PYTHONWARNINGS", "ignore::sibling.Warning"],
  ["PYTHONINTMAXSTRDIGITS", "5"],
  ["PYTHONIOENCODING", "nonsense"],
])("%s=%s fails with the cause, before the script starts", async (name, value) => {
  const result = await runner.run({ code: "print(1)", env: { [name]: value } });
  expect(result).toMatchObject({ ok: false, stdout: "", error: { message: expect.stringContaining(name) } });
});

test("a child that cannot have its variable is a refusal", async () => {
  const code = "import subprocess, sys\nsubprocess.run([sys.executable, '-c', ''], env={'PYTHONOPTIMIZE': '1'})";
  const refused = [{ kind: "subprocess", target: "python with PYTHONOPTIMIZE=1" }];
  expect(await runner.run({ code })).toMatchObject({ ok: false, refused });
});
