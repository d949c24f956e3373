import { afterEach, expect, test, vi } from "vitest";
import { PackageFolder } from "../../../../src/packages/folder.ts";
import { wheel } from "../../../packages/support.ts";
import { folder } from "../support.ts";
import { confined, needConfinement } from "./support.ts";

needConfinement();
afterEach(() => void vi.unstubAllEnvs());

test.for(["a cache", "no cache"])(
  "pure wheels import, also in a child, and run nothing by themselves: %s",
  async (cache) => {
    vi.stubEnv("XDG_CACHE_HOME", cache === "a cache" ? folder() : "/dev/null");
    const files = {
      "pure/__init__.py": "print(open(__path__[0] + '/data.txt').read())",
      "pure/data.txt": "data",
      "pure.pth": "import os; print('ran')",
    };
    const wheels = {
      ...wheel("pure", { files }),
      ...wheel("built", { tag: "cp314-cp314-pyemscripten_2026_0_wasm32" }),
    };
    const packages = await new PackageFolder(folder(wheels)).current();
    const source = `import os, pure, subprocess
subprocess.run(["python3", "-c", "import pure"])
print(os.path.exists(pure.__spec__.cached), os.access(pure.__file__, os.W_OK))
import built`;
    const outcome = await confined(source, { packages });
    expect(outcome, outcome.stderr).toMatchObject({ stdout: "data\ndata\nTrue False\n", fatalModule: "built" });
  },
);

test("a library's own optional import is not the script's", async () => {
  // The launcher passes over frames of this name, so the library has none, as a compiled one has none.
  const files = { "importlib_extra.py": "try: import speedups\nexcept ImportError: pass" };
  const packages = await new PackageFolder(folder(wheel("importlib_extra", { files }))).current();
  const source = "import importlib_extra\ntry: import absent.part\nexcept ImportError: pass";
  expect(await confined(source, { packages })).toMatchObject({ missingModules: ["absent"] });
});
