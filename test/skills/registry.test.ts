import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { filterSkills } from "../../src/skills/filter.ts";
import { createRegistry } from "../../src/skills/registry.ts";
import { folder, seeded, skillText, skillTree } from "./support.ts";

function put(root: string, path: string, name: string) {
  mkdirSync(join(root, path), { recursive: true });
  writeFileSync(join(root, path, "SKILL.md"), skillText(name));
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("user skills come before project skills, nearest first, up to the repository's root", () => {
  const home = skillTree({ ".claude/skills/a": "a", ".agents/skills/a": "a" });
  const outer = skillTree({
    ".claude/skills/outside": "outside",
    "repo/.claude/skills/a": "a",
    "repo/.claude/skills/b": "b",
    "repo/.claude/skills/c": "c",
    "repo/app/.agents/skills/b": "b",
  });
  mkdirSync(join(outer, "repo/.git"));
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, home);
  vi.spyOn(process, "cwd").mockReturnValue(join(outer, "repo/app"));
  const { skills, shadowed } = createRegistry().discover();
  expect(skills.filter(({ scope }) => scope !== "bundled").map(({ dir, scope }) => [dir, scope])).toEqual([
    [join(home, ".claude/skills/a"), "user"],
    [join(outer, "repo/app/.agents/skills/b"), "project"],
    [join(outer, "repo/.claude/skills/c"), "project"],
  ]);
  expect(skills.some(({ scope }) => scope === "bundled")).toBe(true);
  expect(shadowed.map(({ name }) => name)).toEqual(["a", "a", "b"]);
});

test("finds nested skills to a bounded depth, but none in tooling or resource folders", () => {
  const root = skillTree({
    ".hidden/a": "a",
    "b/more/c": "c",
    b: "b",
    "1/2/3/4/5/6/7/d": "d",
    "1/2/3/4/5/6/7/8/deep": "deep",
    "node_modules/x": "x",
    "b/assets/template": "template",
  });
  expect(createRegistry({ skillDirs: [root] }).names()).toEqual(["a", "b", "c", "d"]);
});

test("follows links once, and survives loops and dangling ones", () => {
  const elsewhere = skillTree({ real: "real" });
  const top = skillTree({ "root/a": "a", beside: "beside" });
  const root = join(top, "root");
  symlinkSync(join(elsewhere, "real"), join(root, "linked"));
  symlinkSync(join(root, "a"), join(root, "again"));
  symlinkSync(top, join(root, "up"));
  symlinkSync("self", join(root, "self"));
  symlinkSync("nowhere", join(root, "dangling"));
  mkdirSync(join(root, "alias"));
  symlinkSync("../a/SKILL.md", join(root, "alias/SKILL.md"));
  const registry = createRegistry({ skillDirs: [root] });
  const { skills, shadowed, diagnostics } = registry.discover();
  expect(skills.map(({ dir }) => dir)).toEqual([join(root, "a"), join(elsewhere, "real")]);
  expect(shadowed).toEqual([]);
  expect(diagnostics).toContainEqual(expect.objectContaining({ file: join(root, "dangling") }));
  expect(registry.locate("linked")).toEqual({ name: "real", dir: join(elsewhere, "real") });
  expect(registry.foldersNamed("a")).toEqual([join(root, "a")]);
});

test("a broken skill hides no other, not even its namesake", () => {
  const first = folder({ "a/SKILL.md": "---\nname: a\n---", "huge/SKILL.md": "x".repeat(2 ** 20 + 1) });
  const second = folder({ "a/skill.md": skillText("a") });
  const registry = createRegistry({ skillDirs: [first, second] });
  const { skills, diagnostics } = registry.discover();
  expect(skills.map(({ dir }) => dir)).toEqual([join(second, "a")]);
  expect(diagnostics.map(({ severity }) => severity)).toEqual(["error", "error"]);
  expect(registry.locate("a")?.dir).toBe(join(second, "a"));
  expect(() => registry.get("huge")).toThrow("larger than 1 MiB");
});

test("sees skills that are added, renamed, shadowed and removed after a lookup", async () => {
  const [high, low] = [folder(), skillTree({ one: "a" })];
  const registry = createRegistry({ skillDirs: [high, low] });
  const settledLookup = async () => {
    await setTimeout(30);
    return registry.locate("a")?.dir;
  };
  expect(await settledLookup()).toBe(join(low, "one"));
  put(high, "two", "a");
  expect(registry.locate("a")?.dir).toBe(join(high, "two"));
  await settledLookup();
  put(high, "two", "b");
  expect(registry.locate("a")?.dir).toBe(join(low, "one"));
  await settledLookup();
  put(high, "two", "a");
  await expect.poll(() => registry.locate("a")?.dir).toBe(join(high, "two"));
  rmSync(join(high, "two"), { recursive: true });
  rmSync(join(low, "one"), { recursive: true });
  expect(registry.locate("a")).toBeUndefined();
});

test("disables by name or folder name", () => {
  const root = skillTree({ one: "a", two: "b", c: "c" });
  const registry = createRegistry({ skillDirs: [root], disabledSkills: ["a", "two"] });
  expect(registry.names()).toEqual(["c"]);
  expect(registry.discover().disabled.map(({ name }) => name)).toEqual(["a", "b"]);
  expect(["a", "one", "b", "two"].flatMap((name) => registry.locate(name) ?? [])).toEqual([]);
  expect(() => registry.get("a")).toThrow("disabled");
});

test("a name is never a path, and a missing folder is an error that names it", () => {
  const top = skillTree({ "root/a": "a", secret: "secret" });
  const registry = createRegistry({ skillDirs: [join(top, "root")] });
  for (const name of ["../secret", join(top, "secret"), "..", ".", "", "a\0"])
    expect(registry.locate(name)).toBeUndefined();
  expect(() => createRegistry({ skillDirs: ["no/such"] })).toThrow('"no/such" does not exist');
});

test("locate picks the skill that discover lists", () => {
  const name = fc.constantFrom("a", "b", "c");
  const path = fc.array(name, { maxLength: 3 }).map((segments) => segments.join("/") || ".");
  const tree = fc.dictionary(path, name, { maxKeys: 4 });
  fc.assert(
    fc.property(tree, tree, (...trees) => {
      const registry = createRegistry({ skillDirs: trees.map(skillTree) });
      const { skills } = registry.discover();
      expect(registry.names()).toEqual(skills.map(({ name }) => name));
      for (const { name, dir } of skills) expect(registry.locate(name)).toEqual({ name, dir });
    }),
    { ...seeded, numRuns: 100 },
  );
});

test("filters by tag and by text", () => {
  const root = folder({
    "a/SKILL.md": skillText("a", "tags: Sales, email"),
    "b/SKILL.md": skillText("b", "metadata:\n  tags: sales, ads"),
  });
  const { skills } = createRegistry({ skillDirs: [root] }).discover();
  const names = (filter: object) => filterSkills(skills, filter).map(({ name }) => name);
  expect(names({ tags: ["sales"] })).toEqual(["a", "b"]);
  expect(names({ tags: ["sales", "ads"] })).toEqual(["b"]);
  expect(names({ text: "EMAIL does" })).toEqual(["a"]);
});

test("locate does not load the YAML library, though discover does", () => {
  const program = `
    const [url, root] = process.argv.slice(1);
    const loaded = () => Object.keys(require.cache).some((path) => path.includes("js-yaml"));
    import(url).then(({ createRegistry }) => {
      const registry = createRegistry({ skillDirs: [root] });
      console.log(registry.locate("b").name, loaded(), registry.discover().skills.length, loaded());
    });`;
  const args = [
    "-e",
    program,
    pathToFileURL(packagePath("dist/index.js")).href,
    skillTree({ a: "a", "deep/two": "b" }),
  ];
  expect(execFileSync(process.execPath, args, { env: {} }).toString()).toBe("b false 2 true\n");
});
