/** System calls about the process itself. */

import type { Denial } from "../../../contract/types.ts";
import type { Kernel } from "../kernel.ts";

const reportable: readonly Denial[] = ["network", "subprocess", "threads", "native_code"];

export function growMemory(k: Kernel, wanted: number): number {
  k.options.beforeGrowth?.(k);
  const grown = k.memory.grow(wanted >>> 0);
  k.starved ||= !grown;
  return Number(grown);
}

function environ(k: Kernel): Uint8Array[] {
  return (k.options.environ ?? []).map((entry) => new TextEncoder().encode(`${entry}\0`));
}

export function measureEnviron(k: Kernel, count: number, size: number): void {
  const entries = environ(k);
  k.memory.setInt(count, entries.length);
  k.memory.setInt(
    size,
    entries.reduce((total, entry) => total + entry.length, 0),
  );
}

export function copyEnviron(k: Kernel, pointers: number, buffer: number): void {
  let position = buffer;
  environ(k).forEach((entry, index) => {
    k.memory.setInt(pointers + index * 4, position);
    k.memory.write(position, entry);
    position += entry.length;
  });
}

/** A note from `guest/host.py`. A script can forge one, which changes nothing but its own run and report. */
export function takeNote(k: Kernel, pointer: number): void {
  const note = k.memory.string(pointer);
  const space = note.indexOf(" ");
  const value = note.slice(space + 1);
  switch (note.slice(0, space)) {
    case "deny":
      for (const denial of reportable) if (denial === value) k.deny(denial);
      break;
    case "lacks":
      k.lacks = value.slice(0, 200);
      break;
    case "starved":
      k.starved = true;
      break;
    case "zoned":
      k.zoned = value === "1";
      break;
    case "alarm":
      k.clock.alarm = /^\d{1,20}$/.test(value) ? k.clock.elapsed() + BigInt(value) : undefined;
      break;
  }
}
