/** A shared checkpoint as the store keeps it, without its ancestors: a line of JSON, and then the memory that it holds. */

import { concat } from "../../files/bytes.ts";
import { type Checkpoint, packRanges, RANGE } from "../machine/checkpoint.ts";
import { type Library, readFrom } from "../machine/image.ts";
import { message } from "../machine/message.ts";
import { Dependencies } from "./dependencies.ts";
import type { Made, Services } from "./maker.ts";

type Captured = Checkpoint & { bytes: Uint8Array };

export function encode({ count, dependencies }: Made, checkpoint: Captured | undefined): Uint8Array {
  const added = checkpoint?.libraries.slice(checkpoint.parent?.libraries.length);
  const libraries = added?.map(({ library, base, cells }) => [library.path, base, cells]);
  const bounds = Array.from(checkpoint?.ranges ?? []).filter((_, index) => index % RANGE < 2);
  const header = JSON.stringify({ count, dependencies, size: checkpoint?.size, bounds, libraries });
  return concat([message([header]), checkpoint?.bytes ?? []]);
}

export function decode(stored: Uint8Array, parent: Checkpoint, services: Services): Made & { checkpoint?: Checkpoint } {
  const end = stored.indexOf(0xff);
  const { count, size, bounds, ...header } = JSON.parse(new TextDecoder().decode(stored.subarray(0, end)));
  const made = { count, dependencies: Dependencies.from(header.dependencies) };
  if (size === undefined) return made;
  const libraries = [...parent.libraries];
  for (const [path, base, cells] of header.libraries)
    libraries.push({ library: services.library(path) as Library, base, cells });
  const [ranges, read] = [packRanges(bounds), readFrom(stored.subarray(end + 1))];
  return { ...made, checkpoint: { parent, size, ranges, read, libraries } };
}
