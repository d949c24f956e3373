import { Kind, Reader, Section, Type, valueType } from "./binary.ts";

export interface Signature {
  params: number[];
  results: number[];
}

export interface Body {
  locals: [count: number, type: number][];
  code: Uint8Array;
}

/** A function is imported by name, or has a body. */
export type Func = { type: number } & ({ name: string; body?: undefined } | { name?: undefined; body: Body });

export interface Global {
  mutable: boolean;
  value: number;
}

export interface Program {
  /** Every section's content, by id. */
  sections: Map<number, Uint8Array>;
  types: Signature[];
  functions: Func[];
  globals: Global[];
  /** The index of each exported function and global. */
  exports: Map<string, number>;
  /** The kind of each export. */
  kinds: Map<string, number>;
  /** The function in each slot of the indirect call table, from slot 1. */
  table: number[];
  data: { address: number; bytes: Uint8Array }[];
}

function constant(reader: Reader): number {
  reader.byte();
  const value = reader.signed();
  reader.byte();
  return value;
}

export type Sections = Program["sections"];

export function readSections(wasm: Uint8Array): Sections {
  const file = new Reader(wasm.subarray(8));
  const sections: Sections = new Map();
  while (!file.done) sections.set(file.byte(), file.sized());
  return sections;
}

export function itemsOf<T>(sections: Sections, id: number, item: (reader: Reader) => T): T[] {
  const reader = new Reader(sections.get(id) ?? Uint8Array.of(0));
  return reader.vector(() => item(reader));
}

export function readTypes(sections: Sections): Signature[] {
  return itemsOf(sections, Section.type, (reader) => {
    if (reader.byte() !== Type.function) throw new Error("It has a type that is no function's.");
    return { params: [...reader.sized()].map(valueType), results: [...reader.sized()].map(valueType) };
  });
}

/** The functions that have a body. */
export function readDefined(sections: Sections): { type: number; body: Body }[] {
  const types = itemsOf(sections, Section.function, (reader) => reader.unsigned()).values();
  return itemsOf(sections, Section.code, (reader) => {
    const body = new Reader(reader.sized());
    const locals: Body["locals"] = body.vector(() => [body.unsigned(), valueType(body.byte())]);
    return { type: types.next().value as number, body: { locals, code: body.bytes.subarray(body.position) } };
  });
}

export function readExports(sections: Sections): { name: string; kind: number; index: number }[] {
  return itemsOf(sections, Section.export, (reader) => ({
    name: reader.name(),
    kind: reader.byte(),
    index: reader.unsigned(),
  }));
}

/** Reads an Emscripten main module. Its imported globals are addresses of JavaScript functions, and become zero. */
export function parse(wasm: Uint8Array): Program {
  const sections = readSections(wasm);
  const each = <T>(id: number, item: (reader: Reader) => T): T[] => itemsOf(sections, id, item);

  const functions: Func[] = [];
  const globals: Global[] = [];
  each(Section.import, (reader) => {
    const [, name, kind] = [reader.name(), reader.name(), reader.byte()];
    if (kind === Kind.function) return functions.push({ name, type: reader.unsigned() });
    if (kind !== Kind.global) throw new Error(`The interpreter imports ${name}, which is no function or global.`);
    reader.position += 2;
    return globals.push({ mutable: false, value: 0 });
  });
  each(Section.global, (reader) => {
    reader.byte();
    return globals.push({ mutable: reader.byte() === 1, value: constant(reader) });
  });

  const exports = readExports(sections);

  return {
    sections,
    functions: [...functions, ...readDefined(sections)],
    globals,
    types: readTypes(sections),
    exports: new Map(exports.map(({ name, index }) => [name, index])),
    kinds: new Map(exports.map(({ name, kind }) => [name, kind])),
    table: each(Section.element, (reader) => {
      if (reader.unsigned() !== 0 || constant(reader) !== 1) throw new Error("The call table must start at slot 1.");
      return reader.vector(() => reader.unsigned());
    }).flat(),
    data: each(Section.data, (reader) => {
      if (reader.unsigned() !== 0) throw new Error("The interpreter has a passive data segment.");
      return { address: constant(reader), bytes: reader.sized() };
    }),
  };
}
