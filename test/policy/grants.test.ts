import { mkdtempSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test, vi } from "vitest";
import { DiskSource } from "../../src/files/disk.ts";
import { diskFolders } from "../../src/policy/folders.ts";
import { createGrants } from "../../src/policy/grants.ts";
import { scratchFolder, writeTree } from "../support.ts";

const scratch = scratchFolder();
const A = "scripts/a.py";
const digest = `sha256:${"0".repeat(64)}`;

function skill() {
  const root = writeTree(join(mkdtempSync(`${scratch}/`), "on-disk"), { [A]: "", "scripts/b.py": "", "a.py": "" });
  return { name: "demo", root, source: new DiskSource(root) };
}
const allowing = (keys, named = () => []) => createGrants(undefined, keys, diskFolders(named));
const under = (policy, { named = () => [], folder = ".", allowProcess = [] } = {}) =>
  createGrants({ version: 1, ...policy }, allowProcess, diskFolders(named, folder));

test.for([
  ["demo", A, true],
  ["on-disk", A, true],
  ["demo/a.py", A, true],
  ["demo/scripts/a.py", A, true],
  ["demo/tool.py", "tool.py", true],
  ["demo/tool.sh", "tool.sh", true],
  ["demo/a.py", "scripts/b.py", false],
  ["demo/a.py", "a.py", false],
  ["dem", A, false],
  ["*", A, false],
  ["", A, false],
])("the key %j for %s: %s", ([key, script, granted]) => {
  expect(allowing([key]).grantsFor(skill(), script).process).toBe(granted ? "unconfined" : undefined);
  const grants = under({ skills: { [key]: { process: "confined" } } });
  expect(grants.grantsFor(skill(), script).process).toBe(granted ? "confined" : undefined);
});

test("a path grants that folder or script, through links too, and no folder below it", () => {
  const subject = skill();
  const link = join(scratch, "link");
  symlinkSync(subject.root, link);
  const granted = (path) => allowing([path]).grantsFor(subject, A).process;
  for (const path of [subject.root, `${link}/`, relative(".", subject.root), join(link, A)]) {
    expect(granted(path)).toBe("unconfined");
  }
  for (const path of [join(subject.root, ".."), join(link, "scripts/b.py"), join(link, "scripts"), join(link, "x")]) {
    expect(granted(path)).toBeUndefined();
  }
});

test("a relative path in a policy starts at its folder", () => {
  const subject = skill();
  const policy = { skills: { "./on-disk": { functions: ["f"] } } };
  expect(under(policy, { folder: dirname(subject.root) }).grantsFor(subject, A).functions).toEqual(["f"]);
  expect(under(policy).grantsFor(subject, A).functions).toEqual([]);
});

test("a name that two folders have is refused, and a path or a digest settles it", () => {
  const [first, second] = [skill(), skill()];
  const named = () => [first.root, second.root];
  expect(() => allowing(["demo"], named).grantsFor(first, A)).toThrow(`${first.root}, ${second.root}`);
  expect(allowing(["demo", first.root], named).grantsFor(first, A).process).toBe("unconfined");
  expect(() => allowing(["demo", first.root], named).grantsFor(second, A)).toThrow("2 folders");
  expect(() => under({ skills: { demo: {} } }, { named }).grantsFor(first, A)).toThrow("2 folders");
  expect(under({ skills: { demo: { digest } } }, { named }).grantsFor(first, A).digests).toEqual([digest]);
});

test("a folder that takes a granted name later does not inherit the grant", () => {
  const [trusted, newcomer] = [skill(), skill()];
  const folders = [trusted.root];
  const grants = allowing(["demo"], () => folders);
  expect(grants.grantsFor(trusted, A).process).toBe("unconfined");
  folders.push(newcomer.root);
  expect(() => grants.grantsFor(newcomer, A)).toThrow("2 folders");
  expect(() => grants.grantsFor(trusted, A)).toThrow("2 folders");
});

test("other skills cost no search", () => {
  const search = vi.fn(() => []);
  expect(allowing(["other"], search).grantsFor(skill(), A).process).toBeUndefined();
  expect(search).not.toHaveBeenCalled();
});

test("a script's entry adds to its skill's, and the policy beats allowProcess", () => {
  const skills = {
    "demo/a.py": { network: ["b.test"], env: { X: "script" } },
    demo: { network: ["a.test"], env: { X: "skill", Y: "skill" }, process: "confined" },
  };
  const grants = under({ skills }, { allowProcess: ["demo"] });
  expect(grants.grantsFor(skill(), A)).toMatchObject({
    key: "demo/a.py",
    process: "confined",
    env: { X: "script", Y: "skill" },
    network: [{ host: "a.test" }, { host: "b.test" }],
  });
  expect(grants.grantsFor(skill(), "scripts/b.py").network).toMatchObject([{ host: "a.test" }]);
});

test("a process never gets a secret, however it was granted", () => {
  const skills = { demo: { secrets: { KEY: { value: "v", hosts: ["a.test"] } } } };
  expect(() => under({ skills }, { allowProcess: ["demo"] }).grantsFor(skill(), A)).toThrow(
    "both a process and secrets",
  );
});

test('"refuse" allows only what the policy lists, whatever allowProcess says', () => {
  const grants = under({ unlisted: "refuse", skills: { "demo/a.py": {} } }, { allowProcess: ["demo"] });
  expect(grants.grantsFor(skill(), A).key).toBe("demo/a.py");
  expect(grants.grantsFor(skill()).key).toBe("demo/a.py");
  expect(() => grants.grantsFor(skill(), "scripts/b.py")).toThrow('"demo": {}');
});

test.for([
  [{}, true],
  [{ code: false }, false],
  [{ unlisted: "refuse" }, false],
  [{ unlisted: "refuse", code: {} }, true],
  [{ unlisted: "refuse", code: true }, true],
])("code under %j: %s", ([policy, on]) => {
  if (on) expect(under(policy).grantsForCode().network).toEqual([]);
  else expect(() => under(policy).grantsForCode()).toThrow('"code": {}');
});
