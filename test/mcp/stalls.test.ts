/** The server goes on answering while it hands over a large result. */

import { expect, onTestFinished, test } from "vitest";
import { createRunner } from "../../src/index.ts";
import { hostOf } from "../../src/mcp/hosts.ts";
import { Service } from "../../src/mcp/service.ts";
import { scratchFolder } from "../support.ts";

const [folder, skills] = [scratchFolder(), scratchFolder()];

test.each([
  ["JSON", "print('[' + '{},' * 5_500_000 + '9007199254740993]')"],
  [
    "a deep tree",
    "import os\nfor _ in range(1000): os.mkdir('d'); os.chdir('d')\nfor n in range(200): open(str(n), 'w')",
  ],
  ["a large file", "open('large', 'wb').write('é'.encode() * 30_000_000)"],
])("%s does not hold up the event loop", { timeout: 120_000 }, async (_, code) => {
  const runner = await createRunner({ skillDirs: [skills], workers: 1 });
  onTestFinished(() => runner.close());
  const tools = new Service(runner, {}).caller(undefined, folder).toolsFor(hostOf("codex"));
  let [last, longest] = [performance.now(), 0];
  const timer = setInterval(() => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }, 1);
  onTestFinished(() => clearInterval(timer));
  const { isError, structured } = await tools.get("run_python").call({ code, timeout: 100 });
  await tools.get("read_run_output").call({
    run: structured.run,
    part: Object.keys(structured.largeFiles ?? {})[0],
  });
  await new Promise((resolve) => setTimeout(resolve, 5));
  expect(isError).toBe(false);
  // Far above the 100 ms that is meant, since the machine may be busy. These took 5 to 19 seconds.
  expect(longest).toBeLessThan(1500);
});
