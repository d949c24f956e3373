import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import type { InstalledPackage, Packages, Wheel } from "../contract/packages.ts";
import { memoryArchive } from "../files/memory-archive.ts";
import type { Archive } from "../files/zip.ts";
import { combineWheels, inspectWheel } from "../packages/check.ts";

/** A wheel's URL or its bytes. A URL that ends in `#sha256=…` is checked against that. */
export type WheelInput = string | URL | Uint8Array | ArrayBuffer | Blob;

const hex = (bytes: Uint8Array): string => bytesToHex(sha256(bytes));
const bytesOf = async (blob: Blob): Promise<Uint8Array> => new Uint8Array(await blob.arrayBuffer());

async function load(input: WheelInput, position: number): Promise<{ wheel: Wheel; archive: Archive }> {
  const url = typeof input === "string" || input instanceof URL ? new URL(input, location.href) : undefined;
  const named = url ? url.pathname.replace(/^.*\//, "").replace(/%2b/gi, "+") : (input as File).name;
  const file = named || `number ${position + 1}`;
  // A blob reaches a worker without a copy, and is read there only if a run imports from it.
  const content = url ? await download(url) : new Blob([input as BlobPart]);
  const bytes = await bytesOf(content);
  const digest = hex(bytes);
  const expected = /^#sha256=(.*)/.exec(url?.hash ?? "")?.[1]?.toLowerCase();
  if (expected !== undefined && expected !== digest) throw new Error(`The wheel ${file} does not match its hash.`);
  const archive = memoryArchive(bytes);
  const { name, version, tops } = inspectWheel(file, archive);
  return { wheel: { name, version, file, digest, tops, content }, archive };
}

async function download(url: URL): Promise<Blob> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await response.blob();
  } catch (error) {
    throw new Error(`The wheel ${url} could not be downloaded: ${(error as Error).message}.`);
  }
}

/** `held` with more wheels, each in place of any other version of its package. */
export async function withWheels(
  held: Packages | undefined,
  inputs: readonly WheelInput[],
): Promise<{ packages: Packages; added: InstalledPackage[] }> {
  const loaded = await Promise.all(inputs.map(load));
  const archives = new Map(loaded.map(({ wheel, archive }) => [wheel, archive]));
  for (const wheel of held?.wheels ?? []) {
    if (loaded.some((fresh) => fresh.wheel.name === wheel.name)) continue;
    archives.set(wheel, memoryArchive(await bytesOf(wheel.content as Blob)));
  }
  const packages = combineWheels([...archives.keys()], (wheel) => archives.get(wheel) as Archive, hex);
  return { packages, added: loaded.map(({ wheel: { name, version } }) => ({ name, version })) };
}
