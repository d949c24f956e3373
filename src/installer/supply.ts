import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Wheel } from "../contract/packages.ts";
import { hashFile, openWheel } from "../packages/scan.ts";
import { Client, isRemote, publicForm, Unreachable } from "./client.ts";
import { compiledOffers, type Distribution } from "./distribution.ts";
import { type Offer, offersIn } from "./links.ts";
import type { Settings } from "./settings.ts";

export interface Progress {
  /** A step, or something that the user should know. */
  say(line: string): void;
  downloaded(bytes: number): void;
}

export interface Fetched {
  wheel: Wheel;
  path: string;
  /** The headers of its METADATA. */
  metadata: string;
}

export const headersOf = (metadata: string): string => metadata.split(/\r?\n\r?\n/, 1).join();

/** Finds wheels, and brings them into a temporary folder, checked. Nothing in a wheel is run. */
export class Supply {
  readonly settings: Settings;
  readonly distribution: Distribution;
  readonly progress: Progress;
  /** Names that have one index to themselves. */
  readonly ownIndexes = new Map<string, string>();
  readonly #client: Client;
  readonly #staging = mkdtempSync(join(tmpdir(), "skillcell-wheels-"));
  readonly #links = new Map<string, Promise<Offer[] | undefined>>();
  readonly #fetched = new Map<string, Promise<Fetched>>();

  constructor(settings: Settings, distribution: Distribution, progress: Progress, signal?: AbortSignal) {
    this.settings = settings;
    this.distribution = distribution;
    this.progress = progress;
    this.#client = new Client(settings, signal);
  }

  /** Of two with one version, the first is the better. */
  async offers(name: string): Promise<Offer[]> {
    const own = this.ownIndexes.get(name);
    if (own) return (await this.onIndex(own, name)) ?? [];
    const { indexes } = this.settings;
    const linked = await this.linked(name);
    for (const [position, index] of indexes.entries()) {
      const found = await this.onIndex(index, name);
      if (position === indexes.length - 1)
        return [...linked, ...(found ?? []), ...compiledOffers(this.distribution, name)];
      if (found) return [...linked, ...found];
    }
    return linked;
  }

  /** What `--find-links` has of a name. */
  async linked(name: string): Promise<Offer[]> {
    const lists = this.settings.findLinks.map(async (place) => {
      const offers = await this.#list(place);
      if (!offers) throw new Error(`There are no wheels to find at ${publicForm(place)}: it does not exist.`);
      return offers.filter((offer) => offer.name === name);
    });
    return (await Promise.all(lists)).flat();
  }

  async onIndex(index: string, name: string): Promise<Offer[] | undefined> {
    const offers = await this.#list(`${index.replace(/\/$/, "")}/${name}/`);
    return offers?.filter((offer) => offer.name === name);
  }

  fetch(offer: Offer): Promise<Fetched> {
    const key = `${offer.location}#${offer.sha256}`;
    const fetching = this.#fetched.get(key) ?? this.#fetch(offer);
    this.#fetched.set(key, fetching);
    return fetching;
  }

  /** Gets one exact wheel from the first place that has it: `--find-links`, where it was, an index, or `lastResort`. */
  async fetchExact(wanted: Offer & { sha256: string }, lastResort?: string): Promise<Fetched> {
    const online = this.settings.indexes.length > 0;
    const places = [
      () => this.linked(wanted.name),
      async () => ((isRemote(wanted.location) ? online : existsSync(wanted.location)) ? [wanted] : []),
      () => this.offers(wanted.name),
      async () => (online && lastResort ? ((await this.onIndex(lastResort, wanted.name)) ?? []) : []),
    ];
    let failure: unknown;
    for (const place of places) {
      try {
        const offer = (await place()).find(({ file }) => file === wanted.file);
        if (offer) return await this.fetch({ ...offer, sha256: wanted.sha256 });
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure ?? new Unreachable(`${wanted.file} was not found. Name a folder that has it with --find-links.`);
  }

  async close(): Promise<void> {
    await this.#client.close();
    await Promise.allSettled(this.#fetched.values());
    rmSync(this.#staging, { recursive: true, force: true });
  }

  #list(place: string): Promise<Offer[] | undefined> {
    const listing = this.#links.get(place) ?? offersIn(place, this.#client);
    this.#links.set(place, listing);
    return listing;
  }

  async #fetch({ file, location, sha256, alsoNeeds = [] }: Offer): Promise<Fetched> {
    const path = join(mkdtempSync(join(this.#staging, "w")), file);
    if (isRemote(location)) {
      this.progress.say(`Downloading ${file}`);
      await this.#client.download(location, path, this.progress.downloaded);
    } else copyFileSync(location, path);
    const digest = sha256 && (await hashFile(path));
    if (digest !== sha256)
      throw new Error(`${publicForm(location)} does not match its hash: its SHA-256 is ${digest}, not ${sha256}.`);
    const { wheel, inspected } = await openWheel(path);
    inspected.tree.verify();
    const more = alsoNeeds.map((name) => `Requires-Dist: ${name}\n`).join("");
    return { wheel, path, metadata: more + headersOf(inspected.info("METADATA")) };
  }
}
