import { join } from "node:path";
import { expect, test } from "vitest";
import { findVenv } from "../../../src/backends/process/venv.ts";
import { folder } from "./support.ts";

test.for([
  ["linux", "venv/bin/python3"],
  ["darwin", ".venv/bin/python"],
  ["win32", "venv/Scripts/python.exe"],
  ["win32", ".venv/Scripts/python.exe"],
] as const)("on %s, %s is found", ([platform, python]) => {
  const dir = folder({ [python]: "" });
  expect(findVenv(dir, platform)?.python).toBe(join(dir, python));
});

test("a working .venv wins over a venv made on another system", () => {
  const dir = folder({ "venv/pyvenv.cfg": "", "venv/Scripts/python.exe": "", ".venv/bin/python3": "" });
  expect(findVenv(dir, "linux")?.dir).toBe(join(dir, ".venv"));
});

test("a folder or file that only has the name is no venv", () => {
  expect(findVenv(folder({ "venv/notes.txt": "", ".venv": "name-of-an-environment" }))).toBeUndefined();
});
