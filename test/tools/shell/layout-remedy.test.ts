import { expect, test } from "vitest";
import { skillFile, useSessions } from "../confined/support.ts";

const HERE = "from pathlib import Path\nhere = Path(__file__).parent\n";
const skills = {
  "report/SKILL.md": skillFile("report"),
  "report/scripts/save.py": `${HERE}(here / "out.txt").write_text("saved")\nprint((here / "out.txt").read_text())`,
  "report/scripts/cache.py": `${HERE}try: (here / "cache").touch()\nexcept OSError: print("no cache")`,
  "report/scripts/borrow.py": `${HERE}print((here / "../../rates/rate.txt").read_text())`,
  "report/scripts/fail.py": `${HERE}print("See ~/.claude/skills/rates/SKILL.md")\n(here / "absent").read_text()`,
  "report/scripts/here.py": 'open("out.txt", "w").write("saved")',
  "rates/SKILL.md": skillFile("rates"),
  "rates/rate.txt": "7",
};
const { open } = await useSessions(skills, { policy: undefined });
const withoutCode = await useSessions(skills, { policy: { version: 1, code: false } });

test.each([
  ["save.py", "read-only", "saved"],
  ["borrow.py", "no skill but its own", "7"],
])("the copy that is offered for %s works", async (script, cause, printed) => {
  const session = open({}, "rates");
  session.activate("report");
  const text = await session.sh(`python scripts/${script}`);
  expect(text).toContain(cause);
  const [, line, copy] = /copy with `(.*)`, and run (\S+),/.exec(text) ?? [];
  expect(await session.sh(`${line}; python ${copy}`)).toBe(printed);
});

test("a script that was started in its skill is sent to the workspace", async () => {
  const session = open({}, "report");
  const text = await session.sh("cd /skills/report/scripts; python here.py");
  expect(text).toContain("Run '/skills/report/scripts/here.py' from /work.");
  await session.sh("cd /work; python /skills/report/scripts/here.py");
  expect(session.files()).toEqual({ "out.txt": "saved" });
});

test("no copy is offered where it would not help", async () => {
  expect(await open({}, "report").sh("python scripts/cache.py; python scripts/fail.py")).not.toContain("cp -r");
  expect(await withoutCode.open({}, "report").sh("python scripts/save.py")).toMatch(/^(?!.*cp -r).*skill_write/s);
});
