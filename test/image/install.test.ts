import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { install } from "../../src/image/install.ts";
import { imageFiles, readManifest } from "../../src/image/store.ts";
import { scratchFolder, writeTree } from "../support.ts";

/** `before` is called ahead of each file system call, at the points where another process could act. */
const hook = vi.hoisted(() => ({ before: undefined as (() => void) | undefined }));
vi.mock("node:fs", async (original) => {
  const entries = Object.entries(await original<Record<string, unknown>>()).map(([name, value]) => {
    if (!name.endsWith("Sync")) return [name, value];
    const hooked = (...args: unknown[]) => {
      const { before } = hook;
      hook.before = undefined;
      before?.();
      hook.before = before;
      return (value as (...args: unknown[]) => unknown)(...args);
    };
    return [name, Object.assign(hooked, value)];
  });
  return Object.fromEntries(entries);
});

const scratch = scratchFolder();
const image = Object.fromEntries(imageFiles.map((name) => [name, `the ${name}`])) as never;
const damaged = { ...image, "memory.bin": "me", "checksums.json": "{}" };

test.each([
  ["no image", {}],
  ["a damaged image", damaged],
])("over %s, a rival's install at any point stays whole from then on", (name, existing) => {
  let turn = 0;
  for (let calls = 1; turn < calls; turn++) {
    const cache = join(scratch, `${name} ${turn}`);
    const folder = writeTree(join(cache, "key"), existing);
    const broken: number[] = [];
    calls = 0;
    hook.before = () => {
      if (calls === turn) install(folder, image);
      if (calls >= turn && !readManifest(folder)) broken.push(calls);
      calls++;
    };
    install(folder, image);
    hook.before = undefined;

    expect(broken, `a rival before call ${turn}`).toEqual([]);
    expect(readManifest(folder)).toBeDefined();
    expect(readdirSync(cache)).toEqual(["key"]);
  }
  expect(turn).toBeGreaterThan(5);
});
