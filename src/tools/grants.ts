/** What the policy grants a model's code, and a session's tools as its functions. */

import type { HostFunction, Runner } from "../contract/types.ts";
import { type ToolResult, wholeText } from "./tool.ts";

/** For a tool's description: nothing, or sentences that start with a space. */
export function describeGrants({ allows }: Runner): string {
  if (!allows) return "";
  if (!allows.code)
    return " The host's policy allows only the scripts of skills: no other Python, and no file commands.";
  const { network, functions } = allows.code;
  const calls = `After \`from skillcell import host\`, code can call, with keywords: host.${functions.join(", host.")}. \`async_host\` has the same ones to await, and \`asyncio.gather\` runs those together.`;
  return (
    (network.length > 0 ? ` Code can reach over HTTP: ${network.join(", ")}.` : "") +
    (functions.length > 0 ? ` ${calls}` : "")
  );
}

type Call = (name: string, input: unknown, signal: AbortSignal) => Promise<ToolResult>;

/** The runner, with these tools among the functions of each run. The policy still says which may be called. */
export function withTools(runner: Runner, names: readonly string[], call: Call): Runner {
  if (names.length === 0 || !runner.allows) return runner;
  const asFunction =
    (name: string): HostFunction =>
    async (input, { signal }) => {
      const result = await call(name, input, signal);
      if (result.isError) throw new Error(wholeText(result));
      return result.structured ?? wholeText(result);
    };
  const functions = Object.fromEntries(names.map((name) => [name, asFunction(name)]));
  const run: Runner["run"] = (request) => runner.run({ ...request, functions });
  // Not a copy, since a runner has getters.
  return Object.create(runner, { run: { value: run } });
}
