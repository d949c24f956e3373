import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Machine } from "../../src/sandbox/machine/machine.ts";
import { CARD_SPILL, CARD_TABLE_BYTES } from "../../src/sandbox/machine/memory.ts";
import { image, localSandbox, newMachines, trackedModule } from "./support.ts";

const { snapshot } = image.manifest;
const machines = newMachines();
const bytesOf = ({ memory }: Machine) => Buffer.from(memory.read(0, memory.size));
const pristine = bytesOf(machines.take(machines.image));
const { cards } = snapshot.layout;
const enter = vi.spyOn(Machine.prototype, "enter");
const moveTo = vi.spyOn(Machine.prototype, "moveTo");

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
  const { run } = localSandbox({ tracked });
  const check = (source: string) => {
    enter.mockClear();
    moveTo.mockClear();
    const result = run(source);
    const idle = new Set(moveTo.mock.contexts as Machine[]);
    expect(idle.size).toBeGreaterThan(0);
    for (const machine of idle) {
      let root = machine.at;
      while (root.parent) root = root.parent;
      if (!machine.canMoveTo(root)) continue;
      machine.moveTo(root);
      expect(pristine.equals(bytesOf(machine))).toBe(true);
    }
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

test("a machine that moves about a tree of checkpoints has each one's memory to the byte", () => {
  const edge = fc.tuple(
    fc.integer({ min: 22_000, max: 22_012 }),
    fc.integer({ min: -CARD_SPILL - 6, max: CARD_SPILL + 6 }),
  );
  const write = fc.tuple(edge, fc.constantFrom(1, 8, 63, 2000), fc.nat(255));
  const step = fc.record({
    from: fc.nat(),
    writes: fc.array(write),
    tracked: fc.boolean(),
    keep: fc.boolean(),
  });
  const machine = machines.take(machines.image);
  const property = fc.property(fc.array(step, { minLength: 4, maxLength: 8 }), (steps) => {
    const known = [[machines.image, pristine]];
    for (const { from, writes, tracked, keep } of steps) {
      const [checkpoint, expected] = known[from % known.length];
      machine.moveTo(checkpoint);
      expect(expected.equals(machine.memory.read(0, snapshot.size))).toBe(true);
      machine.enter({ module: tracked ? trackedModule : image.module, tracked }, {});
      for (const [[card, offset], length, byte] of writes)
        machine.memory.writable(card * 512 + offset, length).fill(byte);
      if (keep) known.push([machine.capture(), bytesOf(machine)]);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 15 });
});

test("the two interpreters, with and without precompiled code, give the same run", () => {
  const source = "import time, tomllib\nprint(id(object()), time.time_ns(), sum(range(999)), time.perf_counter_ns())";
  const results = [{}, { tracked: true }, { precompiled: false }].map((options) => localSandbox(options).run(source));
  expect(results[0]?.ending).toEqual({ kind: "exit", code: 0 });
  expect(results[1]).toEqual(results[0]);
  expect(results[2]).toEqual(results[0]);
});

test("a capture that fails, as for want of memory, leaves nothing for the next run", () => {
  const machine = machines.take(machines.image);
  machine.kernel = {} as never;
  machine.memory.write(snapshot.size - 5000, Uint8Array.of(7));
  vi.spyOn(machine.memory, "gather").mockImplementationOnce(() => {
    throw new RangeError("Array buffer allocation failed");
  });
  expect(() => machine.capture()).toThrow(RangeError);
  machine.moveTo(machines.image);
  expect(pristine.equals(bytesOf(machine))).toBe(true);
});
