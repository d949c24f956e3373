import { ZSTDDecoder } from "zstddec";
import type { Image, Manifest } from "../sandbox/machine/image.ts";

// The decoder loads itself by fetching a data: URL, which a Content Security Policy may forbid. Nothing else in a
// worker fetches.
globalThis.fetch = async (url) => new Response(Uint8Array.from(atob(String(url).split(",")[1] ?? ""), toCode));
const toCode = (character: string): number => character.charCodeAt(0);

const decoder = new ZSTDDecoder();
const decoderReady = decoder.init();

export async function unpack(
  manifest: Uint8Array,
  memory: Uint8Array,
): Promise<{ manifest: Manifest; memory: Uint8Array }> {
  await decoderReady;
  return { manifest: JSON.parse(new TextDecoder().decode(decoder.decode(manifest))), memory: decoder.decode(memory) };
}

/** The library's sources are unpacked when one is first read: most scripts import only what the snapshot holds. */
export function sourceReader(packed: Uint8Array): Image["readSource"] {
  let sources: Uint8Array | undefined;
  return ([offset, length]) => {
    sources ??= decoder.decode(packed);
    return sources.subarray(offset, offset + length);
  };
}
