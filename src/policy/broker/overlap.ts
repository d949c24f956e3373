/**
 * Questions that are under way together. When a guest's event loop has nothing left to do, it sends one `wait`: the
 * questions to start, those to cancel, and the time until its next timer. It is answered as soon as any answer has come.
 * `guest/_skillcell/overlap.py` is the other end.
 *
 * The order of answers is the one thing here that depends on real time. The journal has it, as the number of waits that
 * each answer took.
 */

import type { Answer, Ending } from "../../contract/job.ts";
import type { Arrival } from "../../contract/types.ts";
import { pause, Stopwatch } from "./waiting.ts";
import { concat, MAX_UNDER_WAY, readQuestion, type WaitQuestion, waitQuestion } from "./wire.ts";

/** A question that has been checked and counted. */
export interface Task {
  /** Set where it is known beforehand: for a refusal, and in a replay. `false` means never. */
  due?: Arrival | false;
  /** How a replay ends if it waits for this one in vain. */
  unrecorded?: Ending;
  /** Resolves once `collect` can be called. It never rejects. */
  start(): Promise<void>;
  cancel(): void;
  /** Counts the answer against the run's limits, and writes it in the journal. */
  collect(arrival?: Arrival): Answer;
}

interface UnderWay {
  task: Task;
  waits: number;
  done: boolean;
  /** It has outlasted a timeout, so an `instant` run no longer holds other answers back for it. */
  late: boolean;
}

export interface OverlapOptions {
  accept(kind: "http" | "call", payload: Uint8Array): Task | Ending;
  signal: AbortSignal;
  replaying: boolean;
  /** The guest is to ask for an event loop's requests one at a time. It learns that from an empty wait. */
  serial: boolean;
  instant: boolean;
  maxTimeoutMs: number;
}

const FORGED: Ending = { kind: "crashed", cause: "corruption" };
/** A worker keeps every wait. Our guest sends a few for each question, and besides those at most one each millisecond. */
const BYTES_PER_WAIT = 128;
const [BYTES_PER_MS, BYTES_PER_QUESTION] = [256, 1024];

export class Overlap {
  readonly #options: OverlapOptions;
  readonly #stopwatch = new Stopwatch();
  /** Each of a run's processes has a group of questions, and numbers them itself. */
  readonly #groups = new Map<number, Map<number, UnderWay>>();
  #lastGroup = 0;
  #roomBytes: number;
  #onDone: (() => void) | undefined;

  constructor(options: OverlapOptions) {
    this.#options = options;
    this.#roomBytes = BYTES_PER_MS * options.maxTimeoutMs;
  }

  async answer(payload: Uint8Array): Promise<Answer> {
    const [wait, questions] = readQuestion(waitQuestion, payload) ?? [];
    if (!wait || !questions) return FORGED;
    const known = this.#groups.get(wait.group);
    const [number, group] = [known ? wait.group : ++this.#lastGroup, known ?? new Map<number, UnderWay>()];
    for (const id of wait.cancel) {
      group.get(id)?.task.cancel();
      group.delete(id);
    }
    this.#roomBytes += BYTES_PER_QUESTION * wait.start.length - (payload.length - questions.length + BYTES_PER_WAIT);
    const isWhole = wait.start.reduce((sum, [, , size]) => sum + size, 0) === questions.length;
    if (!isWhole || this.#roomBytes < 0 || group.size + wait.start.length > MAX_UNDER_WAY) return FORGED;
    const ending = await this.#start(wait, questions, group);
    if (ending) return ending;

    const all = [...group.values()];
    const began = performance.now();
    const arrived = this.#options.replaying ? recalled(all, wait) : await this.#waitFor(all, wait);
    if ("kind" in arrived) return arrived;
    if (this.#options.signal.aborted) return { kind: "aborted" };
    const tookMs = this.#timeTaken(arrived, wait, began);

    const [done, answers, wanted]: [number[][], Uint8Array[], Set<UnderWay>] = [[], [], new Set(arrived)];
    for (const [id, one] of group) {
      const waits = one.waits++;
      if (!wanted.has(one)) continue;
      const answer = one.task.collect({ waits, tookMs });
      if ("kind" in answer) return answer;
      group.delete(id);
      done.push([id, answer.length]);
      answers.push(answer);
    }
    if (group.size > 0) this.#groups.set(number, group);
    else this.#groups.delete(number);
    const timedOut = done.length === 0 && group.size > 0;
    const head = { group: group.size > 0 ? number : 0, timedOut, tookMs, done, serial: this.#options.serial };
    return concat([new TextEncoder().encode(`${JSON.stringify(head)}\n`), ...answers]);
  }

  /** All are counted before any is started, so that none is sent of a batch that passes a limit. */
  async #start(wait: WaitQuestion, questions: Uint8Array, group: Map<number, UnderWay>): Promise<Ending | undefined> {
    const { accept, replaying, signal } = this.#options;
    const accepted: UnderWay[] = [];
    let offset = 0;
    for (const [id, kind, size] of wait.start) {
      const task = group.has(id) ? FORGED : accept(kind, questions.subarray(offset, offset + size));
      if ("kind" in task) return task;
      const one = { task, waits: 0, done: task.due !== undefined, late: false };
      offset += size;
      group.set(id, one);
      if (!one.done) accepted.push(one);
    }
    if (wait.pauseMs && group.size > 0 && !replaying) await pause(wait.pauseMs, signal);
    for (const one of accepted) {
      void one.task.start().then(() => {
        one.done = true;
        this.#onDone?.();
      });
    }
    return undefined;
  }

  async #waitFor(all: UnderWay[], { start, cancel, timeoutMs, patienceMs }: WaitQuestion): Promise<UnderWay[]> {
    const awaited = this.#options.instant ? all.filter(({ late }) => !late) : [];
    if (awaited.length === 0) await this.#until(() => all.length === 0 || all.some(({ done }) => done), timeoutMs);
    // A loop that is still busy only sends what it has, and is told nothing that depends on real time.
    else if (timeoutMs === 0 && start.length + cancel.length > 0) return all.filter(({ task }) => task.due);
    else {
      // Where answers take no time they come together, so that the quickest does not decide the order.
      const areDone = (): boolean => {
        while (awaited.at(-1)?.done) awaited.pop();
        return awaited.length === 0;
      };
      await this.#until(areDone, timeoutMs === undefined ? undefined : patienceMs);
      for (const one of awaited) one.late = true;
    }
    return all.filter(({ done }) => done);
  }

  async #until(isOver: () => boolean, timeoutMs: number | undefined): Promise<void> {
    if (timeoutMs === 0 || isOver()) return;
    await pause(timeoutMs, this.#options.signal, (end) => {
      this.#onDone = () => isOver() && end();
    });
    this.#onDone = undefined;
  }

  #timeTaken(arrived: UnderWay[], { timeoutMs = Number.POSITIVE_INFINITY }: WaitQuestion, began: number): number {
    if (this.#options.replaying) return Math.max(0, ...arrived.map(({ task: { due } }) => (due ? due.tookMs : 0)));
    // A refusal is not in the journal, so it must take no time.
    if (this.#options.instant || arrived.every(({ task }) => task.due)) return 0;
    // The answer came before the guest's timer, however late ours was.
    return Math.max(Math.min(this.#stopwatch.msSince(began), timeoutMs - 1), 0);
  }
}

/** The answers that a replay gives to this wait. One that has no timeout goes on to the next that were recorded. */
function recalled(all: UnderWay[], { timeoutMs }: WaitQuestion): UnderWay[] | Ending {
  const waitsLeft = ({ task: { due }, waits }: UnderWay): number =>
    due ? due.waits - waits : Number.POSITIVE_INFINITY;
  const next = timeoutMs === undefined && all.length > 0 ? Math.max(Math.min(...all.map(waitsLeft)), 0) : 0;
  if (next === Number.POSITIVE_INFINITY) return all[0]?.task.unrecorded ?? FORGED;
  return all.filter((one) => waitsLeft(one) <= next);
}
