import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createRegistry, type Runner, type RunnerOptions } from "skillcell";
import { createSession } from "skillcell/tools";
import { bundledSkills, elapsed, exec, ms, summarise, type Table, time, withFolder, withRunner } from "../harness.ts";

const options: RunnerOptions = { skillDirs: [bundledSkills], policy: { version: 1, code: { process: "confined" } } };
const CALLS = 100;
/** A process that holds much memory is slow to start another, so a small one starts the bare bash. */
const BARE = `let printed;
const times = Array.from({ length: ${CALLS} }, () => {
  const start = performance.now();
  printed = child_process.execFileSync("bash", ["-c", process.argv[1]], { encoding: "utf8", stdio: ["ignore"] });
  return performance.now() - start;
});
console.log(JSON.stringify([times, printed]))`;

function compare(runner: Runner, label: string, files: Record<string, Uint8Array>, line: string): Promise<string[]> {
  return withFolder(async (folder) => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    const session = createSession({ runner, registry: createRegistry(options), files });
    session.activate("lead-scoring-engine");
    let printed = "";
    const confined = async (): Promise<void> => {
      printed = (await session.call("Bash", { command: line })).text;
    };
    const first = await elapsed(confined);
    const ours = (await time(CALLS, 10, confined)).p50;
    const [times, expected] = JSON.parse(await exec(process.execPath, ["-e", BARE, line], folder));
    if (printed !== expected.trimEnd()) throw new Error(`skillcell and bash disagree: ${printed}`);
    const theirs = summarise(times).p50;
    return [label, ms(ours), ms(theirs), ms(ours - theirs), ms(first)];
  });
}

export function measure(): Promise<Table[]> {
  const large = Object.fromEntries(
    Array.from({ length: 1000 }, (_, index) => [`d${index % 20}/f${index}`, randomBytes(100_000)]),
  );
  return withRunner(options, async (runner) => {
    const rows = [
      await compare(runner, "`echo`, in an empty workspace", {}, "echo hello"),
      await compare(runner, "`echo`, among 1,000 files and 100 MB", large, "echo hello"),
      await compare(runner, "reads one of those and writes another", large, "date +%N > d0/f0; wc -c < d1/f1"),
      await compare(runner, "reads them all", large, "cat */* | wc -c"),
    ];
    const method =
      "Medians of a session's `Bash` calls, back to back, against `bash -c` started from a small Node process. The first " +
      "line makes the namespaces and copies the workspace in. A file that a line has read is compared with its old bytes.";
    const columns = ["", "confined line", "`bash -c`", "difference", "first line"];
    return [{ title: "A confined shell", method, columns, rows }];
  });
}
