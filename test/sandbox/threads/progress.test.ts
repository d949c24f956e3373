/** Progress bars start threads of their own. The wheels come from the folder that `SKILLCELL_TEST_WHEELS` names. */

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { useRunner } from "../../support.ts";

const packages = process.env.SKILLCELL_TEST_WHEELS;
const has = (name: string) => packages && readdirSync(packages).some((file) => file.startsWith(`${name}-`));
const { run } = useRunner({ packages });

test.skipIf(!has("tqdm"))("tqdm's bars, alone and over pools", async () => {
  const code = `import time
from tqdm import tqdm
from tqdm.contrib.concurrent import process_map, thread_map
print(sum(tqdm(range(5), disable=True)), sum(time.sleep(7) or n for n in tqdm(range(5))))
print(thread_map(abs, [-1, -2]), process_map(abs, [-3, -4]))`;
  const result = await run({ code });
  expect(result, result.stderr).toMatchObject({ ok: true, stdout: "10 10\n[1, 2] [3, 4]\n" });
  expect(result.stderr).toContain("5/5 [00:35<");
});

test.skipIf(!has("rich"))("rich's progress is refreshed by its thread", async () => {
  const code = `import time
from rich.console import Console
from rich.progress import track
console = Console(stderr=True, force_terminal=True)
print(sum(time.sleep(0.5) or n for n in track(range(4), console=console)))`;
  const result = await run({ code });
  expect(result, result.stderr).toMatchObject({ ok: true, stdout: expect.stringContaining("6\n") });
  for (const shown of ["25%", "50%", "100%"]) expect(result.stderr).toContain(shown);
});
