/** Reads a wheel's library: an Emscripten side module. It is hostile, so whatever is not expected here is refused. */

import { Kind, Reader, Section, Type } from "./binary.ts";
import { Op } from "./instructions.ts";
import {
  type Func,
  itemsOf,
  readDefined,
  readExports,
  readSections,
  readTypes,
  type Sections,
  type Signature,
} from "./parse.ts";

/** What a library may take from the interpreter by reference. Everything else, it reaches through memory. */
const SHARED_GLOBALS = ["__memory_base", "__table_base", "__stack_pointer"] as const;
export const SHARED_TAGS: readonly string[] = ["__c_longjmp", "__cpp_exception"];

export type SideGlobal =
  | { kind: "shared"; name: (typeof SHARED_GLOBALS)[number] }
  | { kind: "symbol"; name: string; isData: boolean }
  | { kind: "constant" | "variable"; value: number };

export interface SideModule {
  sections: Sections;
  /** The content of the `dylink.0` section, which the guest reads. */
  dylink: Uint8Array;
  types: Signature[];
  tags: { name: string; type: number }[];
  functions: Func[];
  globals: SideGlobal[];
  exports: ReturnType<typeof readExports>;
  /** The functions in its part of the call table. */
  table: number[];
  start: number | undefined;
  data: Uint8Array;
}

function refuse(what: string): never {
  throw new Error(`It ${what}.`);
}

export function readSideModule(wasm: Uint8Array): SideModule {
  // The code below relies on this: each index is in range, and so cannot reach what the linker adds.
  if (!WebAssembly.validate(wasm as Uint8Array<ArrayBuffer>)) refuse("is damaged, or is no WebAssembly module");
  const file = new Reader(wasm.subarray(8));
  const header = file.byte() === Section.custom ? new Reader(file.sized()) : undefined;
  if (header?.name() !== "dylink.0") refuse("is no side module");
  const sections = readSections(wasm);
  const each = <T>(id: number, item: (reader: Reader) => T): T[] => itemsOf(sections, id, item);
  each(Section.table, () => refuse("has a table of its own"));
  each(Section.memory, () => refuse("has a memory of its own"));

  const types = readTypes(sections);
  const { functions, globals, tags } = readImports(sections);
  for (const { name, type } of tags)
    if (`${types[type]?.params}` !== `${Type.i32}`) refuse(`has a ${name} of another type`);
  each(Section.global, (reader) => {
    const kind = readMutability(reader) ? "variable" : "constant";
    if (reader.byte() !== Op.const) refuse("has a global that does not start as a constant");
    globals.push({ kind, value: reader.signed() });
    if (reader.byte() !== Op.end) refuse("has a global that does not start as a constant");
  });

  /** The linker writes one segment of each kind, which starts at the library's base. */
  const segment = <T>(id: number, base: string, content: (reader: Reader) => T): T | undefined => {
    const [first, second] = each(id, (reader) => {
      const global = reader.unsigned() === 0 && reader.byte() === Op.globalGet && globals[reader.unsigned()];
      const placed = global && global.kind === "shared" && global.name === base;
      return placed && reader.byte() === Op.end ? content(reader) : refuse(`has a segment that is not at ${base}`);
    });
    return second ? refuse(`has two segments at ${base}`) : first;
  };
  const start = sections.get(Section.start);
  return {
    sections,
    dylink: header.bytes.subarray(header.position),
    types,
    tags,
    functions: [...functions, ...readDefined(sections)],
    globals,
    exports: readExports(sections),
    table: segment(Section.element, "__table_base", (reader) => reader.vector(() => reader.unsigned())) ?? [],
    start: start && new Reader(start).unsigned(),
    data: segment(Section.data, "__memory_base", (reader) => reader.sized()) ?? new Uint8Array(),
  };
}

function readMutability(reader: Reader): boolean {
  return reader.byte() === Type.i32 ? reader.byte() === 1 : refuse("has a global that is no 32-bit integer");
}

function readImports(sections: Sections): Pick<SideModule, "functions" | "globals" | "tags"> {
  const found: ReturnType<typeof readImports> = { functions: [], globals: [], tags: [] };
  const seen = new Set<number>();
  itemsOf(sections, Section.import, (reader) => {
    const [module, name, kind] = [reader.name(), reader.name(), reader.byte()];
    const unwanted = (): never => refuse(`imports ${JSON.stringify(`${module}.${name}`.slice(0, 100))}`);
    if (kind === Kind.function) return found.functions.push({ name, type: reader.unsigned() });
    if (kind === Kind.global) {
      readMutability(reader);
      if (module === "GOT.mem" || module === "GOT.func")
        return found.globals.push({ kind: "symbol", name, isData: module === "GOT.mem" });
      return found.globals.push({ kind: "shared", name: SHARED_GLOBALS.find((one) => one === name) ?? unwanted() });
    }
    if (kind === Kind.tag && SHARED_TAGS.includes(name) && reader.byte() === 0) {
      return found.tags.push({ name, type: reader.unsigned() });
    }
    if (seen.has(kind) || (kind === Kind.table ? reader.byte() !== Type.funcref : kind !== Kind.memory)) unwanted();
    // Its limits: 0 for a least size, 1 for a greatest as well. Other flags make it shared, or 64 bits wide.
    const flags = reader.byte();
    if (flags > 1) unwanted();
    for (let left = flags; left >= 0; left--) reader.unsigned();
    return seen.add(kind);
  });
  return found;
}
