/** The server goes on answering while it hands over a large result. */

import { expect, onTestFinished, test } from "vitest";
import { createRunner, defaultLimits } from "../../src/index.ts";
import { createOutputStore, readOutputTool } from "../../src/mcp/outputs.ts";
import { codeTool } from "../../src/mcp/run-tool.ts";
import { openWorkspace } from "../../src/mcp/workspace.ts";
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
  const outputs = createOutputStore(defaultLimits);
  const workspace = openWorkspace(folder, { skillDirs: [skills] }, defaultLimits, false);
  let [last, longest] = [performance.now(), 0];
  const timer = setInterval(() => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }, 1);
  onTestFinished(() => clearInterval(timer));
  const { isError, structured } = await codeTool({
    runner,
    outputs,
    workspace,
    hasGrants: false,
    maxBytes: 30_000,
  }).call({
    code,
    timeout: 100,
  });
  await readOutputTool(outputs, 30_000).call({
    run: structured.run,
    part: Object.keys(structured.largeFiles ?? {})[0],
  });
  await new Promise((resolve) => setTimeout(resolve, 5));
  expect(isError).toBe(false);
  // Far above the 100 ms that is meant, since the machine may be busy. These took 5 to 19 seconds.
  expect(longest).toBeLessThan(1500);
});
