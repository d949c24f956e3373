import { everywhere, sandboxed } from "./define.ts";

const script = (top: string, main: string) => `import multiprocessing as mp, os, random, sys, time
from concurrent.futures import ProcessPoolExecutor, as_completed
${top}
if __name__ == "__main__":
${main.replace(/^/gm, "    ")}`;
const nap = "def nap(seconds):\n    time.sleep(seconds)\n    return seconds";
const refused = { error: "needs_process" as const, denied: ["subprocess" as const] };

export const processes = [
  everywhere(
    "a process pool's workers have their own globals",
    script(
      `seen, base = [], 0
def set_up(n): globals().update(base=n)
def job(n):
    seen.append(n)
    return base + n, "parent" in seen, __name__`,
      `seen.append("parent")
with ProcessPoolExecutor(2, initializer=set_up, initargs=[10]) as pool:
    print(list(pool.map(job, [1, 2])), seen, pool.submit(os.getpid).result() != os.getpid())`,
    ),
    "[(11, False, '__mp_main__'), (12, False, '__mp_main__')] ['parent'] True\n",
  ),
  everywhere(
    "a process pool's failures",
    script(
      "def local(): return lambda: 1",
      `with ProcessPoolExecutor(1) as pool:
    error = pool.submit(int, "x").exception()
    print(type(error).__name__, "Traceback" in str(error.__cause__))
    for job in local, lambda: 1: print(type(pool.submit(job).exception()).__name__)
    print(type(pool.submit(os._exit, 3).exception()).__name__)`,
    ),
    "ValueError True\nPicklingError\nPicklingError\nBrokenProcessPool\n",
  ),
  everywhere(
    "multiprocessing's pool",
    script(
      "def seed(): random.seed(1)\ndef draw(): return random.randrange(1000)",
      `with mp.Pool(1, seed) as pool:
    print(pool.map(abs, [-1, -2]), sorted(pool.imap_unordered(abs, iter([-3, -4]))), pool.starmap(pow, [(2, 3)]))
    print([pool.apply(draw) for _ in range(3)])
    try: pool.map(int, "1x")
    except ValueError: print("raised")
pool = mp.Pool(2)
pool.apply_async(abs, [-5], callback=print)
pool.close()
pool.join()`,
    ),
    "[1, 2] [3, 4] [8]\n[137, 582, 867]\nraised\n5\n",
  ),
  everywhere(
    "processes with queues, a lock and a value",
    script(
      `def work(jobs, results, total):
    for n in iter(jobs.get, None):
        with total.get_lock(): total.value += n
        results.put(n * n)
    sys.exit(3)`,
      `jobs, results, total = mp.Queue(), mp.Queue(), mp.Value("i", 0)
workers = [mp.Process(target=work, args=(jobs, results, total)) for _ in range(2)]
for worker in workers: worker.start()
for n in 1, 2, 3, None, None:
    jobs.put(n)
    time.sleep(0.01)
print(sorted(results.get() for _ in range(3)))
for worker in workers: worker.join()
print(total.value, [worker.exitcode for worker in workers])`,
    ),
    "[1, 4, 9]\n6 [3, 3]\n",
  ),
  everywhere(
    "a daemon process that waits for more, a pipe and a manager",
    script(
      `def work(jobs, found, pipe):
    pipe.send(mp.current_process().name)
    while True:
        found[jobs.get()] = 1
        jobs.task_done()
def note(items, n): items.append(n)`,
      `with mp.Manager() as manager:
    jobs, found, items, (near, far) = mp.JoinableQueue(), manager.dict(), manager.list(), mp.Pipe()
    mp.Process(target=work, args=(jobs, found, far), daemon=True).start()
    for key in "ab": jobs.put(key)
    jobs.join()
    with mp.Pool(2) as pool: pool.starmap(note, [(items, 1), (items, 2)])
    print(near.recv(), dict(found), sorted(items))`,
    ),
    "Process-2 {'a': 1, 'b': 1} [1, 2]\n",
  ),
  everywhere(
    "a process that is terminated gets no further",
    script(
      'def slow():\n    time.sleep(20)\n    print("never")',
      `child = mp.Process(target=slow)
child.start()
child.join(0.2)
print(child.is_alive())
child.terminate()
child.join()
print(child.exitcode)`,
    ),
    "True\n-15\n",
  ),
  everywhere(
    "a pipe ends when its last writer does",
    script(
      "def count(pipe):\n    for n in range(2): pipe.send(n)",
      `near, far = mp.Pipe(duplex=False)
mp.Process(target=count, args=[far]).start()
far.close()
try:
    while True: print(near.recv())
except EOFError: print("end")`,
    ),
    "0\n1\nend\n",
  ),
  everywhere(
    "a task that waits for good holds up only its own worker",
    script(
      "def wait(event): event.wait()",
      `with mp.Manager() as manager, mp.Pool(2) as pool:
    pool.apply_async(wait, [event := manager.Event()])
    print(pool.apply(abs, [-1]))`,
    ),
    "1\n",
  ),
  sandboxed(
    "a process's wait times out when it should",
    script(
      "def wait(event, seconds): print(seconds, event.wait(seconds))",
      `event = mp.Event()
for seconds in 2, 4: mp.Process(target=wait, args=(event, seconds)).start()
time.sleep(3)
event.set()`,
    ),
    "2 False\n4 True\n",
  ),
  sandboxed(
    "processes sleep side by side",
    script(
      nap,
      `start = time.monotonic()
with ProcessPoolExecutor(3) as pool:
    futures = [pool.submit(nap, seconds) for seconds in (300, 100, 200)]
    try: futures[0].result(timeout=50)
    except TimeoutError: print([future.result() for future in as_completed(futures, timeout=260)])
print(round(time.monotonic() - start, -1))`,
    ),
    "[100, 200, 300]\n300.0\n",
  ),
  sandboxed(
    "a worker that must remember is refused",
    script(
      "calls = []\ndef count():\n    calls.append(1)\n    return len(calls)",
      "with mp.Pool(1) as pool: print(pool.apply(count), pool.apply(count))",
    ),
    { ...refused, stdout: "" },
  ),
  sandboxed(
    "processes that talk back and forth are refused",
    script(
      "def echo(pipe):\n    while True: pipe.send(pipe.recv())",
      `near, far = mp.Pipe()
mp.Process(target=echo, args=[far], daemon=True).start()
for n in range(2):
    near.send(n)
    print(near.recv())`,
    ),
    { ...refused, stdout: "0\n" },
  ),
  sandboxed(
    "a process that is terminated too late to keep it from writing is refused",
    script(
      'def slow():\n    time.sleep(20)\n    open("late.txt", "w")',
      "child = mp.Process(target=slow)\nchild.start()\nchild.join(1)\nchild.terminate()",
    ),
    refused,
  ),
];
