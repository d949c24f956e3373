import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/paths.ts";

const cwd = packagePath("");
const read = (page: string) => readFileSync(packagePath(page), "utf8");

test.each([
  "README.md",
  "docs/api.md",
  "docs/determinism.md",
  "docs/displays.md",
  "docs/notebooks.md",
  "docs/policy.md",
])("the example in %s prints what it says", (page) => {
  const [, code] = /```js\n(.*?)```/s.exec(read(page));
  const [, expected] = /console\.log.* \/\/ (.*)/.exec(code);
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", code], { cwd });
  expect(printed.toString()).toBe(`${expected}\n`);
});

test("the README's first command prints what it shows", () => {
  const [, command, output] = /npm install && npx skillcell (.*)\n```\n\n```text\n(.*\n)/.exec(read("README.md"));
  expect(execFileSync("sh", ["-c", `node dist/cli.js ${command}`], { cwd }).toString()).toBe(output);
});

test("every relative link in the manual leads somewhere", () => {
  const pages = [
    "README.md",
    "CONTRIBUTING.md",
    ...readdirSync(packagePath("docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
  ];
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.length).toBeGreaterThan(30);
  expect(links.filter((path) => !existsSync(packagePath(path)))).toEqual([]);
});
