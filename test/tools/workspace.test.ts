import { expect, test } from "vitest";
import { defaultLimits, type Runner } from "../../src/index.ts";
import { runPythonTool, Workspace } from "../../src/tools/index.ts";
import { text, useRunner } from "../support.ts";
import { open, runner } from "./support.ts";

const fixed = useRunner({ deterministic: true });
const mtime = new Date("2020-02-03T04:05:06.123Z");

test("files keep their modes and times between steps, in /work and in /tmp", async () => {
  const session = open({ files: { old: { data: "", mode: 0o640, mtime } } });
  await session.bash(`python -c "
import os
for top in ['/work', '/tmp']:
    os.mkdir(top + '/d', 0o700)
    open(top + '/d/key', 'w').close()
    os.chmod(top + '/d/key', 0o600)
    os.utime(top + '/d/key', (5, 5))"`);
  await session.call("Write", { file_path: "other", content: "" });
  const shown = await session.bash(`python -c "
import os
for path in ['old', 'd/key', '/tmp/d/key']: print(oct(os.stat(path).st_mode), os.stat(path).st_mtime_ns // 10**6)
print(oct(os.stat('d').st_mode), oct(os.stat('/tmp/d').st_mode))"`);
  expect(shown.text).toBe(`0o100640 ${mtime.getTime()}\n0o100600 5000\n0o100600 5000\n0o40700 0o40700`);
  await session.call("Write", { file_path: "d/key", content: "new" });
  expect(session.workspace.fileInfo.get("d/key").mode).toBe(0o600);
  expect(session.workspace.fileInfo.get("d/key").mtime.getTime()).toBeGreaterThan(mtime.getTime());
});

test("what is written later is newer, however quickly it follows, and after a sleep", async () => {
  const session = open();
  await session.call("Write", { file_path: "e", content: "" });
  await session.bash(`echo > d; python -c "import time; time.sleep(2); open('c', 'w')"; python -c "open('b', 'w')"`);
  await session.call("Write", { file_path: "a", content: "" });
  const times = [..."edcba"].map((name) => session.workspace.fileInfo.get(name).mtime.getTime());
  expect([...new Set(times)].sort()).toEqual(times);
});

test("a deterministic runner sees only the times that somebody chose", async () => {
  const tool = runPythonTool({ ...runner, run: fixed.run });
  tool.workspace.update({ a: "", b: { data: "", mtime } });
  const code = "import os, time; print(*(time.gmtime(os.stat(name).st_mtime)[:6] for name in 'ab'), time.gmtime()[0])";
  expect((await tool.call({ code })).text).toBe("(2025, 1, 1, 0, 0, 0) (2020, 2, 3, 4, 5, 6) 2025");
});

test("a step that overfills the workspace still shows what it printed", async () => {
  const workspace = new Workspace({ ...defaultLimits, inputBytes: 10_000 });
  const code = "print('the answer'); open('big', 'w').write('x' * 20_000);";
  const expected = {
    isError: true,
    text: expect.stringMatching(/^the answer\nNone of the step's changes.*The limit is/),
  };
  expect(await runPythonTool(runner, { workspace }).call({ code })).toEqual(expected);
  const session = open({ runner: { ...runner, limits: { ...runner.limits, inputBytes: 10_000 } } });
  expect(await session.bash(`python -c "${code}" > log`)).toEqual(expected);
  expect([workspace.files.has("big"), session.workspace.files.has("big")]).toEqual([false, false]);
});

test("a host's edits during a step stay, and the step's version goes beside them", async () => {
  const workspace = new Workspace();
  workspace.update({ both: "0", gone: "0", read: "0", mine: "0", "/tmp/t": "0" });
  const editing: Runner = {
    ...runner,
    run(request) {
      const running = runner.run(request);
      workspace.update({ both: "host", gone: "host", read: "host", "/tmp/t": "host", "/tmp/new": "host" });
      return running;
    },
  };
  const code = "import os\nfor name in ['both', 'mine']: open(name, 'w').write('step')\nos.remove('gone')";
  const result = await runPythonTool(editing, { workspace }).call({ code });
  expect(result.text).toMatch(/host changed .*both.* is in .*both\.conflict.*\n.*gone.* was not removed/);
  const all = Object.fromEntries([...workspace.files, ...workspace.tmpFiles].map(([path, data]) => [path, text(data)]));
  expect(all).toEqual({
    both: "host",
    "both.conflict": "step",
    gone: "host",
    read: "host",
    mine: "step",
    t: "host",
    new: "host",
  });
});
