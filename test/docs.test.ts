import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { packagePath } from "../src/paths.ts";
import { needConfinement } from "./backends/process/confined/support.ts";
import { scratchFolder } from "./support.ts";

const [cwd, folder] = [packagePath(""), scratchFolder()];
const read = (page: string) => readFileSync(packagePath(page), "utf8");
const pages = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...readdirSync(packagePath("docs"), { recursive: true }).flatMap((name) =>
    name.endsWith(".md") ? `docs/${name}` : [],
  ),
];

/** The programs that say in a comment what they print. */
const examples = pages.flatMap((page) =>
  [...read(page).matchAll(/```js\n(.*?)```/gs)].flatMap(([, code]) => {
    const [, expected] = /console\.log.* \/\/ (.*)/.exec(code) ?? [];
    return expected ? { page, code, expected } : [];
  }),
);

test("the examples are found", () => expect(examples.length).toBeGreaterThan(9));

describe.each(examples)("the example in $page", ({ code, expected }) => {
  if (code.includes('"confined"')) needConfinement();
  test(`prints ${expected}`, () => {
    const printed = execFileSync(process.execPath, ["--input-type=module", "-e", code], { cwd });
    expect(printed.toString()).toBe(`${expected}\n`);
  });
});

test.for(["bulk", "packages"])("the commands of the guide on %s succeed, and print what it shows", (name, { skip }) => {
  // Wheels for the tests are a sign that this machine may download.
  skip(name === "packages" && !process.env.SKILLCELL_TEST_WHEELS, "Set SKILLCELL_TEST_WHEELS.");
  const env = { ...process.env, SKILLCELL_PACKAGES: folder };
  const steps = [...read(`docs/guides/${name}.md`).matchAll(/```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?/gs)];
  expect(steps[0][2]).toBeTruthy();
  for (const [, commands, shown = ""] of steps) {
    const script = `skillcell() { node "${packagePath("dist/cli.js")}" "$@"; }\n${commands}`;
    const printed = execFileSync("sh", ["-ec", script], { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
    expect(printed.slice(printed.length - shown.length)).toBe(shown);
  }
});

test("the README's first command prints what it shows", () => {
  const [, command, output] = /npm install && npx skillcell (.*)\n```\n\n```text\n(.*\n)/.exec(read("README.md"));
  expect(execFileSync("sh", ["-c", `node dist/cli.js ${command}`], { cwd }).toString()).toBe(output);
});

const anchorsOf = (page: string) =>
  Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every relative link in the manual leads to a file, and to a heading if it names one", () => {
  const links = pages.flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g), ([, file, anchor]) => ({
      page,
      target: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(30);
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(packagePath(target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});
