import { type Bytes, concat, name, sized, unsigned, vector } from "./binary.ts";
import type { Body } from "./parse.ts";

export const importOf = (field: string, ...rest: Bytes[]): Bytes => concat([name("host"), name(field), ...rest]);

export function writeModule(sections: Iterable<[id: number, content: Bytes]>): Uint8Array<ArrayBuffer> {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  return concat([header, ...[...sections].flatMap(([id, content]) => [[id], sized(content)])]);
}

export function writeBodies(bodies: readonly Body[]): Uint8Array {
  const declare = (locals: Body["locals"]): Bytes => vector(locals.map(([count, type]) => [...unsigned(count), type]));
  return vector(bodies.map(({ locals, code }) => sized(concat([declare(locals), code]))));
}
