import { readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { FolderDigests } from "../../src/policy/folder-digest.ts";
import { diskFolders } from "../../src/policy/folders.ts";
import { createGrants } from "../../src/policy/grants.ts";
import { Neighbours } from "../../src/policy/neighbours.ts";
import type { Policy } from "../../src/policy/types.ts";
import { createRegistry } from "../../src/skills/registry.ts";
import { folder } from "../backends/process/support.ts";
import { skillText } from "../skills/support.ts";
import { writeTree } from "../support.ts";

vi.mock("node:fs", async (real) => {
  const fs = await real<typeof import("node:fs")>();
  return { ...fs, readdirSync: vi.fn(fs.readdirSync) };
});

/** A plugin whose skills are all allowed, by name, pin and path, after enough runs of `own` to have it watched. */
async function warm() {
  // So that no answer runs out by itself.
  vi.spyOn(performance, "now").mockReturnValue(0);
  const skills = ["own", "named", "pinned", "placed"].map((name) => [`kit/skills/${name}/SKILL.md`, skillText(name)]);
  const root = folder({
    "kit/.claude-plugin/plugin.json": "{}",
    "kit/more/deep/a.txt": "",
    ...Object.fromEntries(skills),
  });
  const plugin = { name: "kit", dir: join(root, "kit") };
  symlinkSync("kit/skills/placed", join(root, "link"));
  const [registry, digests] = [createRegistry({ skillDirs: [plugin.dir] }), new FolderDigests()];
  const digest = digests.scan({ dir: join(plugin.dir, "skills/pinned"), plugin }).digest;
  const policy: Policy = { version: 1, unlisted: "refuse", skills: { named: {}, pinned: { digest }, "./link": {} } };
  const neighbours = new Neighbours(
    registry,
    createGrants(policy, [], diskFolders(registry.foldersNamed, root)),
    digests,
  );
  onTestFinished(() => {
    for (const kept of [neighbours, digests]) kept.close();
    vi.mocked(performance.now).mockRestore();
  });
  const refused = async () => (await neighbours.refused(join(plugin.dir, "skills/own"), plugin)).sort();
  for (let run = 0; run < 3; run++) expect(await refused()).toEqual([]);
  return { dir: plugin.dir, refused };
}

test.runIf(process.platform === "linux")("a plugin that has not changed is not read again", async () => {
  const { refused } = await warm();
  expect(readdirSync).toHaveBeenCalled();
  vi.mocked(readdirSync).mockClear();
  await refused();
  expect(readdirSync).not.toHaveBeenCalled();
});

test.for<[string, (dir: string) => unknown, string[]]>([
  [
    "a new skill, however deep",
    (dir) => writeTree(dir, { "more/deep/SKILL.md": skillText("deep") }),
    ["more/deep", "skills/pinned"],
  ],
  [
    "a skill that has moved",
    (dir) => renameSync(join(dir, "skills/placed"), join(dir, "more/placed")),
    ["more/placed", "skills/pinned"],
  ],
  [
    "a skill that takes the name of one that is allowed by its path",
    (dir) => writeTree(dir, { "skills/twin/SKILL.md": skillText("placed") }),
    ["skills/pinned", "skills/twin"],
  ],
  ["a hidden file in a pinned skill", (dir) => writeTree(dir, { "skills/pinned/.env": "" }), ["skills/pinned"]],
  ["a path in the policy that no longer leads there", (dir) => rmSync(join(dir, "../link")), ["skills/placed"]],
])("the very next run is kept from %s", async ([, change, hidden]) => {
  const { dir, refused } = await warm();
  change(dir);
  expect(await refused()).toEqual(hidden);
});
