/** A real Chromium and a plain static host, for the tests and the benchmark. */

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { programsNamed } from "../../src/backends/process/python.ts";

export const chromiumPath: string | undefined = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => [
  ...programsNamed(name),
])[0];

export function launch(): Promise<Browser> {
  if (!chromiumPath) throw new Error("chromium is not on PATH");
  return chromium.launch({ executablePath: chromiumPath });
}

const types: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export interface Site {
  /** Ends in a sub-path and `/`. */
  url: string;
  /** The paths that were asked for, below `url`. */
  requests: string[];
  /** Served in place of the folder's files. `null` is a missing file. */
  overrides: Map<string, string | Uint8Array | null>;
  close(): Promise<void>;
}

/** Serves a folder under a sub-path, with no compression, no isolation headers and, by default, no caching. */
export async function serve(folder: string, headers: Record<string, string> = {}): Promise<Site> {
  const base = "/some/sub-path/";
  const requests: string[] = [];
  const overrides: Site["overrides"] = new Map();
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://localhost");
    const path = pathname.slice(base.length) || "index.html";
    try {
      if (!pathname.startsWith(base)) throw new Error("outside the site");
      requests.push(path);
      const body = overrides.has(path) ? overrides.get(path) : readFileSync(join(folder, path));
      if (body === null) throw new Error("missing");
      const type = types[extname(path)] ?? "application/octet-stream";
      response.writeHead(200, { "content-type": type, "cache-control": "no-store", ...headers }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = (): Promise<void> => new Promise((done) => server.close(() => done()).closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${base}`, requests, overrides, close };
}
