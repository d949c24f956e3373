import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { programsNamed } from "../../../src/backends/process/python.ts";
import { shellWord } from "../../../src/packages/shell-word.ts";
import { windows } from "../../support.ts";
import { bytes, folder, needPython, run } from "./support.ts";

describe.runIf(windows)("on Windows", () => {
  test("bash is Git's, and never the launcher of WSL", () => {
    const programs = ["Windows/system32/bash", "WindowsApps/bash", "Git/cmd/git", "Git/bin/bash"];
    const top = folder(Object.fromEntries(programs.map((path) => [`${path}.exe`, ""])));
    const path = ["Windows/system32", "WindowsApps", "Git/cmd"].map((name) => join(top, name));
    expect([...programsNamed("bash", path)]).toEqual([join(top, "Git/bin/bash.exe")]);
  });

  test("a plain process gets its arguments and files, and hands back what it wrote", async (context) => {
    needPython(context);
    const source = "import sys\nopen('d/out', 'w').write(open('d/é').read() + sys.argv[1])";
    const outcome = await run(source, { argv: ['"a" \\'], files: new Map([["d/é", bytes("in ")]]) });
    expect(outcome).toMatchObject({ ending: { kind: "exit", code: 0 }, files: { "d/out": 'in "a" \\' } });
  });

  test.for([
    [{ cwd: "/work/..\\.." }, "Change to a folder in /work"],
    [{ files: new Map([["nul", bytes("a")]]) }, "Windows cannot take"],
    [{ files: new Map([["a:b", bytes("a")]]) }, "Windows cannot take"],
  ])("a process does not start with %o", async ([job, cause], context) => {
    needPython(context);
    expect(JSON.stringify((await run("", job)).ending)).toContain(cause);
  });

  test("a remedy's paths are quoted for its shells", () => {
    expect(["C:\\a", "C:\\my skills", "C:\\$a"].map(shellWord)).toEqual(["C:\\a", '"C:\\my skills"', "'C:\\$a'"]);
  });
});
