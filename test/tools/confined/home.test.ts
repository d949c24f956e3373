import { expect, test } from "vitest";
import { needConfinement } from "../../backends/process/confined/support.ts";
import { skillFile, useSessions } from "./support.ts";

needConfinement();

const counting = (folder: string, starts = "") => `import os, pathlib, subprocess
path = pathlib.Path(${folder}, "count")
path.parent.mkdir(parents=True, exist_ok=True)
path.write_text(str(int(path.read_text()) + 1 if path.exists() else 1))
print(path.read_text(), flush=True)
${starts}`;
const IN_HOME = 'pathlib.Path.home(), ".config/s"';
const IN_DATA = 'os.environ["CLAUDE_PLUGIN_DATA"]';
const skills = {
  "s/SKILL.md": skillFile("s"),
  "s/count": "the skill's",
  "s/scripts/count.py": counting(IN_HOME),
  "s/scripts/starts.py": counting(
    IN_HOME,
    "subprocess.run('cat ~/.gitconfig 2>&-; mkdir -p ~/.cache/fontconfig/x', shell=True)",
  ),
  "s/scripts/count.sh": "echo $(($(cat ~/.config/s/count) + 1)) > ~/.config/s/count; cat ~/.gitconfig 2>&-; true",
  "s/scripts/commit.sh": "git init -q && git commit -q --allow-empty -m first && git log --format=%an",
  "p/.claude-plugin/plugin.json": '{"name": "p"}',
  "p/skills/t/SKILL.md": skillFile("t", "", `Keep notes in \${CLAUDE_PLUGIN_DATA}/notes.`),
  "p/skills/t/scripts/count.py": counting(IN_DATA),
  "p/skills/t/scripts/plain.py": counting(IN_DATA),
  "p/skills/t/scripts/listing.py": `import os\nprint(os.listdir(), os.listdir(${IN_DATA}))`,
};
const shells = {
  "built-in": await useSessions(skills, { policy: undefined, fallback: "confined", allowProcess: ["t/plain.py"] }),
  real: await useSessions(skills, { allowProcess: ["t/plain.py", "t/listing.py"] }),
};
const kinds = ["built-in", "real"] as const;

test.for(kinds)("a script that falls back keeps its HOME, less programs' settings, in the %s shell", async (kind) => {
  const session = shells[kind].open({}, "s");
  await session.sh("echo mine > ~/.gitconfig");
  const counts = await session.sh("python scripts/count.py; python scripts/starts.py; python scripts/count.py");
  expect(counts).toBe("1\n2\n3");
  expect(await session.sh("cd; cat .gitconfig; find . -type f -o -name fontconfig | sort")).toBe(
    "mine\n./.config/s/count\n./.gitconfig",
  );
});

test.for(kinds)("a shell script has that HOME too, in the %s shell", async (kind) => {
  const session = shells[kind].open({}, "s");
  await session.sh("echo mine > ~/.gitconfig");
  expect(await session.sh("python scripts/count.py; bash scripts/count.sh; python scripts/count.py")).toBe("1\n3");
});

test("a script that is run by itself is pointed to Bash, where it would fall back", async () => {
  for (const script of ["count.sh", "starts.py"])
    expect((await shells.real.runner.run({ skill: "s", script })).error?.message).toContain("from Bash");
});

test("a script can commit, though it is given no .gitconfig", async () => {
  expect(await shells.real.open({}, "s").sh("bash scripts/commit.sh")).toBe("skill");
});

test.for(kinds)("a folder in ~/.config with a skill's name is not that skill, in the %s shell", async (kind) => {
  const session = shells[kind].open({}, "s");
  expect(await session.sh("test -d ~/.config/s || cat ~/.config/s/count 2>/dev/null")).toBe("Exit code 1");
  expect(await session.sh("mkdir -p ~/.config/s && echo 5 > ~/.config/s/count && python scripts/count.py")).toBe("6");
});

test.for(kinds)("$CLAUDE_PLUGIN_DATA lasts for the session, in the %s shell", async (kind) => {
  const session = shells[kind].open();
  expect(session.activate("p:t").instructions).toBe("Keep notes in /tmp/.plugin-data/p/notes.");
  await session.sh('echo 4 > "$CLAUDE_PLUGIN_DATA/count"');
  expect(await session.sh("python scripts/count.py; python scripts/plain.py; python scripts/count.py")).toBe("5\n6\n7");
  session.activate("s");
  expect(await session.sh('ls "$CLAUDE_PLUGIN_DATA"; echo $CLAUDE_PLUGIN_DATA')).toBe("/tmp/.plugin-data/s");
  expect(session.files()).toEqual({});
});

test("a plain process is given no link of the workspace, and they are all there afterwards", async () => {
  const session = shells.real.open({}, "p:t");
  await session.sh("ln -s a b; ln -s a $CLAUDE_PLUGIN_DATA/count");
  expect(await session.sh("python scripts/listing.py")).toBe("[] []");
  expect(session.workspace.links.size).toBe(2);
});
