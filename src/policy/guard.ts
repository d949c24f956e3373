/** The only way from a script to the network in Node, for the sandbox's broker and for confined processes alike. */

import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { request } from "node:http";
import { connect, isIP, isIPv6, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { checkTarget, mayDial, mayLeadTo, NotGranted } from "./addresses.ts";
import { covers, type HostRule, isAddress, type Target } from "./hosts.ts";
import { type HttpProxy, proxyFor } from "./proxy.ts";

/** What the guard takes from the machine. Tests replace it. */
export interface Network {
  resolve(name: string): Promise<string[]>;
  /** Connects to one of these addresses, and looks nothing up. */
  dial(addresses: string[], port: number, signal: AbortSignal): Promise<Socket>;
  /** Holds the proxy settings. */
  env: Readonly<Record<string, string | undefined>>;
}

export interface Guard {
  /**
   * Checks a target, resolves it once, and connects to an address that was checked. Rejects with `NotGranted`, or with
   * the connection's error. `signal` destroys the socket, also later. TLS with the target is left to the caller.
   */
  connect(target: Target, signal: AbortSignal): Promise<Socket>;
  /** The addresses of a granted name that may be dialled, on any port that it is granted for. */
  resolve(host: string): Promise<string[]>;
  /**
   * Proxies take plain HTTP without a tunnel. Where this gives one, `connect` leads to that proxy, and a request needs
   * its whole URL and the proxy's `headers`.
   */
  forwarder(target: Target): HttpProxy | undefined;
}

export const systemNetwork: Network = {
  resolve: async (name) => (await lookup(name, { all: true })).map(({ address }) => address),
  async dial(addresses, port, signal) {
    signal.throwIfAborted();
    const found = addresses.map((address) => ({ address, family: isIP(address) }));
    // Given a name, Node tries each of its addresses in turn.
    const all = { host: "checked.invalid", autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 1000 };
    const where = addresses.length > 1 ? all : { host: addresses[0] };
    const socket = connect({ ...where, port, signal, noDelay: true, lookup: (_name, _how, done) => done(null, found) });
    await once(socket, "connect");
    // Until the caller listens, an abort would be an uncaught error.
    return socket.on("error", () => {});
  },
  env: process.env,
};

export function createGuard(rules: readonly HostRule[], network: Network = systemNetwork): Guard {
  let lookUps: Promise<unknown> = Promise.resolve();
  /** The last answer for each name. Those who were in line for that name when it came share it. */
  const answers = new Map<string, string[]>();

  async function addressesOf(host: string, signal?: AbortSignal): Promise<string[]> {
    if (isAddress(host)) return [host.replace(/^\[|\]$/g, "")];
    if (host === "localhost") return ["127.0.0.1", "::1"];
    // A look-up cannot be called off, and the host's own wait behind it. So a run has one at a time.
    const stale = answers.get(host);
    const addresses = lookUps.then(async () => {
      signal?.throwIfAborted();
      if (answers.get(host) === stale) answers.set(host, [...(await network.resolve(host))]);
      return answers.get(host) as string[];
    });
    lookUps = addresses.catch(() => {});
    return addresses;
  }

  async function allowedAddresses(
    target: Target,
    allows: (address: string) => boolean,
    signal?: AbortSignal,
  ): Promise<string[]> {
    const addresses = await addressesOf(target.host, signal);
    const allowed = addresses.filter(allows);
    if (allowed.length > 0) return allowed;
    const [first = target.host] = addresses;
    throw new NotGranted({ ...target, host: isIPv6(first) ? `[${first}]` : first });
  }

  async function reachProxy({ url }: HttpProxy, signal: AbortSignal): Promise<Socket> {
    const secure = url.protocol === "https:";
    const addresses = await addressesOf(url.hostname, signal);
    const socket = await network.dial(addresses, Number(url.port || (secure ? 443 : 80)), signal);
    return secure ? startTls(socket, url.hostname) : socket;
  }

  return {
    forwarder: (target) => (target.scheme === "http" ? proxyFor(target, network.env) : undefined),

    async resolve(host) {
      const granted = rules.filter((rule) => covers(rule, { ...rule, host }));
      if (!granted[0]) throw new NotGranted({ host, port: 443 });
      return allowedAddresses({ ...granted[0], host }, (address) =>
        granted.some(({ port }) => mayDial(rules, address, port)),
      );
    },

    async connect(target, signal) {
      checkTarget(rules, target);
      const proxy = proxyFor(target, network.env);
      if (proxy) {
        const socket = await reachProxy(proxy, signal);
        return target.scheme === "http" ? socket : tunnel(socket, proxy, target);
      }
      const allows = (address: string): boolean =>
        mayDial(rules, address, target.port) && mayLeadTo(rules, target, address);
      return network.dial(await allowedAddresses(target, allows, signal), target.port, signal);
    },
  };
}

/** Verifies the certificate for `host`, whatever `NODE_TLS_REJECT_UNAUTHORIZED` says. */
export async function startTls(socket: Socket, host: string): Promise<Socket> {
  const name = isAddress(host) ? { host: host.replace(/^\[|\]$/g, "") } : { servername: host };
  const secure = connectTls({ socket, ...name, ALPNProtocols: ["http/1.1"], rejectUnauthorized: true });
  await once(secure, "secureConnect");
  return secure.on("error", () => {});
}

async function tunnel(socket: Socket, { headers }: HttpProxy, { host, port }: Target): Promise<Socket> {
  const path = `${host}:${port}`;
  const asking = request({
    method: "CONNECT",
    path,
    headers: { ...headers, host: path },
    createConnection: () => socket,
  });
  const [{ statusCode }, , early] = await once(asking.end(), "connect");
  if (statusCode < 200 || statusCode > 299) {
    socket.destroy();
    throw Object.assign(new Error(`Tunnel connection failed: ${statusCode}`), { code: "EPROXY" });
  }
  if (early.length > 0) socket.unshift(early);
  return socket;
}
