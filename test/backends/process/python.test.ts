import { realpathSync } from "node:fs";
import { delimiter } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findSystemPython } from "../../../src/backends/process/python.ts";
import { folder, need } from "./support.ts";

afterEach(() => void vi.unstubAllEnvs());

const oldPython = `#!/bin/sh\necho '["/old/python3", 3, 8]'`;

test("a shim that needs the host's environment leads to the interpreter, past old and broken ones", async (context) => {
  need(context, "python3");
  const real = await findSystemPython();
  const programs = [oldPython, "#!/bin/sh\nexit 127", '#!/bin/sh\nexec "$CHOSEN" "$@"'];
  vi.stubEnv("CHOSEN", real.path);
  vi.stubEnv("PATH", programs.map((python3) => folder({ python3 })).join(delimiter));
  expect(realpathSync((await findSystemPython()).path)).toBe(realpathSync(real.path));
});

test("a Python that is too old is named", async () => {
  vi.stubEnv("PATH", folder({ python3: oldPython }));
  await expect(findSystemPython()).rejects.toThrow(/python3 is Python 3\.8, which is too old\. Install Python 3\.10/);
});

test("a missing Python is named", async () => {
  vi.stubEnv("PATH", folder());
  await expect(findSystemPython()).rejects.toThrow("No Python was found on PATH. Install Python 3.10 or later.");
});
