/** Random thread programs, and a model of Python's threads that says whether a log is one that they could write. */

export interface Step {
  kind: "sleep" | "set" | "wait" | "put" | "get" | "acquire" | "release" | "join" | "note";
  /** Which event, queue, lock or thread. */
  on: number;
  /** In units of time: the length of a sleep, or a timeout. */
  time?: number;
  /** Whether the call goes through C, which pins the thread to the stack. */
  throughC: boolean;
}

/** The first thread is the main one. It starts the others, and each logs every step that it has taken. */
export type Program = { daemon: boolean; steps: Step[] }[];

export function randomProgram(seed: number, { timed = true, throughC = true } = {}): Program {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (n: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * n);
  };
  const count = 2 + below(3);
  const step = (kind: Step["kind"], on: number, time?: number): Step => ({
    kind: kind === "sleep" && !timed ? "note" : kind,
    on,
    time: timed ? time : undefined,
    throughC: throughC && below(3) === 0,
  });
  const timeout = () => (below(3) ? 1 + below(4) : undefined);
  const sleep = () => step("sleep", 0, 1 + below(3));
  const steps = (me: number): Step[] => {
    const on = below(2);
    const choices = [
      () => [sleep()],
      () => [step("set", on)],
      () => [step("put", on), step("set", 1 - on)],
      () => [step("put", on)],
      () => [step("wait", on, timeout())],
      () => [step("get", on, timeout())],
      () => [step("acquire", on), sleep(), step("release", on)],
      () => [me === 0 ? step("join", 1 + below(count - 1), timeout()) : sleep()],
    ];
    return choices[below(choices.length)]();
  };
  return Array.from({ length: count }, (_, me) => ({
    daemon: me > 0 && below(3) === 0,
    steps: Array.from({ length: 1 + below(4) }, () => steps(me)).flat(),
  }));
}

export function sourceOf(program: Program, unitSeconds: number): string {
  const line = ({ kind, on, time, throughC }: Step, me: number) => {
    const seconds = time === undefined ? "None" : time * unitSeconds;
    const call = {
      note: "None",
      sleep: `time.sleep(${seconds})`,
      set: `events[${on}].set()`,
      wait: `events[${on}].wait(${seconds})`,
      put: `queues[${on}].put(${me})`,
      get: `get(queues[${on}], ${seconds})`,
      acquire: `locks[${on}].acquire()`,
      release: `locks[${on}].release()`,
      join: `threads[${on}].join(${seconds})`,
    }[kind];
    const wrapped = [`next(${call} for _ in [0])`, `list(map(lambda _: ${call}, [0]))[0]`, `raising(lambda: ${call})`];
    return `        log.append(f"${me}:{(${throughC ? wrapped[(me + on) % 3] : call})}")\n`;
  };
  const bodies = program.map(
    ({ steps }, me) =>
      `def thread${me}():\n    try:\n${steps.map((one) => line(one, me)).join("")}` +
      `    except BaseException: print("a handler ran")\n`,
  );
  const made = program.map(
    ({ daemon }, me) => `threading.Thread(target=thread${me}, daemon=${daemon ? "True" : "False"})`,
  );
  return `import atexit, queue, threading, time
log, events = [], [threading.Event(), threading.Event()]
queues, locks = [queue.Queue(), queue.SimpleQueue()], [threading.Lock(), threading.RLock()]
def get(source, timeout):
    try: return source.get(timeout=timeout)
    except queue.Empty: return False
def raising(call):
    def key(_): raise KeyError(call())
    try: sorted([0], key=key)
    except KeyError as error: return error.args[0]
${bodies.join("")}threads = [${made.join(", ")}]
atexit.register(lambda: print(*log[:]))
for thread in threads[1:]: thread.start()
thread0()
`;
}

interface State {
  /** For each thread: its next step, the result that it has yet to log, and the time for which it has waited. */
  threads: { at: number; unlogged?: string; waited: number }[];
  events: boolean[];
  queues: number[][];
  locks: boolean[];
  logged: number;
}

/**
 * Whether some order of steps writes this log and exits, or, without a log, ends in a deadlock. Steps take no time,
 * which passes only when no thread can take one.
 */
export function isPossible(program: Program, log?: string[]): boolean {
  const seen = new Set<string>();
  const hasEnded = (state: State, me: number) => state.threads[me].at === program[me].steps.length;

  /** Changes `state` and gives the step's result, or nothing if the thread has to wait. */
  const take = (state: State, me: number, { kind, on, time }: Step): string | undefined => {
    const late = state.threads[me].waited === time;
    if (kind === "sleep") return late ? "None" : undefined;
    if (kind === "join") return late || hasEnded(state, on) ? "None" : undefined;
    if (kind === "wait") return state.events[on] ? "True" : late ? "False" : undefined;
    if (kind === "get") return state.queues[on].shift()?.toString() ?? (late ? "False" : undefined);
    if (kind === "acquire" && state.locks[on]) return undefined;
    if (kind === "acquire" || kind === "release") state.locks[on] = kind === "acquire";
    if (kind === "set") state.events[on] = true;
    if (kind === "put") state.queues[on].push(me);
    return kind === "acquire" ? "True" : "None";
  };

  const search = (state: State): boolean => {
    const key = JSON.stringify(state);
    if (seen.has(key)) return false;
    seen.add(key);
    const mayExit = program.every(({ daemon }, me) => daemon || hasEnded(state, me));
    if (mayExit && (!log || state.logged === log.length)) return log !== undefined;
    let canMove = false;
    for (const [me, { steps }] of program.entries()) {
      if (hasEnded(state, me)) continue;
      const next: State = JSON.parse(key);
      const thread = next.threads[me];
      if (thread.unlogged) {
        canMove = true;
        if (log && log[next.logged++] !== `${me}:${thread.unlogged}`) continue;
        next.threads[me] = { at: thread.at + 1, waited: 0 };
      } else {
        thread.unlogged = take(next, me, steps[thread.at]);
        if (!thread.unlogged) continue;
        canMove = true;
      }
      if (search(next)) return true;
    }
    if (canMove) return false;
    const timing = state.threads.filter(({ at }, me) => program[me].steps[at]?.time !== undefined);
    for (const thread of timing) thread.waited++;
    return timing.length > 0 ? search(state) : !log;
  };
  const threads = program.map(() => ({ at: 0, waited: 0 }));
  return search({ threads, events: [false, false], queues: [[], []], locks: [false, false], logged: 0 });
}
