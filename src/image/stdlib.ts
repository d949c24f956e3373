import { deflateSync, strToU8, unzipSync } from "fflate";
import type { Manifest, Span } from "../sandbox/machine/image.ts";
import { errorNumbers } from "./errno.ts";
import { concat } from "./wasm/binary.ts";

/** Pyodide's own bridge. */
const leftOut = /^(_?pyodide|site-packages)|\/$/;

export interface StdlibInputs {
  /** Pyodide's `python_stdlib.zip`. */
  stdlibZip: Uint8Array;
  /** A zip of TZif files. */
  zonesZip: Uint8Array;
  /** `sandbox/guest/`, by relative path. */
  guest: Record<string, Uint8Array>;
}

/** Appends to a file, and says where each part went. */
export class Pack {
  readonly #parts: Uint8Array[] = [];
  #length = 0;

  add(bytes: Uint8Array): Span {
    this.#parts.push(bytes);
    this.#length += bytes.length;
    return [this.#length - bytes.length, bytes.length];
  }

  finish(): Uint8Array {
    return concat(this.#parts);
  }
}

/** Everything under `/lib/python3.14`: its index, and `sources.bin`. */
export function packStdlib(
  { stdlibZip, zonesZip, guest }: StdlibInputs,
  symbols: object,
): [Manifest["stdlib"], Uint8Array] {
  const files = { ...unzipSync(stdlibZip, { filter: ({ name }) => !leftOut.test(name) }), ...guest };
  for (const [name, content] of Object.entries(unzipSync(zonesZip))) files[`_skillcell/zoneinfo/${name}`] = content;
  files["_skillcell/errno.json"] = strToU8(JSON.stringify(errorNumbers));
  files["_skillcell/symbols.json"] = strToU8(JSON.stringify(symbols));

  const index: Manifest["stdlib"] = {};
  const pack = new Pack();
  for (const path of Object.keys(files).sort()) {
    const content = files[path] as Uint8Array;
    index[path] = { size: content.length, source: pack.add(deflateSync(content, { level: 9 })) };
  }
  return [index, pack.finish()];
}
