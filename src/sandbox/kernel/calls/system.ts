/** System calls about the process itself. */

import type { Kernel } from "../kernel.ts";

export function growMemory(k: Kernel, wanted: number): number {
  const grown = k.memory.grow(wanted >>> 0, k.memoryBytes);
  k.starved ||= !grown;
  return Number(grown);
}

function environ(k: Kernel): Uint8Array[] {
  return (k.run.given.environ ?? []).map((entry) => new TextEncoder().encode(`${entry}\0`));
}

export function measureEnviron(k: Kernel, count: number, size: number): void {
  const entries = environ(k);
  k.memory.setInt(count, entries.length);
  k.memory.setInt(size, entries.flatMap((entry) => [...entry]).length);
}

export function copyEnviron(k: Kernel, pointers: number, buffer: number): void {
  let position = buffer;
  environ(k).forEach((entry, index) => {
    k.memory.setInt(pointers + index * 4, position);
    k.memory.write(position, entry);
    position += entry.length;
  });
}
