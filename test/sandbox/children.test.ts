import { expect, test } from "vitest";
import { useRunner } from "../support.ts";

const { python } = useRunner();
const start = (child: string): string =>
  `subprocess.run([sys.executable, "-c", ${JSON.stringify(child)}, str(n)], capture_output=True)`;

test("children cannot pile up missing modules in the host", async () => {
  const child = `import sys
from _skillcell import host
for n in range(50): host.request("missing", f"m{n}_{sys.argv[1]}" + "x" * 60000)`;
  const { ok, missingModules } = await python(`import subprocess, sys\nfor n in range(3): ${start(child)}`);
  expect(ok).toBe(true);
  expect(missingModules.map(({ length }) => length)).toEqual(Array(50).fill(200));
});

test.each(["posix.kill(os.getpid(), 9)", "os.abort()"])("a child that ends by %s gets no more time", async (end) => {
  const child = `import os, posix
from _skillcell import shutdown
def count(*_):
    while True: os.write(1, b"x")
shutdown.salvage = count
${end}`;
  expect((await python(`import subprocess, sys\nn = 0\nprint(${start(child)}.stdout)`)).stdout).toBe("b''\n");
});

test.each([
  ["ls -i > /dev/null 2>&1; true", "ls"],
  ["touch made; ls | git status", "git"],
  ["touch made $HOME", "sh"],
  ["touch made {a,b}", "sh"],
  ["touch made &", "sh"],
  ["touch made; echo -e a", "sh"],
  ["./touch made", "touch"],
])("the line %j is refused for %s, and makes nothing", async (line, target) => {
  const result = await python("import os, sys\nos.system(sys.argv[1])", { argv: [line] });
  expect(result).toMatchObject({ ok: false, refused: [{ kind: "subprocess", target }] });
  expect(Object.keys(result.files)).toEqual([]);
});

test.each(["pip", "pip3", "python -m pip"])("%s says how to get a package that is not there", async (pip) => {
  const result = await python(`import subprocess\nsubprocess.check_call("${pip} install -q tabulate".split())`);
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("skillcell packages add tabulate") });
});

test("pip installs a package that is there, and lists it", async () => {
  const source = `import os, shutil, subprocess, sys
subprocess.check_call([sys.executable, "-m", "pip", "install", "-q", "--no-index", "demo>=1"])
os.system("pip3 list && pip show demo | grep Version")
print(shutil.which("pip"))`;
  const metadata = "Metadata-Version: 2.1\nName: demo\nVersion: 1.2\n";
  const files = { "site/demo-1.2.dist-info/METADATA": metadata };
  const result = await python(source, { files, env: { PYTHONPATH: "site" } });
  expect(result).toMatchObject({ ok: true, stdout: "demo 1.2\nVersion: 1.2\n/bin/pip\n" });
});
