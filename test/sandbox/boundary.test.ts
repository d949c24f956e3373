import fc from "fast-check";
import { expect, test } from "vitest";
import { memorySource } from "../../src/files/source.ts";
import { readInputs } from "../../src/image/inputs.ts";
import { Type } from "../../src/image/wasm/binary.ts";
import { parse } from "../../src/image/wasm/parse.ts";
import { defaultLimits } from "../../src/index.ts";
import { createImports, hostFunctionNames } from "../../src/sandbox/boundary.ts";
import { DOOR } from "../../src/sandbox/channel.ts";
import { neutralKernel } from "../../src/sandbox/engine/neutral.ts";
import { changesIn } from "../../src/sandbox/kernel/fs/changes.ts";
import { Stdlib } from "../../src/sandbox/kernel/fs/stdlib.ts";
import { UNWIND } from "../../src/sandbox/kernel/kernel.ts";
import { saveProcess } from "../../src/sandbox/kernel/saving.ts";
import { message } from "../../src/sandbox/machine/message.ts";
import { image, newMachines, trackedModule } from "./support.ts";

const limits = { ...defaultLimits, memoryBytes: 32 << 20, fileBytes: 1 << 20, outputBytes: 1 << 20, fileEntries: 50 };
const { snapshot } = image.manifest;
const machines = newMachines(limits);
const pristine = Buffer.from(machines.take(machines.image).memory.read(0, snapshot.size));
const stdlib = new Stdlib(image.manifest.stdlib, image);
const skillFile = Uint8Array.of(1, 2, 3);

/** The free end of the heap, filled with things for pointers to point at. */
const PLANTED = snapshot.size - 200_000;
const paths = [
  ..."a b a/b a/ ../.. . / /tmp /tmp/x /work /skills/s/f /skills/s /dev/zero /dev/stdout /lib/python3.14/os.py".split(
    " ",
  ),
  ..."/skills/s/f-wal __proto__ /../../etc/passwd a/../a/../b".split(" "),
  "x".repeat(300),
  "",
];
const VECTORS = PLANTED + paths.length * 512;

const int = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(-100, 0, 1, 2, 3, 4, 5, 0o102, 0o1101, 0o777, 512, 4096) },
  { weight: 4, arbitrary: fc.nat(paths.length - 1).map((index) => PLANTED + index * 512) },
  { weight: 2, arbitrary: fc.nat(3).map((index) => VECTORS + index * 8) },
  fc.constantFrom(-1, 2 ** 31 - 1, -(2 ** 31), snapshot.size - 1, snapshot.size, snapshot.layout.cards),
  fc.integer(),
);
const long = fc.oneof(
  fc.constantFrom(0n, 1n, -1n, 70_000n, 2n ** 31n, 2n ** 53n),
  fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
);

const program = parse(readInputs().wasm);
const calls = hostFunctionNames().map((name) => {
  if (name === "watch") return fc.constant([name, []]);
  const func =
    program.functions.find((candidate) => candidate.name === name) ?? program.functions[program.exports.get(name)];
  const params = program.types[func.type].params.map((type) => (type === Type.i64 ? long : int));
  return fc.tuple(fc.constant(name), fc.tuple(...params));
});
/** Calls that succeed, so that the random ones meet open files and a tree. */
const at = (path: string) => PLANTED + paths.indexOf(path) * 512;
const opening = fc.constantFrom(
  ...["a", "b", "/tmp/x"].map((path) => ["__syscall_openat", [-100, at(path), 0o102, VECTORS + 32]]),
  ...["/skills/s/f", "/work", "/dev/zero"].map((path) => ["__syscall_openat", [-100, at(path), 0, 0]]),
  ["__syscall_mkdirat", [-100, at("a"), 0o777]],
  ["__syscall_pipe", [VECTORS + 64]],
  ["fd_write", [1, VECTORS, 1, VECTORS + 64]],
);

const field = fc.oneof(fc.constantFrom(...paths, "network", "5"), fc.string());
const requestName = fc.constantFrom(
  ..."bytecode link alarm http call refuse starved missing fatal_module exception constructor".split(" "),
  ..."library place move private excuse present flock zone".split(" "),
);
const request = fc.tuple(fc.constant("request"), fc.tuple(requestName, field, field), fc.nat(3));

test("random system calls give a number or end the run, stay within the limits, and leave no trace", () => {
  let succeeded = 0;
  const sequences = fc.array(fc.oneof(opening, request, { weight: 6, arbitrary: fc.oneof(...calls) }), {
    minLength: 150,
    maxLength: 300,
  });
  const property = fc.property(sequences, (sequence) => {
    let printed = 0;
    const machine = machines.take(machines.image);
    expect(pristine.equals(machine.memory.read(0, machine.memory.size))).toBe(true);
    const host = {
      limits,
      write(track, bytes) {
        if (track !== 3) printed += bytes.length;
      },
      ask: () => new Uint8Array(10),
      compile: () => new Uint8Array(100),
    };
    const mounts = { "/skills/s": memorySource(new Map([["f", skillFile]])), "/lib/python3.14": stdlib };
    const kernel = neutralKernel(machine, host, { mounts, stdin: new Uint8Array(10) });
    machine.enter({ module: trackedModule, tracked: true }, kernel);
    for (const path of paths) machine.memory.write(at(path), Buffer.from(`${path}\0`));
    const vectors = Int32Array.of(PLANTED + 100_000, 50, PLANTED + 100_000, 70_000, 1, -1, -1, 1, 0o666);
    machine.memory.write(VECTORS, new Uint8Array(vectors.buffer));

    const imports = createImports(machine);
    imports.request = (...fields) => {
      const bytes = message(fields);
      machine.memory.write(VECTORS + 128, new Uint8Array(Int32Array.of(VECTORS + 256, bytes.length).buffer));
      machine.memory.write(VECTORS + 256, bytes);
      return imports.fd_write(DOOR, VECTORS + 128, 1, VECTORS + 64) || imports.fd_read(DOOR, VECTORS, 1, VECTORS + 64);
    };
    for (const [name, all, count] of sequence) {
      const args = all.slice(0, count);
      try {
        const result = imports[name](...args);
        expect(result === null || ["number", "bigint"].includes(typeof result), name).toBe(true);
        if (name === "fd_write" && result === 0) succeeded++;
      } catch (error) {
        if (error !== UNWIND && !(error instanceof WebAssembly.RuntimeError)) throw error;
        kernel.stopped = kernel.fault = undefined;
      }
    }
    const changes = changesIn(kernel.volume, kernel.volume.work, undefined, limits.fileBytes);
    expect(saveProcess(kernel).umask).toBeLessThanOrEqual(0o777);
    const written = (changes?.files ?? []).reduce((total, [, bytes]) => total + bytes.length, 0);
    expect(written).toBeLessThanOrEqual(2 * limits.fileBytes);
    expect(printed).toBeLessThanOrEqual(limits.outputBytes);
    expect([...skillFile]).toEqual([1, 2, 3]);
    machines.release(machine);
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 300), endOnFailure: true });
  expect(succeeded).toBeGreaterThan(0);
}, 600_000);
