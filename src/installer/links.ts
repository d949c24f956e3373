/** Lists the wheels and source releases in a folder or on a page of an index (PEP 503, 658 and 691). */

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { fitsSandbox, parseSourceName, parseWheelName } from "../packages/tags.ts";
import { type Client, isRemote, type Page } from "./client.ts";
import type { Hashes } from "./hashes.ts";

/** A wheel, or a source release, that can be had. */
export interface Offer {
  name: string;
  version: string;
  file: string;
  /** A URL, or an absolute path. */
  location: string;
  hashes?: Hashes;
  /** A wheel's, such as `py3-none-any`. */
  tag?: string;
  /** It has to be built. */
  isSource?: boolean;
  /** Present if the index serves the wheel's METADATA beside it. */
  metadataHashes?: Hashes;
  requiresPython?: string;
  yanked?: boolean;
  /** What it needs besides what its metadata says. */
  alsoNeeds?: string[];
}

type Details = Pick<Offer, "hashes" | "metadataHashes" | "requiresPython" | "yanked" | "alsoNeeds">;

export const localPath = (location: string): string =>
  location.startsWith("file:") ? fileURLToPath(location) : resolve(location);

/** The name is checked to be a wheel's or a source release's, so it is safe as a file's name. */
export function offerOf(file: string, location: string, details: Details = {}): Offer[] {
  const source = parseSourceName(file);
  if (source) return [{ ...source, file, location, ...details, isSource: true }];
  const named = parseWheelName(file);
  return named ? [{ ...named, file, location, ...details }] : [];
}

/** A source release may give a wheel for it. */
export const suitsSandbox = ({ tag, name }: Offer): boolean => !tag || fitsSandbox(tag, name);

/** Reads `sha512=…`, as a link's fragment and `data-core-metadata` give a hash. */
function hashIn(text: string): Hashes {
  const [, name, digest] = /^#?((?:md5|sha|blake2)\w*)=(.*)/i.exec(text) ?? [];
  return name && digest ? { [name.toLowerCase()]: digest.toLowerCase() } : {};
}

/** The file's name is the link's last one, unless the index gave it. The link's fragment may hold a hash. */
export function offerAt(url: URL, details: Details = {}, filename?: string): Offer[] {
  const file = filename ?? url.pathname.replace(/^.*\//, "").replace(/%2b/gi, "+").replaceAll("%21", "!");
  const location = url.href.replace(/#.*/, "");
  return offerOf(file, isRemote(location) ? location : localPath(location), {
    ...details,
    hashes: { ...details.hashes, ...hashIn(url.hash) },
  });
}

/** Where an index has its page for a name. On disk that is `index.html`, or else the folder of that name. */
export function projectPage(index: string, name: string): string {
  const folder = `${index.replace(/\/$/, "")}/${name}/`;
  return !isRemote(index) && existsSync(localPath(`${folder}index.html`)) ? `${folder}index.html` : folder;
}

/** `undefined` if there is nothing at `location`. */
export async function offersIn(location: string, client: Client): Promise<Offer[] | undefined> {
  if (isRemote(location)) {
    const page = await client.page(location);
    return page && offersOn(page);
  }
  const path = localPath(location);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isDirectory()) return readdirSync(path).flatMap((file) => offerOf(file, join(path, file)));
  if (/\.(?:whl|zip|gz)$/i.test(path)) return offerAt(pathToFileURL(path));
  return offersOn({ url: pathToFileURL(path).href, text: readFileSync(path, "utf8") });
}

const hashesSchema = z.record(z.string(), z.string());
const metadataSchema = z.nullish(z.union([z.boolean(), hashesSchema]));
const fileSchema = z.object({
  filename: z.optional(z.string()),
  url: z.string(),
  hashes: z.optional(hashesSchema),
  "core-metadata": metadataSchema,
  "dist-info-metadata": metadataSchema,
  "requires-python": z.nullish(z.string()),
  yanked: z.optional(z.unknown()),
});
const pageSchema = z.object({ files: z.array(fileSchema) });
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"' };

export function offersOn({ url, text }: Page): Offer[] {
  return (/^\s*\{/.test(text) ? jsonLinks(url, text) : htmlLinks(text)).flatMap((link) => {
    const target = URL.canParse(link.url, url) ? new URL(link.url, url) : undefined;
    // A server may not point at this machine's files.
    if (!target || !(isRemote(target.href) || (target.href.startsWith("file:///") && !isRemote(url)))) return [];
    const requiresPython = link["requires-python"] ?? undefined;
    const metadata = link["core-metadata"] ?? link["dist-info-metadata"];
    const metadataHashes = metadata === true ? {} : metadata || undefined;
    const details = { hashes: link.hashes, metadataHashes, requiresPython, yanked: Boolean(link.yanked) };
    return offerAt(target, details, link.filename);
  });
}

function jsonLinks(url: string, text: string): z.infer<typeof fileSchema>[] {
  try {
    return pageSchema.parse(JSON.parse(text)).files;
  } catch {
    throw new Error(`${url} is not a page of a package index.`);
  }
}

function htmlLinks(text: string): z.infer<typeof fileSchema>[] {
  return Array.from(text.matchAll(/<a\s((?:"[^"]{0,4096}"|'[^']{0,4096}'|[^<>"'])*)>/gi), ([, inside = ""]) => {
    const pairs = inside.matchAll(/([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?/g);
    const attributes = new Map(
      Array.from(pairs, ([, name = "", ...values]) => [name.toLowerCase(), decode(values.join(""))]),
    );
    const metadata = attributes.get("data-core-metadata") ?? attributes.get("data-dist-info-metadata");
    return {
      "core-metadata": metadata !== undefined && metadata !== "false" && hashIn(metadata),
      url: attributes.get("href") ?? "",
      "requires-python": attributes.get("data-requires-python"),
      yanked: attributes.has("data-yanked"),
    };
  });
}

const decode = (text: string): string =>
  text.replace(/&(?:#(\d+|x[\da-f]+)|(lt|gt|amp|quot));/gi, (whole, code?: string, name = "") =>
    code ? String.fromCharCode(Number(`0${code}`)) : (ENTITIES[name] ?? whole),
  );
