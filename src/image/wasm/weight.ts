/**
 * What a function costs to compile. An engine copies its locals and its stack for each block, outside any limit of ours,
 * and ends the whole process if that memory runs out: 300 blocks of 50,000 locals take 350 MiB, and 1.5 KB to write.
 */

import { Reader, Section } from "./binary.ts";
import { byOpcode, Op, rewrite } from "./instructions.ts";
import { type Body, type Func, itemsOf, type Signature } from "./parse.ts";
import type { SideModule } from "./side-module.ts";

/** How opcodes change the stack's height. Each of the others leaves it no higher. */
const effectOf = byOpcode([
  [1, Op.localGet, Op.globalGet, 0x3f, [Op.const, 0x44], Op.refNull, Op.tableSize, 0xfd0c],
  [-1, Op.if, 0x0d, Op.drop, Op.localSet, Op.globalSet],
  // Comparisons and arithmetic of two numbers.
  [-1, [0x46, 0x4f], [0x51, 0x66], [0x6a, 0x78], [0x7c, 0x8a], [0x92, 0x98], [0xa0, 0xa6]],
  [-2, [Op.firstStore, Op.lastStore], Op.vectorStore, 0x1b, Op.typedSelect],
  [-3, Op.memoryCopy, Op.memoryFill],
]);
const [ELSE, CATCH] = [0x05, 0x07];

/** Gives what sums, over a function's blocks, the values that are live there. It may count too many, never too few. */
export function weigher({ types, functions, tags, sections }: SideModule): (type: number, body: Body) => number {
  const signature = (type: number): Signature => types[type] as Signature;
  const gain = (type: number): number => signature(type).results.length - signature(type).params.length;
  // A tag's type follows a zero byte.
  const ownTags = itemsOf(sections, Section.tag, (reader) => reader.byte() + reader.unsigned());
  const tagTypes = [...tags.map(({ type }) => type), ...ownTags];

  return (type, { locals, code }) => {
    const reader = new Reader(code);
    const open: { height: number; results: number }[] = [];
    let height = locals.reduce((count, [more]) => count + more, signature(type).params.length);
    let weight = 0;
    rewrite(code, (op, operand, _, start) => {
      height += effectOf(op) ?? 0;
      if (op > Op.catchAll) return undefined;
      reader.position = start + 1;
      if (op === Op.call) height += gain((functions[operand] as Func).type);
      else if (op === Op.callIndirect) height += gain(reader.unsigned()) - 1;
      else if (op === Op.block || op === Op.loop || op === Op.if || op === Op.try) {
        const blockType = reader.signed();
        open.push({ height, results: blockType < 0 ? Number(blockType !== -64) : gain(blockType) });
        weight += Math.max(height, 0);
      } else if (op === ELSE || op === CATCH || op === Op.catchAll) {
        height = open.at(-1)?.height ?? 0;
        if (op === CATCH) height += signature(tagTypes[operand] as number).params.length;
        weight += Math.max(height, 0);
      } else if (op === Op.end || op === Op.delegate) {
        const block = open.pop();
        if (block) height = block.height + block.results;
        weight += Math.max(height, 0);
      }
      return undefined;
    });
    return weight;
  };
}
