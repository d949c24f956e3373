import { expect, test } from "vitest";
import { readInputs } from "../../src/image/inputs.ts";
import { link } from "../../src/image/link.ts";
import { compileTracked, openImage } from "../../src/image/store.ts";
import { Op, rewrite } from "../../src/image/wasm/instructions.ts";
import { readDefined, readSections } from "../../src/image/wasm/parse.ts";
import { hostFunctionNames } from "../../src/sandbox/boundary.ts";

test("both interpreters import only the boundary and their memory", async () => {
  const image = await openImage();
  for (const module of [image.module, await compileTracked(image)]) {
    const outside = WebAssembly.Module.imports(module).filter(({ name }) => !hostFunctionNames().includes(name));
    expect(outside).toEqual([{ module: "host", name: "memory", kind: "memory" }]);
  }
});

test("no instruction of the interpreter changes a table, though Pyodide's own do", () => {
  const tableWrites = (wasm: Uint8Array) => {
    const found = new Set<number>();
    for (const { body } of readDefined(readSections(wasm))) {
      rewrite(body.code, (op) => void ((op === Op.tableSet || op === Op.tableGrow) && found.add(op)));
    }
    return found;
  };
  const { wasm } = readInputs();
  expect(tableWrites(wasm)).toEqual(new Set([Op.tableSet, Op.tableGrow]));
  expect(tableWrites(link(wasm).plain)).toEqual(new Set());
});

test("an import that nobody has classified stops the build", () => {
  const wasm = Buffer.from(readInputs().wasm);
  wasm.write("launch_rocket_", wasm.indexOf("capture_stderr"));
  expect(() => link(wasm)).toThrow("The import launch_rocket_ is in neither boundary.ts nor trapped.ts.");
});

test.each([
  ["a store to a second memory", [0x36, 0x42, 1, 0]],
  ["an atomic store", [0xfe, 0x17, 2, 0]],
  ["memory.init", [0xfc, 0x08, 0, 0]],
  ["memory.grow", [0x40, 0]],
  ["table.fill", [0xfc, 0x11, 0]],
])("%s, which a restore would miss, stops the build", (_name, code) => {
  expect(() => rewrite(Uint8Array.from(code), () => undefined)).toThrow("which the linker does not know");
});
