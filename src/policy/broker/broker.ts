/** The host's end of a run's HTTP requests and function calls. Every question is taken to be hostile. */

import { onAbort } from "../../contract/abort.ts";
import type { RunEvent } from "../../contract/events.ts";
import type { Answer, Ending, Question } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { Arrival, JournalEntry, Refused } from "../../contract/types.ts";
import { withoutPath } from "../narrow.ts";
import { RequestLog } from "../request-log.ts";
import { type Errand, type Granted, planCall, planHttp } from "./errand.ts";
import { bringForward, isSerial, recall, writeEntry } from "./journal.ts";
import { Overlap, type Task } from "./overlap.ts";
import { type Bounds, type OpenTransport, TooLarge, type Transport } from "./transport.ts";
import { pause, Slots, Stopwatch } from "./waiting.ts";
import { type Reply, writeAnswer } from "./wire.ts";

export interface BrokerOptions extends Granted {
  limits: Limits;
  openTransport: OpenTransport;
  /** SHA-256, in hex. */
  digest(bytes: Uint8Array): string;
  /** With it, nothing is sent or called. */
  replayed: readonly unknown[] | undefined;
  /** Live answers take no time on the guest's clock, so that the same answers give the same bytes. */
  instant: boolean;
  /** Awaited before the run's first request or call. If it throws, there is none. */
  beforeEffect(): Promise<void> | undefined;
}

/** For each kind of question: what its refusal is called, and its limits. */
const KINDS = {
  http: { denial: "network", count: "httpRequests", bytes: "httpBytes" },
  call: { denial: "function", count: "functionCalls", bytes: "functionBytes" },
} as const;
type Kind = keyof typeof KINDS;

/** A request comes with at most a look-up and a connection. The rest is room for those that fail. */
const QUESTIONS_PER_REQUEST = 4;
const MAX_IN_RESULT = 20;
const AT_ONCE: Arrival = { waits: 0, tookMs: 0 };

/** One run's dealings with the outside. */
export class Broker {
  /** In the order in which the questions were asked. */
  readonly #entries: JournalEntry[] = [];
  /** The host's own account, which a script can neither forge nor suppress. */
  readonly #used = new Map<string, Refused>();
  readonly #refused = new Map<string, Refused>();
  readonly #requests = new RequestLog();

  readonly #options: BrokerOptions;
  readonly #ending = new AbortController();
  readonly #spent = { httpRequests: 0, httpBytes: 0, functionCalls: 0, functionBytes: 0, questions: 0 };
  readonly #stopwatch = new Stopwatch();
  readonly #slots: Slots;
  readonly #overlap: Overlap;
  /** A copy of a serial journal, once its run has used an event loop. */
  #reordered: unknown[] | undefined;
  #watched: AbortSignal | undefined;
  #transport: Promise<Transport> | undefined;
  #beforeEffect: Promise<void> | undefined;

  constructor(options: BrokerOptions) {
    const { limits, replayed, instant } = options;
    this.#options = options;
    this.#slots = new Slots(limits.concurrentCalls);
    this.#overlap = new Overlap({
      accept: (kind, payload) => this.#accept(kind, payload, true),
      signal: this.#ending.signal,
      replaying: replayed !== undefined,
      serial: isSerial(replayed),
      instant,
      maxTimeoutMs: limits.maxTimeoutMs,
    });
  }

  get journal(): JournalEntry[] {
    const [first] = this.#entries;
    return first && !isSerial(this.#options.replayed)
      ? this.#entries.with(0, { ...first, overlapping: true })
      : [...this.#entries];
  }

  /** For the result, which has only the first targets of each kind. */
  addRefusals(refused: Refused[]): void {
    for (const one of this.#refused.values()) {
      const others = refused.filter(({ kind }) => kind === one.kind);
      if (others.length < MAX_IN_RESULT && !others.some(({ target }) => target === one.target)) refused.push(one);
    }
  }

  /** For the log, which has them all, so that a script cannot hide one behind many. */
  account(reported: readonly Refused[]): Pick<RunEvent, "used" | "requests" | "refused"> {
    const refused = new Map<string, Refused>();
    for (const { kind, target } of [...reported, ...this.#refused.values()])
      note(refused, { kind, target: kind === "network" ? withoutPath(target) : target });
    return { used: [...this.#used.values()], requests: this.#requests.list(), refused: [...refused.values()] };
  }

  async answer({ kind, payload }: Question, signal: AbortSignal): Promise<Answer> {
    // It fires when the run ends, for whatever reason, and so closes the connections too.
    if (this.#watched !== signal) onAbort(signal, () => this.#ending.abort());
    this.#watched = signal;
    if (kind === "wait") {
      if (isSerial(this.#options.replayed)) this.#reordered ??= this.#options.replayed?.slice();
      return this.#overlap.answer(payload);
    }
    const task = this.#accept(kind === "http" ? kind : "call", payload, false);
    if ("kind" in task) return task;
    await task.start();
    return task.collect();
  }

  /** Counts a question against the limits, and holds it against the grant. */
  #accept(kind: Kind, payload: Uint8Array, overlaps: boolean): Task | Ending {
    const { limits } = this.#options;
    const { denial, count, bytes } = KINDS[kind];
    const spent = this.#spent;
    spent[bytes] += payload.length;
    if (spent[bytes] > limits[bytes]) return { kind: "limit", limit: bytes };
    const plan =
      kind === "http" ? planHttp(this.#options, payload, this.#openTransport) : planCall(this.#options, payload);
    if (kind === "http") spent.questions++;
    if (kind === "call" || ("perform" in plan && plan.effect)) spent[count]++;
    const flooding = spent.questions > QUESTIONS_PER_REQUEST * (limits.httpRequests + 1);
    if (spent[count] > limits[count] || flooding) return { kind: "limit", limit: count };

    if ("perform" in plan) return this.#taskFor(kind, plan, overlaps);
    if (plan.refused !== undefined) note(this.#refused, { kind: denial, target: plan.refused });
    return { ...SETTLED, due: AT_ONCE, collect: () => this.#handOver(kind, plan) };
  }

  #taskFor(kind: Kind, errand: Errand, overlaps: boolean): Task | Ending {
    const [head, body] = errand.identity;
    const question = {
      asked: errand.asked.slice(0, 300),
      digest: this.#options.digest(writeAnswer({ ...head, body })),
    };
    // No other question comes before the answer to one that does not overlap, so its place is safe.
    const index = this.#entries.length;
    if (this.#reordered) bringForward(this.#reordered, index, question.digest);
    const replayed = this.#reordered ?? this.#options.replayed;
    if (replayed) this.#noteUse(errand);
    const recorded = replayed && recall(replayed, index, question);
    if (recorded && "kind" in recorded) return recorded;
    if (overlaps) this.#entries.push({ ...question, answer: {}, arrived: false });
    const collect = (reply: Reply, arrived?: Arrival): Answer => {
      this.#entries[index] = writeEntry(question, reply, arrived);
      return this.#handOver(kind, reply);
    };
    if (!recorded) return this.#liveTask(kind, errand, overlaps, collect);
    const unrecorded = { kind: "replay", index, asked: question.asked, malformed: false } as const;
    if (recorded.arrived === false && !overlaps) return unrecorded;
    return {
      ...SETTLED,
      due: recorded.arrived ?? AT_ONCE,
      unrecorded,
      collect: (arrived) => collect(recorded.reply, arrived),
    };
  }

  #liveTask(kind: Kind, errand: Errand, overlaps: boolean, collect: (reply: Reply, arrived?: Arrival) => Answer): Task {
    const [{ limits }, { bytes }, spent] = [this.#options, KINDS[kind], this.#spent];
    const own = overlaps ? new AbortController() : undefined;
    if (own) onAbort(this.#ending.signal, () => own.abort());
    // Bytes count as they come, so that answers which are under way together share one limit.
    let counted = 0;
    const count = (length: number): void => {
      counted += length;
      spent[bytes] += length;
      if (spent[bytes] > limits[bytes]) throw new TooLarge();
    };
    const bounds = { signal: (own ?? this.#ending).signal, maxBytes: limits[bytes] - spent[bytes], count };
    let outcome: Reply | Ending;
    return {
      start: async () => {
        outcome = await this.#perform(errand, bounds, overlaps).catch(
          (error: Error): Ending =>
            error instanceof TooLarge
              ? { kind: "limit", limit: bytes }
              : { kind: "crashed", cause: "outside", detail: error.message },
        );
      },
      cancel: () => own?.abort(),
      collect: (arrived) => {
        spent[bytes] -= counted;
        return "kind" in outcome ? outcome : collect(outcome, arrived);
      },
    };
  }

  async #perform(errand: Errand, bounds: Bounds, overlaps: boolean): Promise<Reply | Ending> {
    const { signal } = bounds;
    if (errand.pauseMs) await pause(errand.pauseMs, signal);
    if (errand.effect && !signal.aborted) {
      this.#beforeEffect ??= Promise.resolve(this.#options.beforeEffect());
      await this.#beforeEffect;
    }
    const began = performance.now();
    await this.#slots.take();
    try {
      if (signal.aborted) return { kind: "aborted" };
      this.#noteUse(errand);
      const reply = await errand.perform(bounds);
      if (signal.aborted) return { kind: "aborted" };
      // Where questions overlap, it is the wait that takes time.
      const tookMs = overlaps || this.#options.instant ? 0 : this.#stopwatch.msSince(began);
      return tookMs > 0 ? { ...reply, tookMs } : reply;
    } finally {
      this.#slots.release();
    }
  }

  #handOver(kind: Kind, reply: Reply): Answer {
    const { denial, bytes } = KINDS[kind];
    if (reply.refused !== undefined) note(this.#refused, { kind: denial, target: reply.refused });
    const answer = writeAnswer(reply);
    this.#spent[bytes] += answer.length;
    return this.#spent[bytes] > this.#options.limits[bytes] ? { kind: "limit", limit: bytes } : answer;
  }

  readonly #openTransport = (): Promise<Transport> => {
    this.#transport ??= this.#options.openTransport(this.#options.grant.network, this.#ending.signal);
    return this.#transport;
  };

  #noteUse({ uses, request }: Errand): void {
    note(this.#used, uses);
    if (request) this.#requests.add(request.method, uses.target, request.rule);
  }
}

/** For a task whose answer is known at once. */
const SETTLED: Pick<Task, "start" | "cancel"> = { start: async () => {}, cancel() {} };

const note = (notes: Map<string, Refused>, one: Refused): void => void notes.set(`${one.kind} ${one.target}`, one);
