import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Wheel } from "../contract/packages.ts";
import type { BuiltFrom } from "../packages/lock.ts";
import { openWheel } from "../packages/scan.ts";
import { Client, isRemote, publicForm, Unreachable } from "./client.ts";
import { compiledOffers, type Distribution } from "./distribution.ts";
import { checkHashes } from "./hashes.ts";
import { type Offer, offersIn, projectPage } from "./links.ts";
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
  /** Present if it was built here. */
  source?: BuiltFrom;
}

export const headersOf = (metadata: string): string => metadata.split(/\r?\n\r?\n/, 1).join();

/** Opens a wheel that has just arrived, and unpacks all of it to find damage. Its tags were checked by its name. */
export async function openFetched(path: string): Promise<Fetched> {
  const { wheel, inspected } = await openWheel(path, false);
  inspected.tree.verify();
  return { wheel, path, metadata: headersOf(inspected.info("METADATA")) };
}

interface Download {
  path: string;
  sha256: string;
}

/** Finds wheels and source releases, and brings them into a temporary folder, checked. Nothing in them is run. */
export class Supply {
  readonly settings: Settings;
  readonly distribution: Distribution;
  readonly progress: Progress;
  /** Names that have one index to themselves. */
  readonly ownIndexes = new Map<string, string>();
  /** By name, the extra index that has it, and so hides a wheel of Pyodide's distribution. */
  readonly hiddenBy = new Map<string, string>();
  readonly #client: Client;
  readonly #staging = mkdtempSync(join(tmpdir(), "skillcell-wheels-"));
  readonly #links = new Map<string, Promise<Offer[] | undefined>>();
  readonly #downloads = new Map<string, Promise<Download>>();

  constructor(settings: Settings, distribution: Distribution, progress: Progress, signal?: AbortSignal) {
    this.settings = settings;
    this.distribution = distribution;
    this.progress = progress;
    this.#client = new Client(settings, signal);
  }

  /** For every platform. Of two with one version, the first is the better. */
  async offers(name: string): Promise<Offer[]> {
    const own = this.ownIndexes.get(name);
    if (own) return (await this.onIndex(own, name)) ?? [];
    const { indexes } = this.settings;
    const linked = await this.linked(name);
    const compiled = compiledOffers(this.distribution, name);
    for (const index of indexes) {
      const found = await this.onIndex(index, name);
      if (index === indexes.at(-1)) return [...linked, ...(found ?? []), ...compiled];
      if (!found) continue;
      if (compiled.length > 0) this.hiddenBy.set(name, publicForm(index));
      return [...linked, ...found];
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
    const offers = await this.#list(projectPage(index, name));
    return offers?.filter((offer) => offer.name === name);
  }

  download(offer: Offer): Promise<Download> {
    const key = JSON.stringify([offer.location, offer.hashes]);
    const downloading = this.#downloads.get(key) ?? this.#download(offer);
    this.#downloads.set(key, downloading);
    return downloading;
  }

  /** Downloads and opens a wheel. */
  async fetch(offer: Offer): Promise<Fetched> {
    const fetched = await openFetched((await this.download(offer)).path);
    const more = (offer.alsoNeeds ?? []).map((name) => `Requires-Dist: ${name}\n`).join("");
    return { ...fetched, metadata: more + fetched.metadata };
  }

  /** The headers of a wheel's METADATA, if the index serves that by itself (PEP 658). */
  async metadata({ location, metadataHashes, isSource }: Offer): Promise<string | undefined> {
    if (!metadataHashes || isSource || !isRemote(location)) return undefined;
    const [url, path] = [location.replace(/(?=\?|$)/, ".metadata"), join(this.newFolder(), "METADATA")];
    try {
      await this.#client.download(url, path, this.progress.downloaded);
    } catch (error) {
      // Mirrors copy an index's pages, and not always these files.
      if (error instanceof Unreachable) return undefined;
      throw error;
    }
    await checkHashes(path, url, metadataHashes);
    return headersOf(readFileSync(path, "utf8"));
  }

  /** Calls `get` on one exact file in each place until that works: `--find-links`, where it was, an index, `lastResort`. */
  async findExact<T>(
    wanted: Offer,
    sha256: string,
    get: (offer: Offer) => Promise<T>,
    lastResort?: string,
  ): Promise<T> {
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
        if (offer) return await get({ ...offer, hashes: { sha256 } });
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure ?? new Unreachable(`${wanted.file} was not found. Name a folder that has it with --find-links.`);
  }

  /** An empty folder that lasts until `close`. */
  newFolder(): string {
    return mkdtempSync(join(this.#staging, "w"));
  }

  async close(): Promise<void> {
    await this.#client.close();
    await Promise.allSettled(this.#downloads.values());
    rmSync(this.#staging, { recursive: true, force: true });
  }

  #list(place: string): Promise<Offer[] | undefined> {
    const listing = this.#links.get(place) ?? offersIn(place, this.#client);
    this.#links.set(place, listing);
    return listing;
  }

  async #download({ file, location, hashes }: Offer): Promise<Download> {
    const path = join(this.newFolder(), file);
    if (isRemote(location)) {
      this.progress.say(`Downloading ${file}`);
      await this.#client.download(location, path, this.progress.downloaded);
    } else if (existsSync(location)) copyFileSync(location, path);
    else throw new Unreachable(`There is no file ${location}.`);
    return { path, sha256: await checkHashes(path, location, hashes) };
  }
}
