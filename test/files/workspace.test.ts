import fc from "fast-check";
import { expect, test } from "vitest";
import { defaultLimits } from "../../src/contract/limits.ts";
import { Workspace } from "../../src/files/workspace.ts";

test("an update is whole or nothing, and the workspace is always a tree", () => {
  const path = fc
    .tuple(
      fc.array(fc.constantFrom("a", "b", "__proto__"), { minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "", "/"),
    )
    .map(([names, end]) => names.join("/") + end);
  const update = fc.tuple(fc.array(path, { maxLength: 3 }), fc.array(path, { maxLength: 3 }));
  const property = fc.property(fc.array(update, { maxLength: 20 }), (updates) => {
    const workspace = new Workspace({ ...defaultLimits, fileEntries: 5 });
    const state = () => [
      [...workspace.files.keys()].sort(),
      Object.keys(workspace.input.files).sort(),
      workspace.names("/work").sort(),
    ];
    for (const [written, deleted] of updates) {
      const before = state();
      try {
        workspace.update(Object.fromEntries(written.map((name) => [name, ""])), deleted);
      } catch {
        expect(state()).toEqual(before);
        continue;
      }
      const [listed, all] = state();
      expect(all).toEqual(expect.arrayContaining([...written, ...listed]));
      for (const name of all) expect(all).not.toContain(`${name}/`);
      for (const name of listed)
        expect(name.endsWith("/") && all.some((other) => other !== name && other.startsWith(name))).toBe(false);
    }
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test("a file that has not changed stays the same array, and a caller's buffer is not kept", () => {
  const workspace = new Workspace();
  const mine = Uint8Array.of(1);
  workspace.update({ a: mine });
  const first = workspace.input.files.a;
  mine[0] = 2;
  workspace.update({ b: "b" });
  expect(workspace.input.files.a).toBe(first);
  expect([...first.data]).toEqual([1]);
});
