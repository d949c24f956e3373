/** The package folder, its lock and the pins in `released/` were written by release 0.1.0. Never write them again. */

import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../backends/process/support.ts";
import { cli } from "../support.ts";

const released = (path: string) => join(import.meta.dirname, "released", path);
const pinned = ["--skill-dir", released("greet"), "--policy", released("policy.json")];
const greet = (packages: string) => cli(["run", "greet", "main.py", ...pinned, "--packages", packages]);

test("a released folder runs under its released pins", () => {
  expect(greet(released("packages"))).toMatchObject({ code: 0, stdout: "hello\n" });
});

test("a released lock restores its folder, and stays as it is", () => {
  const dir = folder();
  cpSync(released("packages"), dir, { recursive: true });
  rmSync(join(dir, "words-1.0-py3-none-any.whl"));
  expect(cli(["packages", "add", "--no-index", "-f", released("packages"), "--packages", dir]).code).toBe(0);
  expect(readFileSync(join(dir, "pylock.toml"))).toEqual(readFileSync(released("packages/pylock.toml")));
  expect(greet(dir).stdout).toBe("hello\n");
});
