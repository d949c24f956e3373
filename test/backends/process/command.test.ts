import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { commandFor } from "../../../src/backends/process/command.ts";
import type { Place, ProcessJob } from "../../../src/backends/process/place.ts";
import { folder, jobFor } from "./support.ts";

/** The variables with one of these values that a script would get on that platform. */
function variablesOn(platform: NodeJS.Platform, interpreter: string, job: Partial<ProcessJob>): string[] {
  const paths = { work: "/w", tmp: "/t", control: folder() };
  const seen = { ...paths, skill: "/s", home: "/h", launcher: "/l" };
  const place = { paths, seen, program: interpreter, env: { PATH: "/bin" } } as unknown as Place;
  const whole = jobFor("", job);
  const pretence = vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  try {
    const { env } = commandFor(whole, { root: "/s", path: "a", interpreter, options: [] }, place);
    const pairs =
      interpreter === "python"
        ? readFileSync(join(paths.control, "launch"), "utf8").split("\0")
        : Object.entries(env).map((pair) => pair.join("="));
    return pairs.filter((pair) => /=(?:request|policy|UTC0)$/.test(pair)).sort();
  } finally {
    pretence.mockRestore();
  }
}

const asking = (...names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, "request"]));

test("a variable that names code is dropped in any case on Windows, and only there", () => {
  const names = ["ComSpec", "Path", "UserProfile", "bash_env", "git_Config_Count", "node_options"];
  const env = asking("NODE_OPTIONS", "TZ", ...names);
  expect(variablesOn("win32", "node", { env })).toEqual(["TZ=request"]);
  expect(variablesOn("linux", "node", { env })).toEqual(["TZ", ...names].map((name) => `${name}=request`).sort());
});

test.for(["node", "python"])("on Windows the policy beats a request, and that a default, in any case: %s", (kind) => {
  const grantedEnv = { api_url: "policy", Node_Options: "policy" };
  const job = { grantedEnv, env: { ...grantedEnv, ...asking("API_URL", "NODE_OPTIONS", "tz") } };
  expect(variablesOn("win32", kind, job)).toEqual(["Node_Options=policy", "api_url=policy", "tz=request"]);
});
