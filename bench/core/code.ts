import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createRegistry } from "skillcell";
import { createSession } from "skillcell/tools";
import {
  benchSkills,
  exec,
  ms,
  python,
  ratio,
  succeeded,
  type Table,
  time,
  withFolder,
  withRunner,
} from "../harness.ts";
import { startForkServer } from "../peers/fork-server.ts";

/** Ten lines, with other names and numbers in every call. */
export const program = (call: number): string => `import json, statistics
from collections import Counter
orders_${call} = [{"id": n, "total": (n * ${call + 7}) % 90, "region": "nesw"[n % 4]} for n in range(12)]
by_region = Counter()
for order in orders_${call}:
    by_region[order["region"]] += order["total"]
totals = [order["total"] for order in orders_${call}]
summary = {"median": statistics.median(totals), "top": by_region.most_common(1)[0][0]}
summary["call"] = ${call}
print(json.dumps(summary))`;

/** The fork server has done the imports, and compiles each program in the child. */
const SERVED = "import json, sys\nexec(json.loads(sys.argv[1]), {})";

async function oneOff(): Promise<Table> {
  const native = (call: number): Promise<string> => exec(python, ["-c", program(call)]);
  const ours = await withRunner({}, async (runner) => {
    const run = async (call: number): Promise<string> => succeeded(await runner.run({ code: program(call) })).stdout;
    if ((await run(7)) !== (await native(7))) throw new Error("skillcell and python3 disagree.");
    return time(3000, 5000, run);
  });
  const forked = await withFolder(async (folder) => {
    writeFileSync(join(folder, "serve.py"), SERVED);
    const server = startForkServer(join(folder, "serve.py"), ["statistics", "collections"]);
    return time(1000, 100, (call) => server.run(JSON.stringify(program(call)))).finally(() => server.close());
  });
  const timings = { skillcell: ours, "native fork server": forked, "`python3 -c`": await time(100, 5, native) };
  return {
    title: "Code that differs in every call",
    method: "Ten lines, back to back. The fork server has their imports loaded.",
    columns: ["", "p50", "p99", "p50 against skillcell"],
    rows: Object.entries(timings).map(([name, { p50, p99 }]) => [name, ms(p50), ms(p99), ratio(p50 / ours.p50)]),
  };
}

function sessionSteps(): Promise<Table> {
  const options = { skillDirs: [benchSkills] };
  return withRunner(options, async (runner) => {
    const times: [number, number][] = [];
    for (const count of [0, 0, 1000, 10_000 - 1]) {
      const files = Object.fromEntries(
        Array.from({ length: count }, (_, at) => [`${at}.txt`, "A line.\n".repeat(100)]),
      );
      const session = createSession({ registry: createRegistry(options), runner, files });
      const { p50 } = await time(1000, 1000, async (call) => {
        const command = `python -c "print(open('out.txt', 'w').write('${call}'))"`;
        const { text, isError } = await session.call("Bash", { command });
        if (isError) throw new Error(text);
      });
      times.push([count, p50]);
    }
    // The first round only warms up.
    const [, none, ...others] = times as [unknown, [number, number], ...[number, number][]];
    return {
      title: "A session's step",
      method: "`Bash` runs a line of Python that writes one file.",
      columns: ["files in the workspace", "p50", "against none"],
      rows: [none, ...others].map(([count, p50]) => [count.toLocaleString("en-US"), ms(p50), ratio(p50 / none[1])]),
    };
  });
}

export async function measure(): Promise<Table[]> {
  return [await oneOff(), await sessionSteps()];
}
