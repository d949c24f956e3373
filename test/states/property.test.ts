/** A program sees and leaves the same whether it runs in one piece or cut into cells, whatever befalls their states. */

import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createRunner, type Runner, type State } from "../../src/index.ts";
import { text } from "../support.ts";
import { ofOtherRuntime } from "./support.ts";

const RUNS = Number(process.env.SKILLCELL_TEST_RUNS ?? 20);
const files = { a: "given a", "d/a": "given d/a", "d/b/a": "given d/b/a", "e/": "" };

const START = `import fcntl, hashlib, mmap, os, shutil, stat
fds, maps, blocks, numbers = [os.open("a", os.O_RDWR), *os.pipe()], [], [bytearray(9)], {}
os.set_blocking(fds[1], False)
pick = lambda items, n: items[n % len(items)]
def do(step):
    try: print(repr(step()))
    except (OSError, ValueError, IndexError, ZeroDivisionError) as error: print(type(error).__name__, getattr(error, "errno", 0))
def write(path, mode, data):
    with open(path, mode) as file: file.write(data)
def facts(s):
    number = 0 if stat.S_ISLNK(s.st_mode) else numbers.setdefault(s.st_ino, len(numbers))
    return number, oct(s.st_mode), s.st_size, stat.S_ISREG(s.st_mode) and s.st_nlink, s.st_mtime < 1e9 and s.st_mtime
def show(folder, found):
    for name in sorted(os.listdir(folder)):
        path = f"{folder}/{name}"
        print(path, facts(os.lstat(path)))
        if os.path.islink(path):
            print(os.readlink(path))
            continue
        os.chmod(path, 0o755)
        if os.path.isdir(path): show(path, found)
        else:
            with open(path) as file: found[path] = file.read()
    return found
`;
const END = `import json
print([hashlib.sha256(block).hexdigest() for block in blocks])
print(json.dumps(show("/tmp", show("/work", {}))))`;

const path = fc
  .tuple(
    fc.constantFrom("/work/", "/work/", "", "/tmp/"),
    fc.constantFrom("a", "b", "d", "e", "d/a", "d/b", "d/b/a", "e/a", "e/b", "b/a"),
  )
  .map((parts) => JSON.stringify(parts.join("")));
const STEPS: ((p: string, q: string, n: number) => string)[] = [
  (p, _, n) => `write(${p}, "w", "${n}" * ${n % 7})`,
  (p, _, n) => `write(${p}, "a", "+${n}")`,
  (p) => `os.mkdir(${p})`,
  (p) => `os.remove(${p})`,
  (p) => `shutil.rmtree(${p})`,
  (p, q) => `os.rename(${p}, ${q})`,
  (p, q) => `os.rename(${p}, ${q})`,
  (p, q) => `os.path.islink(${p}) or os.link(${p}, ${q})`,
  (p, q) => `os.symlink(${p}, ${q})`,
  (p, _, n) => `os.truncate(${p}, ${n % 20})`,
  (p, _, n) => `os.chmod(${p}, ${[0, 0o500, 0o700, 0o1777, 0o4755][n % 5]})`,
  (p, _, n) => `os.utime(${p}, (0, ${n - 500}.25))`,
  (p) => `facts(os.lstat(${p}))`,
  (p) => `os.listdir(${p})`,
  (p) => `os.chdir(${p})`,
  () => "os.getcwd()",
  (_, __, n) => `os.umask(${[0o022, 0o077][n % 2]})`,
  (p, _, n) => `fds.append(os.open(${p}, os.O_RDWR | os.O_CREAT | ${n % 2} * os.O_APPEND))`,
  (_, __, n) => `fds.append(os.dup(pick(fds, ${n})))`,
  (_, __, n) => `os.close(fds.pop(${n} % len(fds)))`,
  (_, __, n) => `os.write(pick(fds, ${n}), b"<${n}>")`,
  (_, __, n) => `os.read(pick(fds, ${n}), 4)`,
  (_, __, n) => `os.lseek(pick(fds, ${n}), ${n % 9}, 0)`,
  (_, __, n) => `facts(os.fstat(pick(fds, ${n})))`,
  (_, __, n) => `fcntl.flock(pick(fds, ${n}), fcntl.LOCK_EX | fcntl.LOCK_NB)`,
  (_, __, n) => `maps.append(mmap.mmap(pick(fds, ${n}), 0))`,
  (_, __, n) => `pick(maps, ${n}).__setitem__(0, ${65 + (n % 26)})`,
  (_, __, n) => `blocks.append(bytearray([${n % 256}]) * ${n % 50 ? n * 500 : 20_000_000})`,
  (_, __, n) => `pick(blocks, ${n}).reverse() or pick(blocks, ${n}).insert(${n}, 1)`,
  (_, __, n) => `len(blocks.pop(${n} % len(blocks)))`,
];
const step = fc
  .tuple(fc.constantFrom(...STEPS), path, path, fc.noBias(fc.nat(999)))
  .map(([make, p, q, n]) => `do(lambda: ${make(p, q, n)})\n`);
const cell = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 12, size: "max" }),
  after: fc.constantFrom("nothing", "nothing", "nothing", "fork", "abort", "move", "load", "rebuild"),
});

/** The second keeps nothing in memory, so all that it has goes through its temporary file. */
let runners: Runner[];
beforeAll(async () => {
  runners = await Promise.all(
    [{}, { stateBytes: 1 }].map((limits) => createRunner({ skillDirs: [], workers: 1, limits })),
  );
});
afterAll(() => Promise.all(runners.map((runner) => runner.close())));

test("one piece of code, and the same cut into cells", { timeout: 6000 * RUNS }, async () => {
  const property = fc.asyncProperty(fc.array(cell, { minLength: 1, maxLength: 10 }), async (program) => {
    const code = START + program.flatMap(({ steps }) => steps).join("") + END;
    const whole = await runners[0].run({ code, files });
    expect(whole.error).toBeUndefined();

    let [at, stdout] = [0, ""];
    let state = (await runners[at].run({ cell: START, files })).state as State;
    const replace = (next: State | undefined) => {
      state.close();
      state = next as State;
    };
    for (const { steps, after } of [...program, { steps: [END], after: "nothing" }]) {
      const result = await runners[at].run({ state, cell: steps.join("") });
      expect(result.error).toBeUndefined();
      stdout += result.stdout;
      replace(result.state);
      const others = `${steps.join("")}${END}\nblocks.clear(); shutil.rmtree("/work", True)`;
      if (after === "fork") (await runners[at].run({ state, cell: others })).state?.close();
      if (after === "abort") await runners[at].run({ state, cell: `${others}\nos.abort()` });
      if (after === "move" || after === "load") at = 1 - at;
      if (after !== "load" && after !== "rebuild") continue;
      const bytes = await state.save();
      replace(await runners[at].loadState(after === "load" ? bytes : ofOtherRuntime(bytes)));
      expect(state.rebuilt).toBe(after === "rebuild");
    }
    expect(stdout).toBe(whole.stdout);
    const left: Record<string, string> = JSON.parse(stdout.trimEnd().split("\n").at(-1) as string);
    const inWork = Object.keys(left).filter((path) => path.startsWith("/work/"));
    expect(state.listFiles()).toEqual(inWork.map((path) => path.slice("/work/".length)).sort());
    for (const [path, content] of Object.entries(left)) expect(text(state.readFile(path))).toBe(content);
    state.close();
  });
  await fc.assert(property, { seed: 1, numRuns: RUNS, endOnFailure: true });
});
