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
