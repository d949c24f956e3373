import { everywhere, sandboxed } from "./define.ts";

const imports = "import queue, sys, threading, time\nfrom threading import Event, Thread, Timer\n";
const together = `${imports}def together(*jobs):
    threads = [Thread(target=job) for job in jobs]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
`;
const pools = `${imports}from concurrent.futures import ThreadPoolExecutor, as_completed
def nap(seconds):
    time.sleep(seconds)
    return seconds
`;
const refused = (stdout: string) => ({ error: "needs_process" as const, denied: ["threads" as const], stdout });

export const threads = [
  everywhere(
    "threads take turns through queues and a barrier",
    `${together}there, back, barrier, rounds = queue.Queue(1), queue.SimpleQueue(), threading.Barrier(3), []
def serve():
    while (n := there.get()) is not None: back.put(n * n)
def ask():
    print([there.put(n) or back.get() for n in range(4)])
    there.put(None)
def step():
    for n in range(2):
        rounds.append(n)
        barrier.wait()
together(serve, ask, step, step, step)
print(rounds)`,
    "[0, 1, 4, 9]\n[0, 0, 0, 1, 1, 1]\n",
  ),
  everywhere(
    "workers that read a queue through iter",
    `${imports}jobs, done = queue.Queue(), []
def work():
    for n in iter(jobs.get, None):
        time.sleep(n % 3 / 100)
        done.append(n)
        jobs.task_done()
workers = [Thread(target=work) for _ in range(3)]
for worker in workers: worker.start()
for batch in range(5), range(5, 6), range(6, 12):
    for n in batch: jobs.put(n)
    jobs.join()
for worker in workers: jobs.put(None)
for worker in workers: worker.join()
print(sorted(done) == list(range(12)), threading.active_count())`,
    "True 1\n",
  ),
  everywhere(
    "each thread has its own identity, locals, context, loop and exception",
    `${together}import asyncio, contextvars
own, variable, meet, seen = threading.local(), contextvars.ContextVar("v", default=0), threading.Barrier(2), []
def job():
    before = vars(own).copy(), variable.get(), sys.exception(), asyncio._get_running_loop()
    own.ident = me = threading.get_ident()
    variable.set(me)
    try: raise KeyError(me)
    except KeyError:
        meet.wait()
        seen.append((before, own.ident == variable.get() == sys.exception().args[0] == me, me))
async def main():
    own.name = "main"
    variable.set(1)
    try: 1 / 0
    except ZeroDivisionError:
        together(job, job)
        print(vars(own), variable.get(), type(sys.exception()).__name__, bool(asyncio.current_task()))
asyncio.run(main())
print(seen[0][:2], seen[0][:2] == seen[1][:2], seen[0][2] != seen[1][2])`,
    "{'name': 'main'} 1 ZeroDivisionError True\n(({}, 0, None, None), True) True True\n",
  ),
  everywhere(
    "a lock that was taken before the first thread",
    `${imports}lock = threading.RLock()
ready = threading.Condition(lock)
def other():
    print(lock.acquire(False), ready.acquire(timeout=0.01))
    try: lock.release()
    except RuntimeError as error: print(error)
with lock, lock:
    thread = Thread(target=other)
    thread.start()
    thread.join()
print(lock.locked())`,
    "False False\ncannot release un-acquired lock\nFalse\n",
  ),
  everywhere(
    "exit waits for threads and timers, but not for daemons",
    `${imports}import atexit
atexit.register(print, "exit")
def idle():
    try: Event().wait()
    finally: print("never")
Thread(target=idle, daemon=True).start()
cancelled = Timer(20, print, ["never"])
cancelled.start()
cancelled.cancel()
Thread(target=lambda: (threading.main_thread().join(), print("after"))).start()
print("last line")`,
    "last line\nafter\nexit\n",
  ),
  everywhere(
    "a daemon that waits inside C is dropped without its handlers",
    `${imports}import contextlib
@contextlib.contextmanager
def noisy():
    try: yield
    finally: print("never")
def items():
    try: yield 1
    finally: print("never")
def idle():
    try:
        for _ in items():
            with noisy(): sorted([1], key=lambda _: list(iter(queue.Queue().get, None)))
    except BaseException: print("never")
for _ in range(2): Thread(target=idle, daemon=True).start()
print("end")`,
    "end\n",
  ),
  everywhere(
    "a thread's exception goes to the hook",
    `${together}together(lambda: 1 / 0, sys.exit)
threading.excepthook = lambda info: print(info.exc_type.__name__, info.thread.name)
together(lambda: {}[1])`,
    { exitCode: 0, stdout: "KeyError Thread-3 (<lambda>)\n", stderr: /^Exception in thread Thread-1 .*\nTraceback/ },
  ),
  everywhere(
    "a thread that spins is interrupted",
    `${imports}state = 0
def spin():
    global state
    while state == 0: pass
    state = 2
spinner = Thread(target=spin)
spinner.start()
state = 1
while spinner.is_alive(): pass
Timer(0.01, lambda: globals().update(state=3)).start()
while state == 2: pass
print(state)`,
    "3\n",
  ),
  everywhere(
    "threads that wait at the recursion limit",
    `${together}def deeper():
    time.sleep(1e-6)
    deeper()
def job():
    try: deeper()
    except RecursionError: sys.stdout.write("deep\\n")
together(job, job)`,
    "deep\ndeep\n",
  ),
  everywhere(
    "a signal's handler runs on the main thread",
    `${imports}import signal
def late(*_): raise TimeoutError(threading.current_thread().name)
signal.signal(signal.SIGALRM, late)
thread = Thread(target=time.sleep, args=[20], daemon=True)
thread.start()
signal.setitimer(signal.ITIMER_REAL, 0.2)
try: thread.join()
except TimeoutError as error: print(error, signal.getsignal(signal.SIGALRM) is late)`,
    "MainThread True\n",
  ),
  everywhere(
    "a log's queue listener",
    `${imports}import logging, logging.handlers
records = queue.Queue()
logging.getLogger().addHandler(logging.handlers.QueueHandler(records))
with logging.handlers.QueueListener(records, logging.StreamHandler(sys.stdout)):
    for n in range(2): logging.warning("line %d", n)`,
    "line 0\nline 1\n",
  ),
  everywhere(
    "multiprocessing's pool of threads",
    `from multiprocessing.pool import ThreadPool
with ThreadPool(3) as pool:
    print(pool.map(len, ["a", "bb"]), list(pool.imap(abs, iter([-1, -2]))), pool.starmap(pow, [(2, 3)]))
    try: pool.apply(int, ["x"])
    except ValueError: print("raised")`,
    "[1, 2] [1, 2] [8]\nraised\n",
  ),
  everywhere(
    "a pool's tasks may wait for later ones, and sleep inside C",
    `${pools}import functools
with ThreadPoolExecutor(3) as pool:
    go = Event()
    print([future.result() for future in [pool.submit(go.wait), pool.submit(go.set)]])
    print(pool.submit(lambda: pool.submit(abs, -1).result()).result())
    print(list(pool.map(functools.cache(nap), [0.09, 0.03, 0.06, 0.05])))`,
    "[True, None]\n1\n[0.09, 0.03, 0.06, 0.05]\n",
  ),
  sandboxed(
    "pending threads can be run without moving the clock, and live on",
    `${imports}from _skillcell.threads import run_pending
jobs, start = queue.Queue(), time.monotonic()
def work():
    while True: print(jobs.get())
Thread(target=work, daemon=True).start()
Timer(60, print, ["timer"]).start()
for n in range(2):
    jobs.put(n)
    run_pending()
    print("ran", time.monotonic() - start < 1)`,
    "0\nran True\n1\nran True\ntimer\n",
  ),
  sandboxed(
    "sleeps overlap, and end in order",
    `${pools}import asyncio
start = time.monotonic()
with ThreadPoolExecutor(3) as pool:
    futures = [pool.submit(nap, seconds) for seconds in (30, 10, 20, 5, 99)]
    try: futures[0].result(timeout=1)
    except TimeoutError: print(futures.pop().cancel(), [future.result() for future in as_completed(futures)])
async def main():
    print([await one for one in asyncio.as_completed([asyncio.to_thread(nap, 3), asyncio.sleep(2, 2), asyncio.to_thread(nap, 1)])])
asyncio.run(main())
print(round(time.monotonic() - start))`,
    "True [10, 5, 20, 30]\n[1, 2, 3]\n33\n",
  ),
  sandboxed(
    "a thread that another keeps from going on in time is refused",
    `${together}def inside_c(seconds): return lambda: print(list(map(time.sleep, [seconds])), seconds)
together(inside_c(2), inside_c(1))
together(inside_c(1), inside_c(2))`,
    refused("[None] 1\n[None] 2\n"),
  ),
  sandboxed(
    "a dropped daemon is refused only once it would have woken",
    `${imports}go = Event()
def start(_): Thread(target=lambda: list(iter(go.wait, True)), daemon=True).start()
list(map(start, [1]))
time.sleep(1)
print("so far")
go.set()
time.sleep(1)
print("never")`,
    refused("so far\n"),
  ),
];
