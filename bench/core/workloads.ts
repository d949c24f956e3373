import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { RunRequest } from "skillcell";
import {
  benchSkills,
  elapsed,
  exec,
  ms,
  python,
  ratio,
  smallArgs,
  smallScript,
  succeeded,
  type Table,
  time,
  withFolder,
  withRunner,
} from "../harness.ts";

interface Workload {
  name: string;
  calls: number;
  request(call: number): RunRequest & { script: string };
  files?: Record<string, string>;
}

const records = (count: number): string =>
  JSON.stringify(Array.from({ length: count }, (_, id) => ({ id, amount: id % 97, note: "a line of ordinary text" })));
const recordsOfSize = (bytes: number): Record<string, string> => ({ "data.json": records(Math.round(bytes / 57)) });
const script = (name: string, ...argv: unknown[]) => ({ skill: "workloads", script: name, argv: argv.map(String) });

const workloads: Workload[] = [
  {
    name: "`argparse`, `pathlib` and `dataclasses`",
    calls: 500,
    request: (call) => script("report.py", "notes.txt", "--top", call % 9),
    files: { "notes.txt": "Skills hand exact computation to their scripts.\n".repeat(40) },
  },
  {
    name: "rare imports: `asyncio`, `email`, `sqlite3`, `tomllib`",
    calls: 40,
    request: (call) => script("rare_imports.py", call),
  },
  { name: "60 patterns", calls: 200, request: (call) => script("patterns.py", `call ${call}`) },
  { name: "a sibling with 25 dataclasses", calls: 100, request: (call) => script("use_models.py", call) },
  { name: "PyYAML from a venv", calls: 60, request: (call) => script("use_venv.py", call) },
  { name: "1 MB of JSON", calls: 40, request: () => script("total.py"), files: recordsOfSize(1e6) },
  { name: "10 MB of JSON", calls: 10, request: () => script("total.py"), files: recordsOfSize(1e7) },
  {
    name: "1,000 files",
    calls: 30,
    request: () => script("total.py"),
    files: Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`${index}.json`, records(1 + (index % 9))])),
  },
  {
    name: "200 skills in rotation",
    calls: 2000,
    request: (call) => ({ skill: `copy-${call % 200}`, script: "main.py", argv: [smallArgs(call)] }),
  },
];

function write(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export function measure(): Promise<Table[]> {
  return withFolder(async (folder) => {
    const skills = join(folder, "skills");
    cpSync(benchSkills, skills, { recursive: true });
    const yaml = (await exec(python, ["-c", "import yaml; print(yaml.__path__[0])"])).trim();
    cpSync(yaml, join(skills, "workloads/venv/lib/python3/site-packages/yaml"), { recursive: true });
    for (let copy = 0; copy < 200; copy++) {
      write(join(skills, `copy-${copy}/SKILL.md`), `---\nname: copy-${copy}\ndescription: A copy.\n---\n`);
      cpSync(smallScript, join(skills, `copy-${copy}/scripts/main.py`));
    }

    const rows = await withRunner({ skillDirs: [skills] }, async (runner) => {
      const rows: string[][] = [];
      for (const [index, { name, calls, request, files = {} }] of workloads.entries()) {
        const cwd = join(folder, `${index}`);
        mkdirSync(cwd);
        for (const [path, content] of Object.entries(files)) write(join(cwd, path), content);
        const ours = async (call: number): Promise<string> =>
          succeeded(await runner.run({ ...request(call), files })).stdout;
        const native = (call: number): Promise<string> => {
          const { skill = "", script, argv = [] } = request(call);
          return exec(python, [join(skills, skill, "scripts", script), ...argv], cwd);
        };
        const first = await elapsed(() => ours(0));
        if ((await ours(1)) !== (await native(1))) throw new Error(`skillcell and python3 disagree on: ${name}`);
        const [sandbox, process] = [await time(calls, calls, ours), await time(Math.min(calls, 40), 2, native)];
        rows.push([name, ms(first), ms(sandbox.p50), ms(process.p50), ratio(process.p50 / sandbox.p50)]);
      }
      return rows;
    });
    const method =
      "One runner takes these in order; warm times are medians. skillcell's include passing the files in, while the process finds them on disk.";
    return [
      { title: "Workloads", method, columns: ["", "first run", "warm", "`python3` process", "skillcell's lead"], rows },
    ];
  });
}
