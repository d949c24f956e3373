import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { auditorDir, auditSkill } from "../../src/authoring/index.ts";
import { E, fail } from "../../src/contract/errno.ts";
import { DiskSource } from "../../src/files/disk.ts";
import { createRunner } from "../../src/index.ts";
import { folder } from "../skills/support.ts";

const runner = await createRunner({ skillDirs: [auditorDir], workers: 1 });
afterAll(() => runner.close());

async function audit(source: string, files: Record<string, string> = {}) {
  const reports = await auditSkill(runner, folder({ "scripts/main.py": source, ...files }));
  const { verdict, findings = [] } = reports.find(({ script }) => script === "scripts/main.py") ?? {};
  return [
    verdict,
    ...findings.map(({ file, line, kind, name }) => `${file}:${line} ${kind} ${name}`.replace("scripts/main.py:", "")),
  ];
}

test.each([
  ["import json, sqlite3, urllib.parse\n# subprocess.run()\nprint('os.system(1)')", ["fits"]],
  ["\uFEFFimport asyncio\r\nfrom concurrent.futures import ThreadPoolExecutor\r\n", ["fits"]],
  ["raise SystemExit('never run')", ["fits"]],
  ["import subprocess\ndef f(p: subprocess.Popen): raise subprocess.SubprocessError", ["fits"]],
  ["from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n import numpy", ["fits"]],
  ["import subprocess as sp\n\nsp.run([]).stdout", ["needs_process", "3 subprocess subprocess.run"]],
  ["from urllib.request import urlopen as get\nget(x)", ["needs_process", "2 network urllib.request.urlopen"]],
  ["from os import *\nsystem('x')", ["needs_process", "2 subprocess os.system"]],
  ["import threading\nthreading.Lock()\nthreading.Thread()", ["fits"]],
  ["import ctypes", ["needs_process", "1 native_code ctypes"]],
  ["import winreg", ["needs_process", "1 unavailable_module winreg"]],
  ["import requests", ["needs_process", "1 missing_package requests", "1 network requests"]],
  ["__import__('yaml')", ["needs_packages", "1 missing_package yaml"]],
  ["try:\n import yaml\nexcept ImportError:\n yaml = None", ["may_fit", "2 missing_package yaml"]],
  ["import sys\ntry:\n import yaml\nexcept ImportError:\n sys.exit(1)", ["needs_packages", "3 missing_package yaml"]],
  ["exec(input())", ["may_fit", "1 dynamic_code exec"]],
  ["\ndef f(:", ["invalid", "2 syntax_error invalid syntax"]],
])("%j", async (source, expected) => expect(await audit(source)).toEqual(expected));

test("follows the skill's own modules, but not their main blocks", async () => {
  const files = {
    "scripts/lib/__init__.py": "from . import shell",
    "scripts/lib/shell.py": "import os, main\nos.popen('x')\nif __name__ == '__main__':\n import numpy",
    "core/util.py": "",
  };
  expect(await audit("import lib\nfrom core import util", files)).toEqual([
    "needs_process",
    "scripts/lib/shell.py:2 subprocess os.popen",
  ]);
});

test("tells pure packages in the venv from those that need native code", async () => {
  const installed = (name: string, file: string, requires = "") => ({
    [`.venv/lib/python3.14/site-packages/${name}/${file}`]: "",
    [`.venv/lib/python3.14/site-packages/${name}-1.dist-info/RECORD`]: `${name}/${file},,\n`,
    [`.venv/lib/python3.14/site-packages/${name}-1.dist-info/METADATA`]: `Name: ${name}\nVersion: 1\n${requires}`,
  });
  const files = {
    ...installed("pure", "__init__.py", 'Requires-Dist: fast_core; extra == "speed"\n'),
    ...installed("front", "__init__.py", "Requires-Dist: fast-core>=1\n"),
    ...installed("fast_core", "core.so"),
  };
  expect(await audit("import pure", files)).toEqual(["fits", "1 installed_package pure"]);
  expect(await audit("import front", files)).toEqual([
    "needs_process",
    "1 installed_package front",
    "1 native_code front",
  ]);
});

test("counts only the packages that the sandbox would import", async () => {
  const files = { "venv/lib/python3.9/site-packages/old.py": "", "venv/lib/python3.14/site-packages/new.py": "" };
  expect(await audit("import new", files)).toEqual(["fits", "1 installed_package new"]);
  expect(await audit("import old", files)).toEqual(["needs_packages", "1 missing_package old"]);
});

test("a venv that cannot be read is named", async () => {
  const { list } = DiskSource.prototype;
  const spy = vi.spyOn(DiskSource.prototype, "list").mockImplementation(function (this: DiskSource, path) {
    return path === "venv" ? fail(E.ACCES) : list.call(this, path);
  });
  onTestFinished(() => spy.mockRestore());
  await expect(audit("pass", { "venv/pyvenv.cfg": "" })).rejects.toThrow(/The venv in .* cannot be read/);
});

test("names other scripts, and leaves out templates and inner skills", async () => {
  const dir = folder({ "scripts/a.rb": "", "assets/t.py": "{{ x", "inner/SKILL.md": "", "inner/scripts/b.py": "" });
  expect(await auditSkill(runner, dir)).toEqual([{ script: "scripts/a.rb", verdict: "not_python", findings: [] }]);
});

test.each([
  [
    "run.sh",
    "set -e\nf() { jq .; }\nx=$(git log | f)\ncurl -s $x; git gc",
    ["2 subprocess jq", "3 subprocess git", "4 network curl"],
  ],
  ["scripts/a.sh", 'eval "$1"\nexec pandoc "$@"', ["1 dynamic_code eval", "2 subprocess pandoc"]],
  ["a.cjs", "// fetch(1)\nrequire('fs'); require('node:child_process')\nreturn", ["2 subprocess child_process"]],
  ["a.js", "import a from '@x/y/z'\nimport './b.js'\nawait fetch(a)", ["1 missing_package @x/y", "3 network fetch"]],
  ["scripts/a.mjs", "\uFEFF#!/usr/bin/env node\r\nexport * from 'here'\r\n", ["2 installed_package here"]],
])("%s needs a process: %j", async (script, source, expected) => {
  const [report] = await auditSkill(runner, folder({ [script]: source, "node_modules/here/index.js": "" }));
  expect(report).toMatchObject({ script, verdict: "needs_process" });
  expect(report?.findings.map(({ line, kind, name }) => `${line} ${kind} ${name}`)).toEqual(expected);
});

test.each([
  ["a.sh", "echo\necho 'a", 2],
  ["a.sh", "echo\r\n", 1],
  ["a.js", "import 'fs'\n\nlet = = 1", 3],
])("%s is invalid: %j", async (script, source, line) => {
  expect(await auditSkill(runner, folder({ [script]: source }))).toMatchObject([
    { verdict: "invalid", findings: [{ kind: "syntax_error", line }] },
  ]);
});
