import { expect, test, vi } from "vitest";
import { Journal } from "../../src/sandbox/engine/journal.ts";
import { REFUSALS } from "../../src/sandbox/kernel/kernel.ts";
import { Machine } from "../../src/sandbox/machine/machine.ts";
import { localSandbox } from "./support.ts";

const enter = vi.spyOn(Machine.prototype, "enter");

/** Whether each attempt at a script had the barrier, on a clock that moves by `stepMs` whenever the host looks at it. */
function attempts(source: string, stepMs: number, ask?) {
  const { run } = localSandbox({ tracked: true });
  let now = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => {
    now += stepMs;
    return now;
  });
  enter.mockClear();
  const result = run(source, ask);
  clock.mockRestore();
  const runs = enter.mock.calls.filter(([, kernel]) => kernel.options.files);
  return { ...result, tracked: runs.map(([build]) => build.tracked) };
}

test.each([
  ["in Python", "for _ in range(10**6): pass"],
  ["in C", "sum(range(10**6))"],
])("a run that proves long %s starts again without the barrier, and prints once", (_name, work) => {
  const result = attempts(`print('once', flush=True)\n${work}\nprint('end')`, 0.5);
  expect(result).toMatchObject({ stdout: "once\nend\n", tracked: [true, false] });
});

test("a run that is already well under way keeps the barrier, also when it grows", () => {
  const source =
    "for _ in range(10**5): pass\nx = b'ab' * 40_000_000\ny = list(range(10**6))\nprint(x.count(b'a'), y[-1])";
  expect(attempts(source, 11)).toMatchObject({ stdout: "40000000 999999\n", tracked: [true] });
});

const asking = `from _skillcell import host
for n in range(3): print(host.ask("call", b"%d" % n), flush=True)
for _ in range(10**6): pass`;

test("a restart asks no question twice", () => {
  const ask = vi.fn(({ payload }) => Uint8Array.of(...payload, 33));
  expect(attempts(asking, 0.2, ask)).toMatchObject({ stdout: "b'0!'\nb'1!'\nb'2!'\n", tracked: [true, false] });
  expect(ask).toHaveBeenCalledTimes(3);
});

test("a worker that cannot wait gets each answer by starting again", () => {
  let waited = false;
  const ask = ({ payload }) => {
    waited = !waited;
    return waited ? undefined : payload;
  };
  expect(localSandbox().run(asking, ask).stdout).toBe("b'0'\nb'1'\nb'2'\n");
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
