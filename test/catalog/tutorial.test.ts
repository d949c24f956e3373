import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { folder } from "../backends/process/support.ts";

/** The last steps download a package. Wheels for the tests are a sign that this machine may. */
const online = process.env.SKILLCELL_TEST_WHEELS !== undefined;
const which = online ? "commands" : "commands up to the download (set SKILLCELL_TEST_WHEELS for the rest)";

test(`the tutorial's ${which} succeed, and end with the output that it shows`, () => {
  const whole = readFileSync(packagePath("docs/guides/first-skill.md"), "utf8");
  const page = online ? whole : whole.slice(0, whole.indexOf("## 7."));
  const steps = [...page.matchAll(/```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?/gs)];
  const cwd = folder({
    "package.json": "{}",
    ".git/HEAD": "",
    "node_modules/.bin/skillcell": `#!/bin/sh\nexec node "${packagePath("dist/cli.js")}" "$@"\n`,
  });
  symlinkSync(packagePath(""), join(cwd, "node_modules/skillcell"));
  mkdirSync(join(cwd, "home"));
  // Offline, so that npx can only find this build.
  const index = Object.entries(process.env).filter(([name]) => /^(PIP|UV|SSL|NODE_EXTRA)_|_proxy$/i.test(name));
  const env = {
    ...Object.fromEntries(index),
    PATH: process.env.PATH,
    HOME: join(cwd, "home"),
    npm_config_offline: "true",
  };
  const script = steps.map(([, commands]) => commands).join("printf '\\0'\n");
  const { status, stdout, stderr } = spawnSync("sh", ["-ec", script], { cwd, env, encoding: "utf8" });

  expect(status, stdout + stderr).toBe(0);
  const shown = steps.map(([, , output = ""]) => output);
  expect(shown.filter(Boolean)).toHaveLength(online ? 5 : 3);
  expect(stdout.split("\0").map((output, step) => output.slice(output.length - (shown[step]?.length ?? 0)))).toEqual(
    shown,
  );
}, 180_000);
