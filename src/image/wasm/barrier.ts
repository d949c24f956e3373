import { CARD_SHIFT, CARD_SPILL } from "../../sandbox/machine/memory.ts";
import { Section, Type, unsigned } from "./binary.ts";
import { get, growthLimit, i32, Op, rewrite } from "./instructions.ts";
import { type Body, readDefined, readSections, readTypes, type Signature } from "./parse.ts";
import { writeBodies, writeModule } from "./write.ts";

const { i32: I32, i64: I64, f32: F32, f64: F64, v128: V128 } = Type;
/** The type that each store opcode takes, in opcode order. */
const storedTypes = [I32, I64, F32, F64, I32, I32, I64, I64, I64];
/** A value of each type, then an address and a length. A function that stores no vector gets no local for one. */
const scratchTypes: number[] = [I32, I64, F32, F64, I32, I32, V128];

function storedType(op: number): number | undefined {
  if (op >= Op.firstStore && op <= Op.lastStore) return storedTypes[op - Op.firstStore];
  return op === Op.vectorStore || (op >= Op.firstLaneStore && op <= Op.lastLaneStore) ? V128 : undefined;
}

/**
 * Makes every write to memory set the byte of its card in the table at `cards`.
 *
 * The mark comes after the write, with nothing between them that can trap. So a guest that overwrites the table
 * itself always leaves the table's own card set, and the host then trusts none of it.
 */
export function addBarrier(wasm: Uint8Array, cards: number): Uint8Array<ArrayBuffer> {
  const sections = readSections(wasm);
  const types = readTypes(sections);
  const limited = growthLimit(wasm);
  const bodies = readDefined(sections).map(({ type, body }) => {
    const { locals, code } = markWrites(body, (types[type] as Signature).params.length, cards);
    return { locals, code: limited(code) };
  });
  return writeModule(sections.set(Section.code, writeBodies(bodies)));
}

function markWrites({ locals, code }: Body, paramCount: number, cards: number): Body {
  const first = locals.reduce((count, [more]) => count + more, paramCount);
  const [address, length] = [first + 4, first + 5];
  const set = (local: number): number[] => [Op.localSet, ...unsigned(local)];
  const keepAddress = [Op.localTee, ...unsigned(address)];
  const getAddress = get(address);
  const toCard = [...i32(CARD_SHIFT), Op.shiftRight];
  const mark = [...toCard, ...i32(1), Op.store8, 0, ...unsigned(cards)];
  const beforeStore: (number[] | undefined)[] = [];

  const marked = rewrite(code, (op, offset, source, start, end) => {
    const type = storedType(op);
    if (type !== undefined) {
      const value = scratchTypes.indexOf(type);
      beforeStore[value] ??= [...set(first + value), ...keepAddress, ...get(first + value)];
      const store = beforeStore[value].slice();
      for (let at = start; at < end; at++) store.push(source[at] as number);
      return store.concat(getAddress, offset + 16 > CARD_SPILL ? [...i32(offset | 0), Op.add] : [], mark);
    }
    if (op === Op.memoryCopy || op === Op.memoryFill) {
      const firstCard = [...getAddress, ...toCard];
      return [
        [set(length), set(first), keepAddress, get(first), get(length), [...source.subarray(start, end)]],
        [firstCard, i32(cards), Op.add, i32(1)],
        [getAddress, get(length), Op.add, toCard, firstCard, Op.sub, i32(1), Op.add, 0xfc, 0x0b, 0],
      ].flat(2);
    }
    return undefined;
  });
  if (marked === code) return { locals, code };
  const scratch = beforeStore.length < scratchTypes.length ? scratchTypes.slice(0, -1) : scratchTypes;
  return { locals: [...locals, ...scratch.map((type): [number, number] => [1, type])], code: marked };
}
