import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../backends/process/support.ts";
import { cli } from "../support.ts";
import { setUp } from "./index-server.ts";
import { wheel, zip } from "./support.ts";

/** A build backend. Like real ones it tries a compiler, tags the wheel for the platform, and leaves times in it. */
const BACKEND = `
import json, os, subprocess, time, zipfile

def get_requires_for_build_wheel():
    return ["late"]

def build_wheel(directory):
    import late
    exec(open("hook.py").read())
    try:
        subprocess.run(["cc", "speedups.c"])
    except OSError:
        pass
    name, version, files = json.load(open("project.json"))
    info = f"{name}-{version}.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\nRequires-Dist: lib\\n"
    files["made_by.txt"] = f"{late.version} {time.time()} {os.urandom(4)}"
    with zipfile.ZipFile(f"{directory}/{name}-{version}-cp314-cp314-emscripten_wasm32.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
`;
const tools = () => ({ ...wheel("backend", { files: { "backend.py": BACKEND } }), ...wheel("late"), ...wheel("lib") });

function source(
  name: string,
  { version = "1.0", gives = [name, version], files = {}, hook = "", needs = "backend" } = {},
) {
  const top = `${name}-${version}`;
  const content = zip({
    [`${top}/pyproject.toml`]: `[build-system]\nrequires = ["${needs}"]\nbuild-backend = "backend"`,
    [`${top}/project.json`]: JSON.stringify([...gives, { [`${name}.py`]: "import sys", ...files }]),
    [`${top}/hook.py`]: hook,
  });
  return { [`${top}.zip`]: content };
}

test("a source release is built in the sandbox, and the lock restores the same bytes", async (context) => {
  const trace = join(folder(), "trace");
  const hook = `import contextlib\nwith contextlib.suppress(OSError): open(${JSON.stringify(trace)}, "w")`;
  const files = { ...tools(), ...source("app", { hook }), ...wheel("late", { version: "2.0" }) };
  const { packages, content, dir, hooks } = await setUp(context, files);
  hooks.yanked = "late-2.0-py3-none-any.whl";
  expect(await packages("add", "app")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("app was built from source, without extensions."),
  });
  const whole = content();
  expect(Object.keys(whole)).toEqual(["app-1.0-py3-none-any.whl", "lib-1.0-py3-none-any.whl", "pylock.toml"]);
  expect(existsSync(trace)).toBe(false);

  // A newer build tool has come out since.
  hooks.yanked = "";
  rmSync(join(dir, "app-1.0-py3-none-any.whl"));
  expect([(await packages("add")).code, content()]).toEqual([0, whole]);

  rmSync(join(dir, "app-1.0-py3-none-any.whl"));
  const lock = join(dir, "pylock.toml");
  writeFileSync(lock, readFileSync(lock, "utf8").replace("late==1.0", "late==2.0"));
  expect((await packages("add")).stderr).toContain("was built again, and does not match its hash");
}, 120_000);

test("a wheel wins over a newer source release, which is not even downloaded", async (context) => {
  const { packages, held, requests } = await setUp(context, { ...wheel("a"), ...source("a", { version: "2.0" }) });
  await packages("add", "a");
  expect([held(), requests]).toEqual([["a-1.0"], ["/simple/a/", "/files/a-1.0-py3-none-any.whl"]]);
});

test("without Pyodide's distribution a package is built, and -U takes a newer source release", async (context) => {
  const files = { ...tools(), ...source("markupsafe"), ...source("markupsafe", { version: "2.0" }) };
  const { packages, held } = await setUp(context, files);
  await packages("add", "markupsafe<2");
  expect((await packages("add", "-U", "markupsafe")).stderr).toMatch(/pyodide\/markupsafe.* could not be fetched/);
  expect(held()).toEqual(["lib-1.0", "markupsafe-2.0"]);
}, 120_000);

test.for([
  [{ gives: ["other", "1.0"] }, "it gave a wheel of other 1.0"],
  [{ gives: ["app", "1.1"] }, "it gave a wheel of app 1.1"],
  [{ files: { "fast.so": "" } }, "holds a compiled file, fast.so"],
  [{ files: { "data.bin": "\0asm" } }, "holds a compiled file, data.bin"],
  [{ hook: "subprocess.run(['gcc'])" }, "tried to start gcc"],
  [{ needs: "absent" }, "of absent, for the build"],
  [{ needs: "app" }, "it is needed to build itself"],
] as [object, string][])(
  "a build with %j is refused, and no older one is tried",
  { timeout: 60_000 },
  async ([options, why], context) => {
    const files = { ...tools(), ...source("app", options), ...source("app", { version: "0.9" }) };
    const { packages, dir, requests } = await setUp(context, files);
    expect(await packages("add", "app")).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });
    expect([existsSync(dir), requests.includes("/files/app-0.9.zip")]).toEqual([false, false]);
  },
);

test("a dependency that needs a compiler ends the search, though it once had a pure wheel", async (context) => {
  const releases = ["1", "2", "3"].map((version) => wheel("front", { version, requires: [`core==${version}`] }));
  const { packages, requests } = await setUp(context, {
    ...Object.assign({}, ...releases),
    ...wheel("core", { version: "0.0" }),
    "core-3.zip": zip({ "core-3/pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "maturin"' }),
  });
  expect((await packages("add", "front")).stderr).toMatch(/core==3, which front 3 needs.* needs a Rust compiler/);
  expect(requests).not.toContain("/files/front-2-py3-none-any.whl");
});

test("another tool's lock is completed from the source releases that it lists", async (context) => {
  const { packages, held, url, dir } = await setUp(context, { ...tools(), ...source("app") });
  await packages("add", "lib");
  const entry = `[[packages]]\nname = "app"\nsdist = { url = "${url}/files/app-1.0.zip" }`;
  const lock = join(dir, "pylock.toml");
  writeFileSync(lock, readFileSync(lock, "utf8").replace(/\[\[?tool\..*/s, entry));
  expect(cli(["packages", "list", "--packages", dir]).stderr).toContain("Build one: skillcell packages add");
  expect([(await packages("add")).code, held()]).toEqual([0, ["app-1.0", "lib-1.0"]]);
}, 60_000);
