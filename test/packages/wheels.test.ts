import { createHash } from "node:crypto";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { BadWheel, type Packages } from "../../src/contract/packages.ts";
import { diskArchive } from "../../src/files/disk-archive.ts";
import { memoryArchive } from "../../src/files/memory-archive.ts";
import { WheelSource } from "../../src/files/wheels.ts";
import { inspectWheel } from "../../src/packages/check.ts";
import { PackageFolder } from "../../src/packages/folder.ts";
import { lockText } from "../../src/packages/lock.ts";
import { fitsSandbox } from "../../src/packages/tags.ts";
import { folder } from "../backends/process/support.ts";
import { wheel, zip } from "./support.ts";

beforeEach(() => void vi.stubEnv("XDG_CACHE_HOME", folder()));
afterEach(() => void vi.unstubAllEnvs());

const open = async (dir: string) => (await new PackageFolder(dir).current()) as Packages;
const sourceOf = async (files: Parameters<typeof folder>[0]) => new WheelSource(await open(folder(files)), diskArchive);
const A = "a-1.0-py3-none-any.whl";
const bytesOf = (one: Record<string, Uint8Array>) => Buffer.from(Object.values(one)[0] as Uint8Array);
const holding = (files: Record<string, string | Uint8Array>, name = "a") => wheel(name, { files });

test("wheels merge as an installer would merge them", async () => {
  const source = await sourceOf({
    ...holding({ "ns/a/__init__.py": "A", "a-1.0.data/purelib/extra.py": "E", "tests/__init__.py": "1", LICENSE: "a" }),
    ...holding({ "ns/b.py": "B", "tests/__init__.py": "2", LICENSE: "b" }, "b"),
    "._a.whl": "left by macOS",
    "notes.txt": "",
  });
  const tops = ["LICENSE", "a-1.0.dist-info", "b-1.0.dist-info", "extra.py", "ns"];
  expect([...source.list("").keys()].sort()).toEqual(tops);
  expect(Object.fromEntries(source.list("ns"))).toEqual({ a: { kind: "folder" }, "b.py": { kind: "file" } });
  const paths = ["ns/a/__init__.py", "ns/b.py", "extra.py"];
  expect(paths.map((path) => Buffer.from(source.read(path)).toString())).toEqual(["A", "B", "E"]);
  expect(source.locate("ns/b.py").wheel.name).toBe("b");
});

const CENTRAL = Buffer.from("PK\x01\x02");
function patched(files: Record<string, string | Uint8Array>, field: number, value: number) {
  const bytes = bytesOf(holding(files));
  bytes.writeUInt32LE(value, bytes.indexOf(CENTRAL) + field);
  return { [A]: bytes };
}

test.for<[string, () => Record<string, string | Uint8Array>, RegExp]>([
  ["a bomb", () => holding({ "a.bin": new Uint8Array(30e6) }), /unpacks to too much/],
  ["a bomb that understates its size", () => patched({ "a.py": new Uint8Array(1e6) }, 24, 10), /size of "a.py"/],
  ["a path that climbs", () => holding({ "x/../../evil.py": "" }), /not a plain path/],
  ["an absolute path", () => holding({ "/etc/evil": "" }), /not a plain path/],
  ["a Windows path", () => holding({ "..\\evil.py": "" }), /not a plain path/],
  ["a file that is a folder too", () => holding({ x: "", "x/y": "" }), /twice/],
  ["half a file", () => ({ [A]: bytesOf(wheel("a")).subarray(0, 200) }), /cut short/],
  ["an empty file", () => ({ [A]: "" }), /not a zip file/],
  ["a zip that is no wheel", () => ({ [A]: zip({ "a.py": "" }) }), /one \.dist-info/],
  ["another's content", () => ({ [A]: bytesOf(wheel("b")) }), /misnamed/],
  ["Linux", () => wheel("a", { tag: "cp314-cp314-manylinux_2_28_x86_64" }), /another platform/],
  ["a module of the stdlib", () => holding({ "json/__init__.py": "" }), /shadow json/],
  ["a module that the stdlib only tries", () => holding({ "_winapi.py": "" }), /shadow _winapi/],
  ["two versions", () => ({ ...wheel("a"), ...wheel("a", { version: "2" }) }), /are both a/],
  ["another's module", () => ({ ...wheel("a"), ...holding({ "a/__init__.py": "" }, "b") }), /both have a\./],
  [
    "a module inside another's package",
    () => ({ ...holding({ "p/__init__.py": "" }), ...holding({ "p/hook.py": "" }, "b") }),
    /both have p\./,
  ],
  [
    "a module inside another's package, behind a copy of its short __init__.py",
    () => ({
      ...holding({ "p/__init__.py": "x = 1" }),
      ...holding({ "p/__init__.py": "x = 1", "p/hook.py": "" }, "b"),
    }),
    /both have p\./,
  ],
  [
    "another's __init__.py, by a text of the same CRC",
    () => ({ ...holding({ "p/__init__.py": "#plumless" }), ...holding({ "p/__init__.py": "#buckeroo" }, "b") }),
    /both have p\./,
  ],
  [
    "another's data",
    () => ({ ...holding({ "ns/roots.pem": "1" }), ...holding({ "ns/roots.pem": "2" }, "b") }),
    /both have ns\.roots\.pem/,
  ],
  [
    "another's module in a namespace",
    () => ({ ...holding({ "ns/m.py": "" }), ...holding({ "ns/m.abi3.so": "" }, "b") }),
    /both have ns\.m\./,
  ],
])("%s is refused, by name", async ([, files, why]) => {
  const opening = open(folder(files()));
  await expect(opening).rejects.toThrow(why);
  await expect(opening).rejects.toThrow(/a-1\.0-.*\.whl/);
});

test("the parts of an old-style namespace package may repeat its files", async () => {
  const shared = {
    "ns/__init__.py": "__path__ = __import__('pkgutil').extend_path(__path__, __name__)",
    "ns/py.typed": "",
  };
  const source = await sourceOf({
    ...holding({ ...shared, "ns/a.py": "" }),
    ...holding({ ...shared, "ns/b.py": "" }, "b"),
  });
  expect([...source.list("ns").keys()].sort()).toEqual(["__init__.py", "a.py", "b.py", "py.typed"]);
});

test("damage inside a member is found when it is read", async () => {
  const source = await sourceOf(patched({ "a.py": "x = 1" }, 16, 0));
  expect(() => source.read("a.py")).toThrow(`The wheel ${A} is damaged: "a.py"`);
});

test("a wheel that is swapped after its check is not read", async () => {
  const dir = folder(wheel("a"));
  const source = new WheelSource(await open(dir), diskArchive);
  writeFileSync(join(dir, A), bytesOf(holding({ "a.py": "something else" })));
  expect(() => source.read("a.py")).toThrow("changed while it was in use");
});

test("a lock refuses a changed, a missing and an unlisted wheel", async () => {
  const sha256 = createHash("sha256")
    .update(bytesOf(wheel("a")))
    .digest("hex");
  const packages = [{ name: "a", version: "1.0", file: A, sha256, origin: A, dependencies: [] }];
  const lock = { "pylock.toml": `\ufeff${lockText({ packages, requests: [] }).replaceAll("\n", "\r\n")}` };
  expect((await open(folder({ ...lock, ...wheel("a") }))).wheels).toMatchObject([{ name: "a", digest: sha256 }]);
  await expect(open(folder({ ...lock, ...holding({ "a.py": "" }) }))).rejects.toThrow(`${A} does not match`);
  await expect(open(folder(lock))).rejects.toThrow(/is missing. Restore it: skillcell packages add --packages \S+$/);
  await expect(open(folder({ ...lock, ...wheel("a"), ...wheel("b") }))).rejects.toThrow("does not list b-1.0");
  await expect(open(folder({ "pylock.toml": "[" }))).rejects.toThrow("pylock.toml cannot be used");
});

test("the digest follows the content and not the place, and a second start reads no wheel", async () => {
  const [dir, copy] = [folder({ ...wheel("a"), ...wheel("b") }), folder()];
  cpSync(dir, copy, { recursive: true });
  const first = await open(dir);
  expect(new PackageFolder(dir).current()).toEqual(first);
  expect((await open(copy)).digest).toBe(first.digest);
  rmSync(join(copy, A));
  expect((await open(copy)).digest).not.toBe(first.digest);
});

test("tags", () => {
  const wasm = "pyemscripten_2026_0_wasm32";
  const good = ["py2.py3-none-any", "py310-none-any", `cp314-cp314-${wasm}`, `cp39-abi3-${wasm}`, `py3-none-${wasm}`];
  const bad = ["py2-none-any", "py315-none-any", `cp313-cp313-${wasm}`, "cp314-cp314-pyemscripten_2025_0_wasm32"];
  expect([...good, ...bad].filter((tag) => fitsSandbox(tag))).toEqual(good);
  const earlier = "cp313-abi3-pyemscripten_2025_0_wasm32";
  expect([fitsSandbox(earlier, "pymupdf"), fitsSandbox(earlier, "other")]).toEqual([true, false]);
});

test("a wheel with any bytes changed is refused, or gives what was packed", () => {
  const text = "print('hello')\n".repeat(20);
  const original = bytesOf(holding({ "a/__init__.py": text }));
  const edit = fc.tuple(fc.nat(original.length - 1), fc.oneof(fc.nat(255), fc.constantFrom(0, 255)), fc.nat(3));
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
      const bytes = Buffer.from(original);
      for (const [at, value, more] of edits) bytes.fill(value, at, Math.min(at + more + 1, bytes.length));
      try {
        const { tree } = inspectWheel(A, memoryArchive(bytes));
        tree.verify();
        const member = tree.find("a/__init__.py");
        if (member && !(member instanceof Map)) expect(Buffer.from(tree.read(member)).toString()).toBe(text);
      } catch (error) {
        if (!(error instanceof BadWheel && error.message.includes(A))) throw error;
      }
    }),
    { seed: 427, numRuns: 5000 },
  );
});
