/** The fixtures' `examples.json`, saved runs and journal were written by release 0.1.0. Never write them again. */

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cli } from "../support.ts";

const fixtures = `${import.meta.dirname}/fixtures`;

test("recorded examples still pass", () => {
  expect(cli(["test", `${fixtures}/dice`])).toMatchObject({ code: 0, stdout: expect.stringContaining("3 passed") });
});

test.each([
  ["run.json", []],
  ["failed-run.json", ["fail"]],
])("%s still replays", (name, argv) => {
  const file = `${fixtures}/${name}`;
  const { stdout } = cli(["run", "--skill-dir", fixtures, "dice", "roll.py", "--json", "--replay", file, ...argv]);
  expect(JSON.parse(stdout)).toMatchObject(JSON.parse(readFileSync(file, "utf8")));
});
