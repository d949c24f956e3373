import { CARD_SHIFT, CARD_SPILL, CARD_TABLE_BYTES } from "../../sandbox/machine/memory.ts";
import { Section, Type, unsigned } from "./binary.ts";
import { writeBodies, writeModule } from "./emit.ts";
import { get, i32, Op, rewrite } from "./instructions.ts";
import { type Body, readDefined, readSections, readTypes, type Signature } from "./parse.ts";

/** The type that each store opcode takes, in opcode order. */
const storedTypes = [Type.i32, Type.i64, Type.f32, Type.f64, Type.i32, Type.i32, Type.i64, Type.i64, Type.i64];
const scratchTypes: number[] = [Type.i32, Type.i64, Type.f32, Type.f64, Type.i32, Type.i32];

/**
 * Makes every write to memory set the byte of its card in the table at `cards`.
 *
 * The mark comes after the write, with nothing between them that can trap. So a guest that overwrites the table
 * itself always leaves the table's own card set, and `restoreMarked` then trusts none of it.
 */
export function addBarrier(wasm: Uint8Array, cards: number): Uint8Array<ArrayBuffer> {
  const sections = readSections(wasm);
  const types = readTypes(sections);
  const bodies = readDefined(sections).map(({ type, body }) =>
    markWrites(body, (types[type] as Signature).params.length, cards),
  );
  return writeModule(sections.set(Section.code, writeBodies(bodies)));
}

function markWrites({ locals, code }: Body, paramCount: number, cards: number): Body {
  const first = locals.reduce((count, [more]) => count + more, paramCount);
  const [address, length] = [first + 4, first + 5];
  const set = (local: number): number[] => [Op.localSet, ...unsigned(local)];
  const keepAddress = [Op.localTee, ...unsigned(address)];
  // Marks wrap round once memory has grown. Such a machine is never restored, so they only need to stay in their room.
  const wrap = [...i32(CARD_TABLE_BYTES - 1), Op.and];
  const toCard = [...i32(CARD_SHIFT), Op.shiftRight, ...wrap];

  const marked = rewrite(code, (op, offset, source, start, end) => {
    if (op >= Op.firstStore && op <= Op.lastStore) {
      const value = first + scratchTypes.indexOf(storedTypes[op - Op.firstStore] as number);
      const addOffset = offset + 8 > CARD_SPILL ? [...i32(offset), Op.add] : [];
      return [
        [set(value), keepAddress, get(value), [...source.subarray(start, end)]],
        [get(address), addOffset, toCard, i32(1), Op.store8, 0, unsigned(cards)],
      ].flat(2);
    }
    if (op === Op.memoryCopy || op === Op.memoryFill) {
      const firstCard = [...get(address), ...toCard];
      return [
        [set(length), set(first), keepAddress, get(first), get(length), [...source.subarray(start, end)]],
        [firstCard, i32(cards), Op.add, i32(1)],
        [get(address), get(length), Op.add, toCard, firstCard, Op.sub, wrap, i32(1), Op.add, 0xfc, 0x0b, 0],
      ].flat(2);
    }
    return undefined;
  });
  if (marked === code) return { locals, code };
  return { locals: [...locals, ...scratchTypes.map((type): [number, number] => [1, type])], code: marked };
}
