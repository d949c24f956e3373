import { once } from "node:events";
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { benchSkills, elapsed, figure, summarise, type Table, withFolder } from "../harness.ts";
import { interfaces, type Job, type Prepare } from "./interfaces.ts";

const [WARM_UP, CALLS] = [2, 5];
const SHOW = "from IPython.display import HTML";

type Feature = [name: string, size: number, job: (size: number, call: number) => Job];

function features(origin: string): Feature[] {
  const work = (kind: string, size: number, files = {}, skill = "growth"): Job => ({
    skill,
    script: "work.py",
    argv: [kind, `${size}`, origin],
    files,
  });
  const many = (count: number): Record<string, string> =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`in/${at}.txt`, `File ${at}.\n`.repeat(9)]));
  const code = (lines: number, call: number): string =>
    [
      "total = 0",
      ...Array.from({ length: lines }, (_, at) => `total += len("${at} ${call}"[:1])`),
      "print(total)",
    ].join("\n");
  const cells = (sources: string[]): Job => ({ cells: sources, files: {} });
  return [
    ["500 kB in", 5e5, (size) => work("bytes", size, { "in/0.txt": "A line of input....\n".repeat(size / 20) })],
    ["900 files in", 900, (size) => work("read", size, many(size))],
    ["500 kB printed", 5e5, (size) => work("print", size)],
    ["900 files out", 900, (size) => work("write", size)],
    ["1,000 lines of code", 1000, (size, call) => ({ code: code(size, call), files: {} })],
    ["numpy sorts 100,000", 1e5, (size) => work("numpy", size)],
    ["9 HTTP requests", 9, (size) => work("requests", size)],
    ["500 kB over HTTP", 5e5, (size) => work("download", size)],
    ["confined, 900 files in", 900, (size) => work("read", size, many(size), "confined")],
    ["a line of real bash, 900 files in", 900, (size) => ({ command: "ls in | wc -l", files: many(size) })],
    ["10 cells", 10, (size) => cells(["n = 1", ...Array(size - 2).fill("n += 1"), "print(n + 1)"])],
    ["a cell keeps 2 MB for the next", 2e6, (size) => cells([`kept = b"abcde" * ${size / 5}`, "print(len(kept))"])],
    ["a cell shows 50 kB", 5e4, (size) => cells([`${SHOW}\nprint(${size})\ndisplay(HTML("x" * ${size}))`])],
  ];
}

async function median(prepare: Prepare, [name, , job]: Feature, size: number): Promise<string> {
  const times: number[] = [];
  for (let call = 0; call < WARM_UP + CALLS; call++) {
    const run = await prepare(job(size, call));
    if (!run) return "";
    let output = "";
    times.push(await elapsed(async () => (output = await run())));
    if (Number.parseInt(output, 10) !== size) throw new Error(`${name}, at ${size}: ${output.slice(0, 300)}`);
  }
  return figure(summarise(times.slice(WARM_UP)).p50);
}

export async function measure(): Promise<Table[]> {
  const packages = resolve(process.env.SKILLCELL_TEST_WHEELS ?? "");
  const numpy = readdirSync(packages).find((name) => /^numpy-.*\.whl$/.test(name));
  if (!numpy) throw new Error("SKILLCELL_TEST_WHEELS must name a folder with numpy.");
  const server = createServer(({ url = "" }, response) =>
    response.setHeader("access-control-allow-origin", "*").end("x".repeat(Number(url.slice(1)))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const rows = features(origin).map((feature) => ({ feature, cells: [feature[0]] }));

  await withFolder(async (folder) => {
    const [skills, policy] = [join(folder, "skills"), join(folder, "policy.json")];
    for (const name of ["growth", "confined"]) {
      cpSync(join(benchSkills, "growth"), join(skills, name), { recursive: true });
      writeFileSync(join(skills, name, "SKILL.md"), `---\nname: ${name}\ndescription: Works.\n---\n`);
    }
    const grants = { growth: { network: [origin] }, confined: { process: "confined" } };
    writeFileSync(policy, JSON.stringify({ version: 1, skills: grants, code: { process: "confined" } }));
    for (const open of Object.values(interfaces)) {
      await open({ folder, skills, packages, numpy: join(packages, numpy), policy }, async (prepare) => {
        for (const { feature, cells } of rows) {
          const small = await median(prepare, feature, feature[1]);
          cells.push(small && `${small}, ${await median(prepare, feature, 10 * feature[1])}`);
        }
      });
    }
  }).finally(() => server.close());
  const method = `Milliseconds for a job, and for one of ten times its size: medians of ${CALLS} calls after ${WARM_UP}. The command line starts a process for each call.`;
  const columns = ["", ...Object.keys(interfaces)];
  return [{ title: "Each feature through each interface", method, columns, rows: rows.map(({ cells }) => cells) }];
}
