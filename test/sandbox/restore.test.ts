import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Machine } from "../../src/sandbox/machine/machine.ts";
import { CARD_SPILL, CARD_TABLE_BYTES, GuestMemory } from "../../src/sandbox/machine/memory.ts";
import { image, localSandbox } from "./support.ts";

const snapshot = { ...image.manifest.snapshot, readMemory: image.readMemory };
const pristine = Buffer.from(new GuestMemory(snapshot, snapshot.size).read(0, snapshot.size));
const { cards } = snapshot.layout;
const enter = vi.spyOn(Machine.prototype, "enter");
const reset = vi.spyOn(Machine.prototype, "reset");

/** A script with every byte of its memory as `M`. It leaves at once, for it may have wrecked the interpreter. */
const withRawMemory = (body: string) => `import _ctypes, os
class Byte(_ctypes._SimpleCData): _type_ = "B"
M = memoryview((Byte * ${snapshot.size}).from_address(0)).cast("B")
from _skillcell.compat.builtin import _leave as leave
${body}
leave(0)`;

/** However busy the machine is, no run then proves long. */
function stopClock() {
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
}

describe.each([true, false])("with tracking %s, every byte is restored after", (tracked) => {
  const { sandbox, run } = localSandbox({ tracked });
  const check = (source: string) => {
    enter.mockClear();
    reset.mockClear();
    const result = run(source);
    sandbox.tidy();
    const current = reset.mock.contexts.at(-1) as Machine;
    current.reset();
    expect(current.memory.size).toBe(snapshot.size);
    expect(pristine.equals(current.memory.read(0, snapshot.size))).toBe(true);
    return result;
  };

  test("an ordinary script", () => {
    stopClock();
    const { stdout } = check(
      "import json, os, sqlite3\nprint(json.dumps([1.5] * 2), len(os.urandom(9000)), os.listdir('/tmp'))",
    );
    expect(stdout).toBe("[1.5, 1.5] 9000 []\n");
    expect(enter.mock.lastCall?.[0].tracked).toBe(tracked);
  });

  test("a trap", () => {
    expect(check(withRawMemory("Byte.from_address(2**31).value")).ending.kind).toBe("crashed");
  });

  test("growth", () => {
    expect(check("print(len(b'x' * 50_000_000))").stdout).toBe("50000000\n");
  });

  test("writes that hide by wiping the card table", () => {
    const wipe = `M[${snapshot.size - 5000}] = 7\nM[${cards}:${cards + CARD_TABLE_BYTES}] = bytes(${CARD_TABLE_BYTES})`;
    expect(check(withRawMemory(wipe)).ending).toEqual({ kind: "exit", code: 0 });
  });

  test("a system call that is asked to wipe the card table", () => {
    const wipe = `M[${snapshot.size - 5000}] = 7
try: os.readinto(os.open("/dev/zero", 0), M[${cards}:${cards + CARD_TABLE_BYTES}])
except OSError: leave(9)`;
    expect(check(withRawMemory(wipe)).ending).toEqual({ kind: "exit", code: 9 });
  });

  test("random writes anywhere", () => {
    const address = fc.oneof(
      fc.noBias(fc.nat(snapshot.size - 3000)),
      fc.nat(20_000).map((card) => card * 512 + 509),
      fc.integer({ min: cards - 600, max: cards + CARD_TABLE_BYTES }),
    );
    const write = fc.tuple(address, fc.constantFrom(1, 8, 63, 2000), fc.nat(255));
    const line = ([at, length, byte]: number[]) => `M[${at}:${at} + ${length}] = bytes([${byte}]) * ${length}`;
    const writes = fc.array(write, { minLength: 1, maxLength: 6 });
    fc.assert(
      fc.property(writes, (some) => void check(withRawMemory(some.map(line).join("\n")))),
      { seed: 1, numRuns: 60 },
    );
  });
});

test("a patch that is held is restored to the byte, and leaves nothing when it is let go", () => {
  const { sandbox, run } = localSandbox({ tracked: true });
  stopClock();
  const apply = vi.spyOn(GuestMemory.prototype, "apply");
  const script = withRawMemory("import sys\nexec(sys.argv[1])");
  const hold = () => {
    for (let tries = 0; !apply.mock.lastCall?.[1] && tries < 500; tries++) {
      run(script, undefined, { argv: ["pass"] });
      sandbox.tidy();
    }
    const [patch, held] = apply.mock.lastCall;
    expect(held).toBe(true);
    return { patch, memory: apply.mock.contexts.at(-1) as GuestMemory };
  };
  const { patch, memory } = hold();
  const expected = Buffer.from(pristine);
  for (const [start, bytes] of patch) expected.set(bytes, start);
  /** The marks differ with how the patch is applied. */
  const hasBytes = (bytes: Buffer) =>
    bytes.equals(Buffer.from(memory.read(0, snapshot.size)).fill(0, cards, cards + CARD_TABLE_BYTES));
  const scribble = (code: string) => {
    run(script, undefined, { argv: [code] });
    sandbox.tidy();
    expect(hasBytes(expected)).toBe(true);
  };

  const edges = patch.flatMap(([start, { length }]) => [start, start + length - CARD_SPILL, start + length]);
  // A byte that is written as it was marks its card, whose spill reaches the patch.
  for (let from = 0; from < patch.length; from += 50) {
    hold();
    scribble(`for at in [${patch.slice(from, from + 50).map(([start]) => start - 1)}]: M[at] = M[at]`);
  }
  const address = fc.tuple(fc.constantFrom(...edges), fc.integer({ min: -70, max: 70 }));
  fc.assert(
    fc.property(address, fc.constantFrom(1, 8, 63, 2000), ([edge, offset], length) => {
      hold();
      const at = Math.max(edge + offset, 0);
      scribble(`M[${at}:${at + length}] = b"7" * ${length}; leave(0)`);
    }),
    { seed: 2, numRuns: 30 },
  );
  scribble(`M[${snapshot.size - 5000}] = 7; M[${cards}:${cards + CARD_TABLE_BYTES}] = bytes(${CARD_TABLE_BYTES})`);

  hold();
  expect(run("print(1)").stdout).toBe("1\n");
  sandbox.tidy();
  expect(pristine.equals(memory.read(0, snapshot.size))).toBe(true);
  apply.mockRestore();
});

test("the two interpreters, with and without precompiled code, give the same run", () => {
  const source = "import time, tomllib\nprint(id(object()), time.time_ns(), sum(range(999)), time.perf_counter_ns())";
  const results = [{}, { tracked: true }, { precompiled: false }].map((options) => localSandbox(options).run(source));
  expect(results[0]?.ending).toEqual({ kind: "exit", code: 0 });
  expect(results[1]).toEqual(results[0]);
  expect(results[2]).toEqual(results[0]);
});
