import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { elapsed, exec, ms, ratio, summarise, type Table, withFolder } from "../harness.ts";
import { samePackages } from "../peers/venv.ts";
import { callOurs, medianOf, middle, numbered } from "../spacing.ts";

const CALLS = 5;
const REGIONS = ["north", "east", "south", "west"];

const sales = (rows: number): string =>
  `day,region,product,units,price\n${numbered(rows, (n) => {
    const day = new Date(Date.UTC(2024, 0, 1 + (n % 365))).toISOString().slice(0, 10);
    return `${day},${REGIONS[(n * 7) % 4]},item ${(n * 13) % 25},${1 + (n % 9)},${((n * 37) % 5000) / 100}\n`;
  }).join("")}`;

const works: [name: string, code: string, files: () => Record<string, string>][] = [
  [
    "a pandas pivot table",
    `import pandas as pd
df = pd.read_csv("sales.csv", parse_dates=["day"])
df["revenue"] = df.units * df.price
df["quarter"] = df.day.dt.quarter
table = df.pivot_table(index="region", columns="quarter", values="revenue", aggfunc="sum", margins=True)
print(table.round(2).to_string())`,
    () => ({ "sales.csv": sales(500) }),
  ],
  [
    "a bar chart",
    `import matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
plt.bar(["north", "east", "south", "west"], [12, 7, 15, 9])
plt.title("Units by region")
plt.ylabel("units")
plt.savefig("chart.png")
print(plt.gcf().get_size_inches())`,
    () => ({}),
  ],
  [
    "300,000 rows, grouped with pandas",
    'import pandas as pd\nprint(pd.read_csv("sales.csv").groupby(["region", "product"]).units.sum().max())',
    () => ({ "sales.csv": sales(300_000) }),
  ],
  [
    "300,000 rows, grouped with `csv`",
    `import csv
from collections import Counter
units = Counter()
with open("sales.csv", newline="") as file:
    for row in csv.DictReader(file):
        units[row["region"], row["product"]] += int(row["units"])
print(max(units.values()))`,
    () => ({ "sales.csv": sales(300_000) }),
  ],
  [
    "800 small files in",
    'from pathlib import Path\nprint(sum(len(path.read_text().split()) for path in Path("notes").glob("*.txt")))',
    () => Object.fromEntries(numbered(800, (n) => [`notes/${n}.txt`, `Note ${n} has a few words.\n`.repeat(20)])),
  ],
];

export async function measure(): Promise<Table[]> {
  const same = await samePackages(["numpy", "pandas", "matplotlib"]);
  if (!same) return [];
  const rows: string[][] = [];
  for (const [name, code, make] of works) {
    const files = make();
    const [native, expected] = await withFolder(async (folder) => {
      mkdirSync(join(folder, "notes"));
      for (const [path, content] of Object.entries(files)) writeFileSync(join(folder, path), content);
      const spawn = (): Promise<string> => exec(same.native, ["-c", code], folder);
      const [output, times] = [await spawn(), [] as number[]];
      for (let call = 0; call < CALLS; call++) times.push(await elapsed(spawn));
      return [summarise(times).p50, output] as const;
    });
    const ours = await medianOf(3, async () => {
      const calls = await callOurs(
        numbered(CALLS, () => ({ code, files })),
        { packages: same.packages },
      );
      if (calls.output !== expected) throw new Error(`${name} differs from native Python.`);
      return middle(calls);
    });
    rows.push([name, ms(ours), ms(native), ratio(native / ours)]);
  }
  return [
    {
      title: "Analysis on a new runner",
      method: `The median of a new runner's first ${CALLS} calls, with the cache on disk. Native Python has the same versions, and finds its files on disk already.`,
      columns: ["", "skillcell", "a `python3` process", "against it"],
      rows,
    },
  ];
}
