import type { Runner } from "../contract/types.ts";
import { servedBy } from "../packages/known.ts";
import type { Request } from "../packages/lock.ts";
import { Unreachable } from "./client.ts";
import type { HostPython } from "./host-python.ts";
import { type Offer, suitsSandbox } from "./links.ts";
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

/** A source release gave no wheel. The message completes "It could not be built: ". */
export class Unbuildable extends Error {}

/** Why a project's wheel could not be downloaded, and why its source release could not be built. */
export interface Obstacle {
  unreachable?: string;
  unbuildable?: string;
}

interface Builds {
  build(offer: Offer): Promise<Fetched>;
}

const MAX_ROUNDS = 300;
const isCompiled = ({ file, isSource }: Offer): boolean => !isSource && !file.endsWith("-any.whl");

/**
 * Runs PyPA's resolver in the sandbox, which has no network. So it goes in rounds: each says which projects and wheels
 * it would have liked to know, and those are fetched together for the next.
 */
export class Resolution {
  /** By the project's name. */
  readonly obstacles = new Map<string, Obstacle>();
  readonly #runner: Runner;
  readonly #supply: Supply;
  readonly #builder: Builds | undefined;
  readonly #host: HostPython | undefined;
  /** An offer's id is its index. */
  readonly #offers: Offer[] = [];
  readonly #fetched = new Map<number, Fetched>();
  readonly #metadata = new Map<number, string>();
  /** Names that have no wheel, with the project that stands in for each. */
  readonly #aliases = new Map<string, string>();
  readonly #installed = new Map<string, number>();
  readonly #projects = new Map<string, number[]>();

  /** It resolves for the sandbox, which builds source releases, or for a Python of the host, which takes only wheels. */
  constructor(runner: Runner, supply: Supply, target: Builds | HostPython) {
    if ("build" in target) this.#builder = target;
    else this.#host = target;
    this.#runner = runner;
    this.#supply = supply;
  }

  /** A wheel of the folder stays for as long as it satisfies. */
  keep(offer: Offer, fetched: Fetched): void {
    const id = this.#offers.push(offer) - 1;
    this.#installed.set(offer.name, id);
    this.#fetched.set(id, fetched);
    this.#metadata.set(id, fetched.metadata);
  }

  /** The user named this very file. */
  insistOn(offer: Offer): void {
    this.#installed.delete(offer.name);
    this.#projects.set(offer.name, [this.#offers.push(offer) - 1]);
  }

  /** No index is asked for this name. */
  limitTo(name: string, offers: readonly Offer[]): void {
    this.#projects.set(
      name,
      offers.map((offer) => this.#offers.push(offer) - 1),
    );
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
        // The next round checks the choice against the wheels' own metadata, which is what counts.
        const absent = answer.wheels.filter(({ id }) => !this.#fetched.has(id));
        await Promise.all(absent.map(({ id }) => this.#fetch(id)));
        if (absent.length > 0) continue;
        return answer.wheels.map(({ id, dependencies }) => ({
          ...(this.#fetched.get(id) as Fetched),
          offer: this.#offers[id] as Offer,
          dependencies,
        }));
      }
      if (answer.kind === "unavailable" && !this.#host && this.#turnToCompiled(answer.causes)) continue;
      if (answer.kind !== "fetch") return answer;
      const sources = answer.wheels.filter((id) => this.#offers[id]?.isSource);
      await Promise.all([
        ...answer.projects.map((name) => this.#lookUp(name)),
        ...answer.wheels.filter((id) => !sources.includes(id)).map((id) => this.#describe(id)),
      ]);
      // A build takes long and much memory. So it waits until nothing else is unknown, and runs alone.
      const onlySources = answer.projects.length === 0 && sources.length === answer.wheels.length;
      if (onlySources) await this.#fetch(sources[0] as number);
    }
    throw new Error(`No set of versions was found in ${MAX_ROUNDS} tries. Give the requirements lower bounds.`);
  }

  /**
   * A package may have moved its compiled part into a dependency that has no wheel for the sandbox, as polars has. If an
   * earlier release is compiled for the sandbox, this leaves only such releases to choose from.
   */
  #turnToCompiled([cause]: Cause[]): boolean {
    const name = cause?.parent?.split(" ")[0] ?? "";
    const all = this.#projects.get(name) ?? [];
    const compiled = all.filter((id) => isCompiled(this.#offers[id] as Offer));
    if (compiled.length === 0 || compiled.length === all.length) return false;
    this.#supply.progress.say(`${cause?.parent} needs ${cause?.requirement}, which has no wheel for the sandbox`);
    this.#projects.set(name, compiled);
    return true;
  }

  async #ask(requests: readonly Request[], signal?: AbortSignal): Promise<Answer> {
    const describe = (id: number): object => {
      const offer = this.#offers[id] as Offer;
      const { version, requiresPython, yanked, isSource } = offer;
      const source = isSource || this.#fetched.get(id)?.source !== undefined;
      return { id, version, requiresPython, yanked, source, compiled: isCompiled(offer) };
    };
    const stdin = JSON.stringify({
      requests,
      environment: this.#host?.environment ?? {},
      installed: Object.fromEntries(Array.from(this.#installed, ([name, id]) => [name, describe(id)])),
      projects: Object.fromEntries(Array.from(this.#projects, ([name, ids]) => [name, ids.map(describe)])),
      metadata: Object.fromEntries(this.#metadata),
      aliases: Object.fromEntries(this.#aliases),
      unbuildable: [...this.obstacles].flatMap(([name, { unbuildable }]) => (unbuildable ? [name] : [])),
    });
    const result = await this.#runner.run({ skill: "resolver", script: "resolve.py", stdin, signal });
    signal?.throwIfAborted();
    if (!result.ok) throw new Error(`The requirements could not be resolved: ${result.error.message}`);
    return result.json as Answer;
  }

  async #lookUp(name: string): Promise<void> {
    const all = await this.#supply.offers(name);
    if (this.#host) return this.limitTo(name, this.#host.takes(all));
    const offers = all.filter(suitsSandbox);
    const other = servedBy(name);
    if (other && !this.#installed.has(name) && offers.every(({ isSource }) => isSource)) {
      this.#supply.progress.say(`${name} is served by ${other}`);
      this.#aliases.set(name, other);
    }
    this.limitTo(name, offers);
  }

  async #describe(id: number): Promise<void> {
    const metadata = await this.#supply.metadata(this.#offers[id] as Offer);
    if (metadata === undefined) await this.#fetch(id);
    else this.#metadata.set(id, metadata);
  }

  async #fetch(id: number): Promise<void> {
    const offer = this.#offers[id] as Offer;
    try {
      const fetched = await (offer.isSource && this.#builder ? this.#builder.build(offer) : this.#supply.fetch(offer));
      this.#fetched.set(id, fetched);
      this.#metadata.set(id, fetched.metadata);
    } catch (error) {
      const { name, file } = offer;
      const obstacle = this.obstacles.get(name) ?? {};
      if (error instanceof Unbuildable) obstacle.unbuildable = `${file} could not be built there: ${error.message}.`;
      // A network may let the index through and not Pyodide's distribution. Any other failure would change the versions
      // by chance.
      else if (error instanceof Unreachable && offer.alsoNeeds) {
        obstacle.unreachable = error.message;
        this.#supply.progress.say(error.message);
        this.#projects.set(name, this.#projects.get(name)?.filter((other) => other !== id) ?? []);
      } else throw error;
      this.obstacles.set(name, obstacle);
    }
  }
}
