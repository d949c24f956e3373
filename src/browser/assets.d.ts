/**
 * The files beside the bundle. `src/build/browser.ts` writes this module, with each file named by the hash of its
 * content, in the `new URL("./name", import.meta.url)` form that bundlers follow.
 */

import type { Asset, Part } from "./protocol.ts";

export const parts: Record<Part, Asset>;
/** `plain.wasm` as gzip, which a browser can unpack and compile as it arrives. */
export const interpreter: Asset;
/** The address of the write barrier's table. */
export const cardTable: number;
export function createWorker(): Worker;
