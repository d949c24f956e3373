import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Workspace } from "../../../src/tools/index.ts";
import { needConfinement } from "../../backends/process/confined/support.ts";
import { folder, need } from "../../backends/process/support.ts";
import { skillFile, useSessions } from "./support.ts";

needConfinement();
const { open, runner } = await useSessions(
  {
    "s/SKILL.md": skillFile("s"),
    "s/scripts/look.py":
      "import os\nprint(os.readlink('l'), os.readlink('/tmp/l'), oct(os.stat('x').st_mode), os.listdir('e'))",
  },
  { limits: { fileBytes: 1_000_000 } },
);

test("links, modes and empty folders last, and the sandbox and the file tools see them", async () => {
  const session = open({}, "s");
  await session.sh("echo hi > x; chmod 750 x; ln -s x l; ln -s /work/x /tmp/l; mkdir e");
  expect(await session.sh("python scripts/look.py")).toBe("x /work/x 0o100750 []");
  expect((await session.call("Read", { file_path: "/tmp/l" })).text).toBe("1\thi");
  expect(await session.sh("readlink l /tmp/l; stat -c %a x; ls -d e")).toBe("x\n/work/x\n750\ne");
  expect(session.files()).toEqual({ x: "hi\n", "e/": "" });
});

test("a repository lasts into another cell, and is clean there", async (context) => {
  need(context, "git");
  const session = open();
  await session.sh("git config --global user.name t; git config --global user.email t@example.com");
  await session.sh("git init -q; echo 1 > a; ln -s a b; git add -A; git commit -qm one");
  // Another skill in view needs another cell. There, only the link has a new time.
  session.activate("s");
  expect(await session.sh("git diff-index --quiet HEAD a && git status --short && git ls-files")).toBe("a\nb");
});

test("a change is seen though it keeps the size and the time, or is made through a mapping", async () => {
  const session = open({ files: { a: "aaaa", b: "bbbb", "c/f": "cccc", "d/f": "dddd" } });
  await session.sh("cat a b");
  for (const letter of "xy") {
    await sleep(50);
    await session.sh("true");
    await session.sh(`touch -r a /tmp/t; printf ${letter}aaa > a; touch -r /tmp/t a; mv c e; mv d c; mv e d
python3 -c "import mmap; f = open('b', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0]; m[0:1] = b'${letter}'"`);
    const [c, d] = letter === "x" ? ["dddd", "cccc"] : ["cccc", "dddd"];
    expect(session.files()).toEqual({ a: `${letter}aaa`, b: `${letter}bbb`, "c/f": c, "d/f": d });
  }
});

test("a link that a line left never leads the host's own writes out of the cell", async () => {
  const host = folder({ f: "host" });
  const session = open();
  await session.sh(
    `ln -s ${host} d; ln -s ${host}/f f; rm -r /run/skillcell/line; ln -s ${host}/f /run/skillcell/line`,
  );
  session.workspace.update({ "d/f": "new", f: "new" }, ["d"]);
  expect(await session.sh("cat d/f f")).toBe("newnew");
  expect(readFileSync(join(host, "f"), "utf8")).toBe("host");
});

test("nothing but the workspace passes from one line to the next", async () => {
  const session = open();
  expect(await session.sh("mkfifo p; touch /dev/shm/x /run/x; (setsid sleep 100 &) ; sleep 100 &")).toContain(
    'not "p"',
  );
  expect(await session.sh("ls -A /work /dev/shm; ls /run/x 2>&-; cat /proc/[0-9]*/comm | grep -c sleep")).toBe(
    "/dev/shm:\n\n/work:\n0\nExit code 1",
  );
});

test("a hard link is a copy from the next line on", async () => {
  const session = open();
  expect(await session.sh("echo 1 > a; ln a b; echo 2 >> b; cat a")).toBe("1\n2");
  expect(await session.sh("echo 3 >> b; cat a")).toBe("1\n2");
});

test("a line that does not finish changes nothing", async () => {
  const session = open({ files: { a: "1" } });
  expect(await session.sh("echo 2 > a; cd /tmp; sleep 10", 300)).toContain("did not finish");
  expect(await session.sh("echo 2 > a; truncate -s 1T big")).toContain("limits.fileBytes");
  expect(await session.sh("echo 2 > a; touch 'b\\c'")).toContain("None of the step's changes");
  expect(await session.sh("pwd; ls; cat a")).toBe("/work\na\n1");
});

test("whatever lines and the host do in turn, a cell that lasts holds what a new one would", async () => {
  const path = fc.constantFrom("a", "b", "a/b", "a/b/c", "b/a");
  const action = fc.constantFrom(
    ...["echo $RANDOM > $1", "mkdir -p $1", "rm -rf $1", "mv $1 $2", "ln -s $2 $1", "chmod 500 $1", "chmod 0 $1"],
    ...["touch -d @86400 $1", "write", "link", "remove"],
  );
  const line =
    "chmod -R u+r . 2>&-; find . -mindepth 1 -printf '%p %y %m %l\\n' -type f -exec cat {} \\; -printf '%Ts\\n' | sort";
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(action, path, path), { minLength: 8, maxLength: 16 }), async (steps) => {
      const workspace = new Workspace();
      for (const [what, one, two] of steps) {
        const edit = { write: { [one]: two }, link: { [one]: { link: two } }, remove: {} }[what];
        if (!edit) {
          const bash = { line: `set -- ${one} ${two}; ${what}` };
          expect((await workspace.step((files) => runner.run({ bash, ...files }))).failure).toBeUndefined();
          continue;
        }
        try {
          workspace.update(edit, what === "remove" ? [one] : []);
        } catch {
          // A file is in the way.
        }
      }
      const lasting = await runner.run({ bash: { line }, ...workspace.input });
      const fresh = await runner.run({ bash: { line }, files: { ...workspace.input.files } });
      expect([lasting.exitCode, lasting.stdout]).toEqual([0, fresh.stdout]);
    }),
    { seed: 25, numRuns: 8 },
  );
});
