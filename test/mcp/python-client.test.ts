import { execFile, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { scratchFolder } from "../support.ts";
import { startHttp } from "./support.ts";

const hasClient = spawnSync("python3", ["-c", "from mcp import Client"]).status === 0;
const wheels = process.env.SKILLCELL_TEST_WHEELS;

test.skipIf(!hasClient && !process.env.CI)(
  "the Python example uploads a file, runs cells, gets a chart and downloads a result, twice",
  { timeout: 240_000 },
  async () => {
    const env = { ...process.env, SKILLCELL_TOKEN: "a-token-for-this-test" };
    const flags = ["--workspace", scratchFolder(), "--workers", "1", "--packages", wheels ?? scratchFolder()];
    const server = await startHttp([...flags, "--limit", "timeoutMs=120000"], env);
    onTestFinished(async () => void (await server.stop()));
    for (const cwd of [scratchFolder(), scratchFolder()]) {
      const args = [packagePath("examples/mcp_client.py"), server.url.origin];
      const { stdout } = await promisify(execFile)("python3", args, { cwd, env });
      expect(stdout).toBe("Best region: [('north', 165)]\nWrote chart.png and totals.csv\n");
      expect(readFileSync(join(cwd, "totals.csv"), "utf8")).toBe("north,165\r\nsouth,80\r\nwest,60\r\n");
      expect(readFileSync(join(cwd, "chart.png")).toString("latin1", 1, 4)).toBe("PNG");
    }
  },
);
