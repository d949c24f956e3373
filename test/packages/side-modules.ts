import { createHash } from "node:crypto";
import loadWabt from "wabt";
import { concat } from "../../src/files/bytes.ts";
import { memoryArchive } from "../../src/files/memory-archive.ts";
import { WheelSource } from "../../src/files/wheels.ts";
import { name, sized, unsigned, vector } from "../../src/image/wasm/binary.ts";
import { zip } from "./support.ts";

const wabt = await loadWabt();
const features = { exceptions: true, threads: true, tail_call: true };

/** A library from the text format. It imports what Emscripten's all do, as `$base`, `$slot` and `$stack`. */
export function sideModule(body: string, { size = 16, needed = [], searchPath = [] } = {}) {
  const text = `(module
    (import "env" "memory" (memory 1))
    (import "env" "__indirect_function_table" (table 0 funcref))
    (import "env" "__memory_base" (global $base i32))
    (import "env" "__table_base" (global $slot i32))
    (import "env" "__stack_pointer" (global $stack (mut i32)))
    ${body})`;
  const wasm = wabt.parseWat("library", text, features).toBinary({}).buffer;
  const needs = [
    [1],
    sized([...unsigned(size), 0, 0, 0]),
    [2],
    sized(vector(needed.map(name))),
    [5],
    sized(vector(searchPath.map(name))),
  ];
  return concat([wasm.subarray(0, 8), [0], sized(concat([name("dylink.0"), ...needs])), wasm.subarray(8)]);
}

/** These files, as the one wheel of a package folder. */
export function wheelsOf(files: Record<string, string | Uint8Array>) {
  const bytes = zip(files);
  const digest = createHash("sha256").update(bytes).digest("hex");
  const tops = [...new Set(Object.keys(files).map((path) => path.replace(/\/.*/, "/")))];
  const wheel = { name: "test", version: "1", file: "test.whl", digest, tops, content: new Blob() };
  return new WheelSource({ digest, wheels: [wheel] }, () => memoryArchive(bytes));
}
