/** Keeps the playground, so that it opens without a network. */

/** `src/build/playground.ts` defines these. */
declare const FILES: string[];
declare const VERSION: string;

interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

const worker = self as unknown as {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void;
};
const { scope } = worker.registration;
const cacheName = `${scope} ${VERSION}`;

const builds = async (): Promise<string[]> => (await caches.keys()).filter((name) => name.startsWith(`${scope} `));

/** From the newest build that has it. That build's own worker waits while any tab is open, even across a reload. */
async function kept(request: RequestInfo): Promise<Response | undefined> {
  for (const name of (await builds()).reverse()) {
    const response = await caches.match(request, { cacheName: name, ignoreVary: true });
    if (response) return response;
  }
  return undefined;
}

async function install(): Promise<void> {
  // The page is the one file whose name does not change with its content.
  await (await caches.open(cacheName)).addAll([new Request(scope, { cache: "no-cache" }), ...FILES]);
}

/** A browser activates a new build only when no tab uses the old one. */
async function activate(): Promise<void> {
  const old = (await builds()).filter((name) => name !== cacheName);
  await Promise.all([worker.clients.claim(), ...old.map((name) => caches.delete(name))]);
}

async function answer(request: Request): Promise<Response> {
  if (request.mode === "navigate") return fetch(request).catch(async () => (await kept(scope)) ?? Response.error());
  return (await kept(request)) ?? fetch(request);
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => event.respondWith(answer(event.request)));
