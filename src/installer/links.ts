/** Lists the wheels for the sandbox in a folder, or on a page of the Simple Repository API (PEP 503 and 691). */

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { fitsSandbox, parseWheelName } from "../packages/tags.ts";
import { type Client, isRemote, type Page } from "./client.ts";

/** A wheel that can be had. */
export interface Offer {
  name: string;
  version: string;
  file: string;
  /** A URL, or an absolute path. */
  location: string;
  sha256?: string;
  requiresPython?: string;
  yanked?: boolean;
  /** What it needs besides what its metadata says. */
  alsoNeeds?: string[];
}

type Details = Pick<Offer, "sha256" | "requiresPython" | "yanked" | "alsoNeeds">;

export const localPath = (location: string): string =>
  location.startsWith("file:") ? fileURLToPath(location) : resolve(location);

/** The name is checked to be a wheel's, so it is safe as a file's name. */
export function offerOf(file: string, location: string, details: Details = {}): Offer[] {
  const named = parseWheelName(file);
  return named && fitsSandbox(named.tag, named.name)
    ? [{ name: named.name, version: named.version, file, location, ...details }]
    : [];
}

/** A link's last name is the file's, and its fragment may hold a hash. */
export function offerAt(url: URL, details: Details = {}): Offer[] {
  const sha256 = /^#sha256=([\da-f]{64})$/i.exec(url.hash)?.[1] ?? details.sha256;
  const file = url.pathname.replace(/^.*\//, "").replace(/%2b/gi, "+").replaceAll("%21", "!");
  const location = url.href.replace(/#.*/, "");
  return offerOf(file, isRemote(location) ? location : localPath(location), {
    ...details,
    sha256: sha256?.toLowerCase(),
  });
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
  if (/\.whl$/i.test(path)) return offerAt(pathToFileURL(path));
  return offersOn({ url: pathToFileURL(path).href, text: readFileSync(path, "utf8") });
}

const fileSchema = z.object({
  url: z.string(),
  hashes: z.optional(z.object({ sha256: z.optional(z.string()) })),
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
    return offerAt(target, { sha256: link.hashes?.sha256, requiresPython, yanked: Boolean(link.yanked) });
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
    return {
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
