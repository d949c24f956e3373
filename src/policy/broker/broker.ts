/** The host's end of a run's HTTP requests and function calls. Every question is taken to be hostile. */

import { onAbort } from "../../contract/abort.ts";
import type { Answer, Ending, Question } from "../../contract/job.ts";
import type { Limits } from "../../contract/limits.ts";
import type { HostFunction, JournalEntry, Refused, RunEvent } from "../../contract/types.ts";
import type { Grant } from "../grants.ts";
import { type NetworkRule, withoutPath } from "../narrow.ts";
import { RequestLog } from "../request-log.ts";
import { callFunction } from "./functions.ts";
import { checkHttp } from "./http.ts";
import { readEntry, writeEntry } from "./journal.ts";
import { type HeldSecret, scrubberFor } from "./secrets.ts";
import { finish } from "./spellings.ts";
import { type OpenTransport, TooLarge, type Transport } from "./transport.ts";
import { callQuestion, httpQuestion, type Reply, readQuestion, writeAnswer } from "./wire.ts";

export interface BrokerOptions {
  grant: Grant;
  secrets: readonly HeldSecret[];
  functions: Readonly<Record<string, HostFunction>>;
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

/** A question that the grant allows. */
interface Errand {
  asked: string;
  /** All that a replay must repeat. How long a script is willing to wait is no part of that. */
  identity: [head: object, body: Uint8Array];
  pauseMs?: number;
  /** The server or function may act on it, so it must not happen twice. */
  effect: boolean;
  uses: Refused;
  request?: { method: string; rule: NetworkRule };
  perform(maxBytes: number): Promise<Reply>;
}

/** A request comes with at most a look-up and a connection. The rest is room for those that fail. */
const QUESTIONS_PER_REQUEST = 4;
const MAX_IN_RESULT = 20;

/** One run's dealings with the outside. */
export class Broker {
  readonly journal: JournalEntry[] = [];
  /** The host's own account, which a script can neither forge nor suppress. */
  readonly #used = new Map<string, Refused>();
  readonly #refused = new Map<string, Refused>();
  readonly #requests = new RequestLog();
  /** Whether a request was sent or a function called. */
  #acted = false;

  readonly #options: BrokerOptions;
  readonly #ending = new AbortController();
  readonly #spent = { httpRequests: 0, httpBytes: 0, functionCalls: 0, functionBytes: 0, questions: 0 };
  /** The guest is told only of whole milliseconds. The rest is added to the next answer's time. */
  #untoldMs = 0;
  #watched: AbortSignal | undefined;
  #transport: Promise<Transport> | undefined;

  constructor(options: BrokerOptions) {
    this.#options = options;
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
    const { limits } = this.#options;
    const [denial, count, bytes] =
      kind === "http"
        ? (["network", "httpRequests", "httpBytes"] as const)
        : (["function", "functionCalls", "functionBytes"] as const);
    const spent = this.#spent;
    spent[bytes] += payload.length;
    if (spent[bytes] > limits[bytes]) return { kind: "limit", limit: bytes };
    const plan = kind === "http" ? this.#planHttp(payload) : this.#planCall(payload);
    const flooding = spent.questions > QUESTIONS_PER_REQUEST * (limits.httpRequests + 1);
    if (spent[count] > limits[count] || flooding) return { kind: "limit", limit: count };

    // It fires when the run ends, for whatever reason, and so closes the connections too.
    if (this.#watched !== signal) onAbort(signal, () => this.#ending.abort());
    this.#watched = signal;
    try {
      const reply = "perform" in plan ? await this.#carryOut(plan, limits[bytes] - spent[bytes]) : plan;
      if ("kind" in reply) return reply;
      const target = reply.refused;
      if (target !== undefined) note(this.#refused, { kind: denial, target });
      const answer = writeAnswer(reply);
      spent[bytes] += answer.length;
      return spent[bytes] > limits[bytes] ? { kind: "limit", limit: bytes } : answer;
    } catch (error) {
      if (error instanceof TooLarge) return { kind: "limit", limit: bytes };
      throw error;
    }
  }

  #planHttp(payload: Uint8Array): Errand | Reply {
    const { grant, secrets, openTransport } = this.#options;
    this.#spent.questions++;
    const [question, body] = readQuestion(httpQuestion, payload) ?? [];
    if (!question || !body) return { error: "EINVAL" };
    const allowed = checkHttp(grant.network, question, body);
    if (!("perform" in allowed)) return allowed;
    const effect = question.op === "request";
    if (effect) this.#spent.httpRequests++;
    return {
      asked: allowed.asked,
      identity: [{ ...question, timeoutMs: undefined, pauseMs: undefined }, body],
      pauseMs: "pauseMs" in question ? question.pauseMs : undefined,
      effect,
      request: allowed.request,
      uses: { kind: "network", target: allowed.used },
      perform: async (maxBytes) => {
        this.#transport ??= openTransport(grant.network, this.#ending.signal);
        return allowed.perform(await this.#transport, secrets, maxBytes, this.#ending.signal);
      },
    };
  }

  #planCall(payload: Uint8Array): Errand | Reply {
    const { grant, secrets, functions } = this.#options;
    this.#spent.functionCalls++;
    const [question, input] = readQuestion(callQuestion, payload) ?? [];
    if (!question || !input) return { error: "EINVAL" };
    const { name, pauseMs } = question;
    if (!grant.functions.includes(name)) return { refused: name };
    return {
      asked: `call ${name}`,
      identity: [{ name }, input],
      pauseMs,
      effect: true,
      uses: { kind: "function", target: name },
      perform: async () => {
        const reply = await callFunction(functions, name, input, this.#ending.signal);
        const scrub = scrubberFor(secrets);
        return scrub && reply.body ? { ...reply, body: await finish(scrub(reply.body), this.#ending.signal) } : reply;
      },
    };
  }

  async #carryOut(errand: Errand, maxBytes: number): Promise<Reply | Ending> {
    const { replayed, digest } = this.#options;
    const [head, body] = errand.identity;
    const [asked, fingerprint] = [errand.asked.slice(0, 300), digest(writeAnswer({ ...head, body }))];
    if (replayed) this.#noteUse(errand);
    const reply = replayed ? this.#recall(replayed, asked, fingerprint) : await this.#perform(errand, maxBytes);
    if (!("kind" in reply)) this.journal.push(writeEntry(asked, fingerprint, reply));
    return reply;
  }

  async #perform(errand: Errand, maxBytes: number): Promise<Reply | Ending> {
    const { signal } = this.#ending;
    if (errand.pauseMs) await pause(errand.pauseMs, signal);
    if (errand.effect && !this.#acted && !signal.aborted) await this.#options.beforeEffect();
    if (signal.aborted) return { kind: "aborted" };
    this.#acted ||= errand.effect;
    this.#noteUse(errand);
    const began = performance.now();
    const reply = await errand.perform(maxBytes);
    if (signal.aborted) return { kind: "aborted" };
    if (!this.#options.instant) this.#untoldMs += performance.now() - began;
    const tookMs = Math.floor(this.#untoldMs);
    this.#untoldMs -= tookMs;
    return tookMs > 0 ? { ...reply, tookMs } : reply;
  }

  #noteUse({ uses, request }: Errand): void {
    note(this.#used, uses);
    if (request) this.#requests.add(request.method, uses.target, request.rule);
  }

  #recall(replayed: readonly unknown[], asked: string, digest: string): Reply | Ending {
    const index = this.journal.length;
    const entry = readEntry(replayed[index]);
    if (entry?.digest === digest) return entry.reply;
    const recorded = entry ? entry.asked.slice(0, 300) : undefined;
    return { kind: "replay", index, asked, recorded, malformed: !entry && index < replayed.length };
  }
}

const note = (notes: Map<string, Refused>, one: Refused): void => void notes.set(`${one.kind} ${one.target}`, one);

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      forget();
      resolve();
    }, ms);
    const forget = onAbort(signal, () => {
      clearTimeout(timer);
      resolve();
    });
  });
}
