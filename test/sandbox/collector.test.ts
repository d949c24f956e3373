import { expect, test } from "vitest";
import { localSandbox } from "./support.ts";

const { run } = localSandbox();

test.for([
  ["in C", 'rows = list(csv.reader(f"{n},a" for n in range(300_000)))'],
  ["in a global", "rows = []\nfor n in range(300_000): rows.append([n])"],
  ["in a module of the image", "csv.rows = {}\nfor n in range(300_000): csv.rows[n] = {n}"],
])("a heap that grows %s is scanned only a few times", ([, build]) => {
  const count = 'sum(one["collections"] for one in gc.get_stats())';
  const { stdout, stderr } = run(`import csv, gc\nbefore = ${count}\n${build}\nprint(${count} - before)`);
  expect(stderr).toBe("");
  // With a pass for every few thousand allocations, it is 150.
  expect(Number(stdout)).toBeLessThan(30);
});

test("cycles are still collected as they are made, and the thresholds are CPython's", () => {
  const source = `import gc
class Node:
    live = 0
    def __init__(self): self.me = self; Node.live += 1
    def __del__(self): Node.live -= 1
print(max(Node() and Node.live for _ in range(200_000)) < 30_000, gc.get_threshold())`;
  expect(run(source).stdout).toBe("True (2000, 10, 0)\n");
});

test("a cycle through a methodcaller is collected", () => {
  const source = `import gc, operator, weakref
def cycle():
    def held(): pass
    first = operator.methodcaller("a")
    held.callers = [first, operator.methodcaller("a", held, key=held)]
    last = operator.methodcaller("b")
    later = [last, held]
    later.append(later)
    return weakref.ref(held)
watcher = cycle()
gc.collect()
print(watcher(), operator.methodcaller("upper")("a"))`;
  expect(run(source).stdout).toBe("None A\n");
});
