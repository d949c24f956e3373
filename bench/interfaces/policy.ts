import { once } from "node:events";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Runner, RunnerOptions } from "skillcell";
import {
  benchSkills,
  bundledSkills,
  cliPath,
  elapsed,
  exec,
  figure,
  ms,
  python,
  ratio,
  smallRequest,
  succeeded,
  summarise,
  type Table,
  time,
  withFolder,
  withRunner,
} from "../harness.ts";

const CALLS = 5000;
const [SLOW_CALLS, SLOW_MS] = [50, 20];

async function requests(packages: string): Promise<Table> {
  const forecast = (length: number): string =>
    JSON.stringify({ temperature: 21, rows: Array.from({ length }, (_, hour) => ({ hour, wind: 3.5 })) });
  const [small, large] = [forecast(1), forecast(50_000)];
  const server = createServer(({ url }, response) => response.end(url === "/large" ? large : small));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const policy = { version: 1, skills: { granted: { network: [origin] } } } as const;
  const rows: string[][] = [];
  await withRunner({ skillDirs: [benchSkills], policy, packages }, async (runner) => {
    for (const [client, path] of [
      ["requests", "/small"],
      ["urllib", "/small"],
      ["requests", "/large"],
    ]) {
      const [script, argv] = [`with_${client}.py`, [origin + path]];
      const ours = async (): Promise<string> => succeeded(await runner.run({ skill: "granted", script, argv })).stdout;
      const native = (): Promise<string> => exec(python, [join(benchSkills, "granted/scripts", script), ...argv]);
      if ((await ours()) !== (await native())) throw new Error("skillcell and python3 disagree.");
      const [sandbox, process] = [(await time(60, 40, ours)).p50, (await time(15, 1, native)).p50];
      const label = `\`${client}\`${path === "/large" ? ", 1.3 MB of JSON" : ""}`;
      rows.push([label, ms(sandbox), ms(process), ratio(process / sandbox)]);
    }
  }).finally(() => server.close());
  const method = "Medians of whole runs that make one request to a server on loopback, each on a new connection.";
  return { title: "One HTTP request", method, columns: ["", "sandbox", "`python3`", "faster"], rows };
}

async function callCost(): Promise<string[]> {
  const options: RunnerOptions = {
    skillDirs: [benchSkills],
    policy: { version: 1, skills: { granted: { functions: ["lookup"] } } },
    functions: { lookup: ({ id }) => ({ id, name: "Ada" }) },
  };
  return withRunner(options, async (runner) => {
    const run = async (count: number): Promise<unknown> =>
      succeeded(await runner.run({ skill: "granted", script: "calls.py", argv: [`${count}`] }));
    const [none, many] = [await time(20, 5, () => run(0)), await time(7, 2, () => run(CALLS))];
    return ["a host function call", ms((many.p50 - none.p50) / CALLS)];
  });
}

async function overlapGain(): Promise<string[][]> {
  const options: RunnerOptions = {
    skillDirs: [benchSkills],
    policy: { version: 1, skills: { granted: { functions: ["lookup"] } } },
    functions: { lookup: ({ id }) => sleep(SLOW_MS, { id, name: "Ada" }) },
  };
  return withRunner(options, async (runner) => {
    const median = async (script: string): Promise<number> =>
      (await time(5, 2, async () => succeeded(await runner.run({ skill: "granted", script, argv: [`${SLOW_CALLS}`] }))))
        .p50;
    const [inTurn, together] = [await median("calls.py"), await median("awaited_calls.py")];
    return [
      [`a run with ${SLOW_CALLS} calls of ${SLOW_MS} ms each`, ms(inTurn)],
      ["the same, awaited together", `${ms(together)} (${ratio(inTurn / together)} faster)`],
    ];
  });
}

async function pinCost(folder: string): Promise<string[][]> {
  const [dir, policy] = [join(folder, "lead-scoring-engine"), join(folder, "policy.json")];
  cpSync(join(bundledSkills, "lead-scoring-engine"), dir, { recursive: true });
  for (let index = 0; index < 1000; index++) {
    mkdirSync(join(dir, `references/${index % 20}`), { recursive: true });
    writeFileSync(join(dir, `references/${index % 20}/${index}.md`), `${index} `.repeat(500));
  }
  await exec(process.execPath, [cliPath, "pin", dir, "--policy", policy]);
  const compare = async (...runners: Runner[]): Promise<number[]> => {
    const times = runners.map((): number[] => []);
    for (let call = 0; call < 6000; call++) {
      const turn = Math.floor(call / 100) % 2;
      times[turn]?.push(await elapsed(async () => succeeded(await (runners[turn] as Runner).run(smallRequest(call)))));
    }
    return times.map((all) => summarise(all.slice(1000)).p50);
  };
  const [plain = 0, pinned = 0] = await withRunner({ skillDirs: [dir] }, (first) =>
    withRunner({ skillDirs: [dir], policy }, (second) => compare(first, second)),
  );
  return [
    ["a run of a skill of 1,000 files", ms(plain)],
    ["the same, pinned", `${ms(pinned)} (${figure(100 * (pinned / plain - 1))}% more)`],
  ];
}

export const measure = (): Promise<Table[]> =>
  withFolder(async (folder) => {
    const packages = join(folder, "packages");
    await exec(process.execPath, [cliPath, "packages", "add", "requests", "--packages", packages]);
    const method = `Medians. A call is a ${figure(CALLS)}th of a run that makes so many. Pinned and plain runs take turns.`;
    const table = await requests(packages);
    const rows = [await callCost(), ...(await overlapGain()), ...(await pinCost(folder))];
    return [table, { title: "Functions and pins", method, columns: ["", "time"], rows }];
  });
