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
