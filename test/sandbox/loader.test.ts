import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { useRunner } from "../support.ts";
import { localSandbox } from "./support.ts";

const { run } = localSandbox({ tracked: true });
const onDisk = useRunner();
const seen = (module: string) => `import sys\nprint(${JSON.stringify(module)} in sys.modules)\n`;

test("the stdlib modules that a script opens with are loaded ahead, and show only once it imports them", () => {
  const isQuick = "import time\nprint(time.process_time() < 0.0005)";
  expect(run(`import sys\nbefore = "asyncio" in sys.modules\nimport asyncio\n${isQuick}, print(before)`).stdout).toBe(
    "True\nFalse\n",
  );
  expect(run(`print(end="")\nimport asyncio\n${isQuick}`).stdout).toBe("False\n");
  expect(run(seen("asyncio") + seen("json")).stdout).toBe("False\nFalse\n");
});

test("a run from the kept state is the same as the run that made it, and as one that keeps nothing", () => {
  const source = "from email import message\nimport time\nprint(id(message.Message()), time.time_ns())";
  const first = run(source);
  expect(run(source)).toEqual(first);
  expect(first.ending).toEqual({ kind: "exit", code: 0 });
  expect(run(source)).toEqual(first);
  expect(localSandbox().run(source)).toEqual(first);
});

test("an import that prints or draws entropy happens in the run itself", () => {
  expect(run("print('first')\nimport this").stdout).toMatch(/^first\nThe Zen of Python/);
  expect(run(`${seen("multiprocessing")}import multiprocessing`).stdout).toBe("False\n");
});

test("an import that fails does so at its own line", () => {
  const { stdout, stderr } = run("print('first')\nfrom json import nothing");
  expect([stdout, stderr]).toEqual(["first\n", expect.stringMatching(/line 2.*ImportError/s)]);
});

test("an edit that keeps a settled file's size and time is seen by the next run", async () => {
  const request = onDisk.add({ "scripts/main.py": "import helper\nprint(1)", "scripts/helper.py": "print(1)" });
  await sleep(2100);
  for (const _ of [1, 2]) expect((await onDisk.run(request)).stdout).toBe("1\n1\n");
  for (const name of ["main.py", "helper.py"]) {
    const path = join(onDisk.root, request.skill, "scripts", name);
    const { atime, mtime } = statSync(path);
    writeFileSync(path, readFileSync(path, "utf8").replace("1", "2"));
    utimesSync(path, atime, mtime);
  }
  expect((await onDisk.run(request)).stdout).toBe("2\n2\n");
});

test.each([
  "sys.path.insert(0, lib)",
  "sys.path[:0] = [lib]",
  "sys.path = [lib] + sys.path",
  "sys.path.insert(1, lib + sys.argv[1])",
])("after %s, a module there hides the stdlib's, as it does natively", (change) => {
  const source = `import os, sys, json\nlib = os.path.dirname(__file__) + "/lib"\n${change}
import calendar, tomllib, json\nprint(calendar.own, tomllib.own, json.dumps(1))`;
  const beside = { "lib/calendar.py": "own = 1", "lib/tomllib/__init__.py": "own = 2", "lib/json.py": "" };
  for (const _ of [1, 2]) expect(run(source, undefined, { beside, argv: [""] }).stdout).toBe("1 2 1\n");
});

test("a folder that comes after the stdlib, or hides nothing, leaves the preloaded modules", () => {
  const source = `import sys\nsys.path.append(sys.path[0] + "/lib")\nsys.path.insert(0, sys.path[0] + "/other")\nimport calendar, time\nprint(time.process_time() < 0.0002)`;
  expect(run(source, undefined, { beside: { "lib/calendar.py": "", "other/mine.py": "" } }).stdout).toBe("True\n");
});
