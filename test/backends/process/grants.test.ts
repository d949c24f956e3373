import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test, vi } from "vitest";
import { createGrants } from "../../../src/backends/process/grants.ts";
import { folder } from "./support.ts";

function skill(script = "scripts/a.py") {
  const parent = folder({ "on-disk/scripts/a.py": "", "on-disk/scripts/b.py": "", "on-disk/a.py": "" });
  return { name: "demo", dir: join(parent, "on-disk"), script };
}

test.for([
  ["demo", "scripts/a.py", "granted"],
  ["on-disk", "scripts/a.py", "granted"],
  ["demo/a.py", "scripts/a.py", "granted"],
  ["demo/scripts/a.py", "scripts/a.py", "granted"],
  ["demo/tool.py", "tool.py", "granted"],
  ["demo/a.py", "scripts/b.py", "not_granted"],
  ["demo/a.py", "a.py", "not_granted"],
  ["dem", "scripts/a.py", "not_granted"],
  ["*", "scripts/a.py", "not_granted"],
  ["", "scripts/a.py", "not_granted"],
])("the grant %j for %s: %s", ([grant, script, kind]) => {
  const subject = skill(script);
  expect(createGrants([grant], () => [subject.dir]).check(subject).kind).toBe(kind);
});

test("a path grants that folder or script, through links too, and no folder below it", () => {
  const subject = skill();
  const link = join(folder(), "link");
  symlinkSync(subject.dir, link);
  const kind = (path: string) => createGrants([path], () => []).check(subject).kind;
  for (const path of [subject.dir, `${link}/`, relative(".", subject.dir), join(link, "scripts/a.py")]) {
    expect(kind(path)).toBe("granted");
  }
  for (const path of [join(subject.dir, ".."), join(link, "scripts/b.py"), join(link, "missing")]) {
    expect(kind(path)).toBe("not_granted");
  }
});

test("a name that two folders have is refused, and a path settles it", () => {
  const [first, second] = [skill(), skill()];
  const both = () => [first.dir, second.dir];
  expect(createGrants(["demo"], both).check(first)).toEqual({
    kind: "refused",
    message: expect.stringContaining(`${first.dir}, ${second.dir}`),
  });
  expect(createGrants(["demo", first.dir], both).check(first).kind).toBe("granted");
  expect(createGrants(["demo", first.dir], both).check(second).kind).toBe("refused");
});

test("a folder that takes a granted name later does not inherit the grant", () => {
  const [trusted, newcomer] = [skill(), skill()];
  const folders = [trusted.dir];
  const grants = createGrants(["demo"], () => folders);
  expect(grants.check(trusted).kind).toBe("granted");
  folders.push(newcomer.dir);
  expect(grants.check(newcomer).kind).toBe("refused");
  expect(grants.check(trusted).kind).toBe("refused");
});

test("other skills cost no search", () => {
  const search = vi.fn(() => []);
  expect(createGrants(["other"], search).check(skill()).kind).toBe("not_granted");
  expect(search).not.toHaveBeenCalled();
});
