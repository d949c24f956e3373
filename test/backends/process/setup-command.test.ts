import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, writeSkill } from "../../support.ts";
import { folder, need } from "./support.ts";

test("setup builds a venv, which a run uses only with a grant", (context) => {
  need(context, "python3");
  const script = '# /// script\n# requires-python = ">=3.10"\n# ///\nimport sys; print(sys.prefix)';
  const dir = writeSkill(folder(), "demo", { "scripts/main.py": script });
  const venv = join(dir, "venv");
  const setup = cli(["setup", "demo", "--skill-dir", dir, "--json"], { env: { UV_OFFLINE: "1" } });
  expect(JSON.parse(setup.stdout)).toMatchObject({ venv });
  const run = ["run", "demo", "main.py", "--skill-dir", dir];
  expect(cli([...run, "--allow-process", "demo"]).stdout).toBe(`${venv}\n`);
  expect(cli(run)).toMatchObject({ code: 0, stdout: expect.not.stringContaining(venv) });
});

test("setup takes a path, and says when there is nothing to do", () => {
  const dir = writeSkill(folder(), "demo", {});
  expect(cli(["setup", dir])).toMatchObject({ code: 0, stdout: expect.stringContaining("needs no venv") });
  expect(existsSync(join(dir, "venv"))).toBe(false);
  expect(cli(["setup", join(dir, "gone")])).toMatchObject({ code: 1, stderr: expect.stringContaining("no folder") });
});
