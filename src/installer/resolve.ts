import { defaultLimits } from "../contract/limits.ts";
import type { Runner } from "../contract/types.ts";
import type { Request } from "../packages/lock.ts";
import { Unreachable } from "./client.ts";
import type { Offer } from "./links.ts";
import type { Fetched, Supply } from "./supply.ts";

/** A requirement that could not be met. */
export interface Cause {
  name: string;
  requirement: string;
  /** The package that has it as a dependency, with its version. */
  parent: string | null;
  /** The indexes of the requests that led to it. */
  requests: number[];
  /** The newest versions that have a wheel for the sandbox. */
  versions: string[];
}

export type Failure =
  { kind: "conflict" | "unavailable"; causes: Cause[] } | { kind: "invalid"; request: number; why: string };

/** What `resolve.py` prints. */
type Answer =
  | Failure
  | { kind: "fetch"; projects: string[]; wheels: number[] }
  | { kind: "resolved"; wheels: { id: number; dependencies: string[] }[] };

export interface Chosen extends Fetched {
  offer: Offer;
  dependencies: string[];
}

const MAX_ROUNDS = 300;

/**
 * Runs PyPA's resolver in the sandbox, which has no network. So it goes in rounds: each says which projects and wheels
 * it would have liked to know, and those are fetched together for the next.
 */
export class Resolution {
  /** Why a project's wheel could not be downloaded, by the project's name. */
  readonly unreachable = new Map<string, string>();
  readonly #runner: Runner;
  readonly #supply: Supply;
  /** An offer's id is its index. */
  readonly #offers: Offer[] = [];
  readonly #fetched = new Map<number, Fetched>();
  readonly #installed = new Map<string, number>();
  readonly #projects = new Map<string, number[]>();

  constructor(runner: Runner, supply: Supply) {
    this.#runner = runner;
    this.#supply = supply;
  }

  /** A wheel of the folder stays for as long as it satisfies. */
  keep(offer: Offer, fetched: Fetched): void {
    const id = this.#offers.push(offer) - 1;
    this.#installed.set(offer.name, id);
    this.#fetched.set(id, fetched);
  }

  /** The user named this very file. */
  insistOn(offer: Offer): void {
    this.#installed.delete(offer.name);
    this.#projects.set(offer.name, [this.#offers.push(offer) - 1]);
  }

  /** The newest version wins, though the folder has one that would do. */
  async upgrade(name: string): Promise<void> {
    const id = this.#installed.get(name);
    if (id === undefined) return;
    this.#installed.delete(name);
    await this.#lookUp(name);
    this.#projects.get(name)?.unshift(id);
  }

  async resolve(requests: readonly Request[], signal?: AbortSignal): Promise<Failure | Chosen[]> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const answer = await this.#ask(requests, signal);
      if (answer.kind === "resolved") {
        return answer.wheels.map(({ id, dependencies }) => ({
          ...(this.#fetched.get(id) as Fetched),
          offer: this.#offers[id] as Offer,
          dependencies,
        }));
      }
      if (answer.kind !== "fetch") return answer;
      await Promise.all([
        ...answer.projects.map((name) => this.#lookUp(name)),
        ...answer.wheels.map((id) => this.#fetch(id)),
      ]);
    }
    throw new Error(`No set of versions was found in ${MAX_ROUNDS} tries. Give the requirements lower bounds.`);
  }

  async #ask(requests: readonly Request[], signal?: AbortSignal): Promise<Answer> {
    const describe = (id: number): object => {
      const { version, requiresPython, yanked } = this.#offers[id] as Offer;
      return { id, version, requiresPython, yanked };
    };
    const stdin = JSON.stringify({
      requests,
      installed: Object.fromEntries(Array.from(this.#installed, ([name, id]) => [name, describe(id)])),
      projects: Object.fromEntries(Array.from(this.#projects, ([name, ids]) => [name, ids.map(describe)])),
      metadata: Object.fromEntries(Array.from(this.#fetched, ([id, { metadata }]) => [id, metadata])),
    });
    const timeoutMs = defaultLimits.maxTimeoutMs;
    const result = await this.#runner.run({ skill: "resolver", script: "resolve.py", stdin, timeoutMs, signal });
    signal?.throwIfAborted();
    if (!result.ok) throw new Error(`The requirements could not be resolved: ${result.error.message}`);
    return result.json as Answer;
  }

  async #lookUp(name: string): Promise<void> {
    const offers = await this.#supply.offers(name);
    this.#projects.set(
      name,
      offers.map((offer) => this.#offers.push(offer) - 1),
    );
  }

  async #fetch(id: number): Promise<void> {
    const offer = this.#offers[id] as Offer;
    try {
      this.#fetched.set(id, await this.#supply.fetch(offer));
    } catch (error) {
      // A network may let the index through and not Pyodide's distribution. Any other failure would change the versions
      // by chance.
      if (!(error instanceof Unreachable && offer.alsoNeeds)) throw error;
      this.#supply.progress.say(error.message);
      this.unreachable.set(offer.name, error.message);
      this.#projects.set(offer.name, this.#projects.get(offer.name)?.filter((other) => other !== id) ?? []);
    }
  }
}
