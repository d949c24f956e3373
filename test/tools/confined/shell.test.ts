import { once } from "node:events";
import { linkSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { defaultLimits } from "../../../src/contract/limits.ts";
import type { Skill } from "../../../src/skills/types.ts";
import { ShellState } from "../../../src/tools/shell/state.ts";
import { FileView } from "../../../src/tools/view.ts";
import { needConfinement } from "../../backends/process/confined/support.ts";
import { need } from "../../backends/process/support.ts";
import { scratchFolder, writeTree } from "../../support.ts";
import { skillFile, useSessions } from "./support.ts";

needConfinement();

async function serve() {
  const server = createServer((_, response) => response.end("served\n")).listen(0, "127.0.0.1");
  await once(server, "listening");
  afterAll(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
const [whole, narrowed, other] = [await serve(), await serve(), await serve()];

const WHO = "import os, sys\nprint(sys.platform, os.getenv('OWN'), os.getenv('KEY'), *sys.argv[1:])";
const skills = {
  "s/SKILL.md": skillFile("s"),
  "s/.env": "TOKEN=1",
  "s/references/a.md": "the skill's",
  "s/scripts/who.py": WHO,
  "s/scripts/cat.py": "import sys\nprint(open(sys.argv[1]).read())",
  "s/scripts/starts.py": "import subprocess\nsubprocess.run(['uname'])",
  "blind/SKILL.md": skillFile("blind", "disallowed-tools: Read(*.key) Read(//tmp/*.key)"),
  "blind/own.key": "",
  "narrow/SKILL.md": skillFile(
    "narrow",
    "allowed-tools: Bash(export:*) Bash(env) Bash(touch:*) Bash(ls:*) Write(out/**)",
  ),
};
const { open } = await useSessions(skills, {
  policy: { version: 1, code: { process: "confined" }, skills: { s: { env: { OWN: "granted" } } } },
});
const reaching = await useSessions(skills, {
  policy: {
    version: 1,
    code: {
      process: "confined",
      network: [whole, { host: narrowed, methods: ["GET"] }],
      secrets: { KEY: { value: "secret", hosts: [whole] } },
    },
  },
});
const plain = await useSessions(skills, { policy: { version: 1 } });
const describeBash = (session: ReturnType<typeof open>) =>
  session.definitions().find(({ name }) => name === "Bash")?.description;

test("without the entry there is no bash", async () => {
  expect(await plain.open().sh("uname")).toMatch(/`uname` is not available.*"code": {"process":"confined"}/);
  const { error } = await plain.runner.run({ bash: { line: "uname" } });
  expect(error).toMatchObject({ code: "not_allowed", message: expect.stringContaining('"process": "confined"') });
  const script = await plain.runner.run({ skill: "s", script: "starts.py", fallback: "confined" });
  expect(script).toMatchObject({ backend: "sandbox", ok: false });
});

test("it is real bash, and says so", async () => {
  const session = open();
  expect(describeBash(session)).toMatch(/real bash.*python3 node.*no network/);
  expect(await session.sh("f() { echo $(($1 * 2)); }; f 2; echo e >&2; uname; exit 3")).toBe(
    "4\ne\nLinux\nExit code 3",
  );
  expect(await session.sh("true\nnothing")).toBe("bash: line 2: nothing: command not found\nExit code 127");
});

test("the folder, exported variables and HOME last, and both shells share them", async () => {
  const session = open({}, "s");
  await session.sh(
    "set -euxC; trap 'echo bye' EXIT; mkdir d; cd d; export A=$'1\\n\\'=' B=2; C=3; echo kept > ~/f; uname",
  );
  await session.sh("unset B; PATH=/work:$PATH; exit 1");
  expect(await session.sh(`echo "$PWD $A|$B|$C|\${PATH%%:*}"`)).toBe("/work/d 1\n'=|||/work");
  expect(await session.sh("python scripts/cat.py ~/f && cd .. && export A=2")).toBe("kept");
  expect(await session.sh("echo $PWD $A; uname")).toBe("/work 2\nLinux");
  expect(session.files()).toEqual({ "d/": "" });
});

test("what a shell remembers is plain data", () => {
  const state = new ShellState();
  state.set("LOCAL", "1");
  state.set("HOME", undefined);
  state.adopt({ cwd: "/tmp", env: { A: "2" } });
  const copy = ShellState.from(JSON.parse(JSON.stringify(state)));
  expect([copy.cwd, copy.env, copy.toJSON()]).toEqual(["/tmp", { A: "2" }, state.toJSON()]);
});

test("a line does not run in another folder when its own is gone", async () => {
  const session = open({ files: { a: "" } });
  await session.sh("mkdir d; cd d; rmdir ../d");
  expect(await session.sh("rm -f *")).toContain("/work/d, is gone, so nothing was run");
  expect(await session.sh("ls")).toBe("a");
});

test.for([
  ["python scripts/who.py | tr a-z a-z", "emscripten granted None"],
  ['S=$SKILL_DIR/scripts; python "$S/who.py"', "emscripten granted None"],
  ["python -m scripts.who", "emscripten granted None"],
  ["python scripts/starts.py", "Linux"],
  ["python scripts/who.py | awk 1", "linux None None"],
  ["timeout 9 python -m scripts.who", "linux None None"],
  ["python ~/.claude/skills/s/scripts/who.py | awk 1", "linux None None"],
  ["python -c 'import sys; print(sys.platform)'", "linux"],
])("only the built-in shell gives a script its skill's grants: %s", async ([line = "", printed]) => {
  expect(await open({}, "s").sh(line)).toBe(printed);
});

test.for([
  ["cat references/a.md", "the skill's"],
  ["cd /tmp; python -c 'import who'", "linux None None"],
  ["awk 1 < references/a.md", "the skill's"],
  ['echo "$(awk 1 ./references/a.md)"', "the skill's"],
  ["for f in references/*.md; do echo $f; done", "/skills/s/references/a.md"],
  ["mkdir -p references; echo mine > references/a.md; cat references/a.md", "mine"],
  ["mkdir references; cp /skills/s/references/a.md references/a.md; ls references", "a.md"],
  ["echo references/a.md | grep -c references/a.md", "1"],
  ["mkdir scripts; echo 'print(1)' > scripts/who.py; python scripts/who.py | awk 1", "linux None None"],
  ["mkdir -p d/scripts; cd d; echo 'print(1)' > scripts/who.py; python scripts/who.py | awk 1", "1"],
])("the active skill's relative paths resolve: %s", async ([line = "", printed]) => {
  expect(await open({}, "s").sh(line)).toBe(printed);
});

test("code that needs a process beside a skill's script is told how to get one", async () => {
  const [session, code] = [open({}, "s"), `python -c "import os; os.system('uname')"`];
  expect(await session.sh(`python scripts/who.py; ${code}`)).toContain("In a call of its own");
  expect(await session.sh(code)).toBe("Linux");
});

test("an installer fails at once where there is no network", async (context) => {
  need(context, "npm");
  expect(await open().sh(`npm install left-pad --registry ${other}`)).toContain("ENOTCACHED");
});

test("only activated skills are there, read-only and without their secrets", async () => {
  const session = open({}, "s");
  expect(await session.sh("ls /skills; ls -A /skills/s; touch /skills/s/{,scripts/}x 2>&1 | grep -c Read-only")).toBe(
    "s\nSKILL.md\nreferences\nscripts\n2",
  );
  await session.sh("ln -s /skills/s/.env /tmp/k");
  expect(await session.sh("python scripts/cat.py /tmp/k")).toContain("leads to a private file");
});

test("files that a rule forbids to read are not there, and stay as they were", async () => {
  const session = open({ files: { "a.key": "1", "/tmp/b.key": "2", c: "" } });
  await session.sh("true");
  session.activate("blind");
  expect(await session.sh("find /work /tmp /skills -type f")).toBe("/work/c\n/skills/blind/SKILL.md");
  expect(await session.sh("touch a.key")).toContain("none of its changes were kept");
  session.deactivate();
  expect(await session.sh("cat a.key /tmp/b.key")).toBe("12");
});

test("rules bind a line and its changes, and then nothing that names code lasts", async () => {
  const session = open({ files: { "out/": "" } });
  await session.sh("export NODE_OPTIONS=early; touch ~/early");
  session.activate("narrow");
  expect(await session.sh("uname")).toContain("does not allow the command `uname`");
  expect(await session.sh("touch out/a b")).toContain("none of its changes were kept");
  await session.sh(
    "export PATH=/work BASH_ENV=/work/x HOME=/work FINE=1 TAR_OPTIONS=early npm_config_Script_Shell=early",
  );
  await session.sh("touch out/c ~/.gitconfig");
  const shown = await session.sh("env; ls -A ~");
  expect(shown).toContain("FINE=1");
  expect(shown).not.toMatch(/early|gitconfig|BASH_ENV|(?:PATH|HOME)=\/work/);
  expect(session.files()).toEqual({ "out/c": "" });
});

test("it reaches code's hosts, but not the narrowed ones, and has no secret", async (context) => {
  need(context, "curl");
  const session = reaching.open();
  expect(describeBash(session)).toContain(`reach over HTTP: ${whole}. It cannot reach ${narrowed}`);
  expect(await session.sh(`curl -s ${whole}; echo "[$KEY]"`)).toBe("served\n[]");
  const refused = await session.sh(`curl -s ${narrowed}`);
  expect(refused).toContain("allows only some requests");
  expect(refused).not.toContain("add to the policy");
  expect(await session.sh(`curl -s ${other}`)).toContain(`"code": {"network":["${other}"]}`);
  expect(await session.sh(`curl -s ${whole}`)).toBe("served");
  const code = await reaching.runner.run({
    code: `import urllib.request as r; print(r.urlopen("${narrowed}").status)`,
  });
  expect(code).toMatchObject({ backend: "sandbox", stdout: "200\n" });
});

test("a rule hides a skill's file however many others come before it", () => {
  const dir = writeTree(scratchFolder(), { "z/z/late.key": "", first: "" });
  mkdirSync(join(dir, "a"));
  for (let count = 0; count < 20_000; count++) linkSync(join(dir, "first"), join(dir, "a", `${count}`));
  const view = new FileView(defaultLimits);
  view.mountSkill("s", { name: "s", dir } as Skill);
  view.forbids = (path) => path.endsWith(".key");
  expect(view.unreadable()).toEqual(["/skills/s/z/z/late.key"]);
});
