import { cpSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ensureImage, readManifest } from "../../src/image/store.ts";
import { scratchFolder } from "../support.ts";

const scratch = scratchFolder();
const { folder: built } = await ensureImage();

test.each(readdirSync(built))("an image whose %s has a wrong bit, is cut short or is missing is not used", (name) => {
  const copy = join(scratch, "damaged");
  cpSync(built, copy, { recursive: true });
  expect(readManifest(copy)).toBeDefined();
  const bytes = readFileSync(join(copy, name));
  bytes[Math.floor(bytes.length * 0.7)] ^= 1;
  writeFileSync(join(copy, name), bytes);
  expect(readManifest(copy)).toBeUndefined();
  truncateSync(join(copy, name), 100);
  expect(readManifest(copy)).toBeUndefined();
  rmSync(join(copy, name));
  expect(readManifest(copy)).toBeUndefined();
});

test("two builds at once replace a damaged image with the same bytes, past a folder that cannot be made", async () => {
  const cache = join(scratch, "cache");
  const folder = join(cache, "key");
  cpSync(built, folder, { recursive: true });
  truncateSync(join(folder, "memory.bin"), 1000);
  writeFileSync(join(scratch, "file"), "");
  const folders = [join(scratch, "file/key"), folder];

  const found = await Promise.all([ensureImage(folders), ensureImage(folders)]);
  expect(found.map((image) => image.folder)).toEqual([folder, folder]);
  expect(readdirSync(cache)).toEqual(["key"]);
  for (const name of readdirSync(built)) {
    expect(readFileSync(join(folder, name)).equals(readFileSync(join(built, name))), name).toBe(true);
  }
}, 300_000);
