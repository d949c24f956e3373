import { expect, test, vi } from "vitest";
import { Journal } from "../../src/sandbox/engine/journal.ts";
import { REFUSALS } from "../../src/sandbox/kernel/kernel.ts";
import { Machine } from "../../src/sandbox/machine/machine.ts";
import { localSandbox } from "./support.ts";

const enter = vi.spyOn(Machine.prototype, "enter");

test("the build is chosen before a run, which never starts again for being long", () => {
  const { run } = localSandbox({ tracked: true });
  let now = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => {
    now += 0.5;
    return now;
  });
  const builds = [1, 2].map(() => {
    enter.mockClear();
    expect(run("print('once', flush=True)\nfor _ in range(10**6): pass").stdout).toBe("once\n");
    return enter.mock.calls.filter(([, kernel]) => kernel.run.given.entropy).map(([build]) => build.tracked);
  });
  clock.mockRestore();
  expect(builds).toEqual([[true], [false]]);
});

test("one slow run among quick ones does not cost the next its write barrier", () => {
  const { run } = localSandbox({ tracked: true });
  let [now, step] = [performance.now(), 0];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => {
    now += step;
    return now;
  });
  const builds = [0, 10, 0, 10, 10, 0].map((ms) => {
    step = ms;
    run("pass");
    return enter.mock.lastCall[0].tracked;
  });
  clock.mockRestore();
  expect(builds).toEqual([true, true, true, true, true, false]);
});

const asking = `from _skillcell import host
for n in range(3): print(host.ask("call", b"%d" % n), flush=True)`;

/** As in a browser: the first time that a question is asked, the worker cannot wait for the answer. */
function answeringLater(answered = (_payload) => {}) {
  let waited = false;
  return ({ payload }) => {
    waited = !waited;
    if (!waited) answered(payload);
    return waited ? undefined : payload;
  };
}

test("a worker that cannot wait gets each answer by starting again, and asks none twice", () => {
  const answered = vi.fn();
  expect(localSandbox().run(asking, answeringLater(answered)).stdout).toBe("b'0'\nb'1'\nb'2'\n");
  expect(answered).toHaveBeenCalledTimes(3);
});

test("a restart that asks something else ends the run, and is not given the old answer", () => {
  const argv = ["first"];
  const source =
    "import sys\nfrom _skillcell import host\nfor word in (sys.argv[1], 'last'): print(host.ask('call', word.encode()))";
  const ask = answeringLater(() => argv.fill("other"));
  expect(localSandbox().run(source, ask, { argv })).toMatchObject({
    ending: { kind: "crashed", cause: "divergence" },
    stdout: "",
  });
});

test("a restart that is refused something else sends no part of a line", () => {
  const sent: string[] = [];
  const journal = new Journal({ write: (_, bytes) => sent.push(Buffer.from(bytes).toString()) }, 1000);
  for (const lines of [["a\n"], ["longer\n", "b\n"]]) {
    journal.rewind();
    for (const line of lines) journal.write(REFUSALS, Buffer.from(line));
  }
  expect(sent).toEqual(["a\n", "b\n"]);
});
