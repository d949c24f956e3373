/** The host's usual proxy settings. */

import ipaddr from "ipaddr.js";
import { isLoopback } from "./addresses.ts";
import { isAddress, type Target } from "./hosts.ts";

type Environment = Readonly<Record<string, string | undefined>>;

export interface HttpProxy {
  url: URL;
  /** `Proxy-Authorization`, if its URL has a user. */
  headers: Record<string, string>;
}

export function proxyFor(target: Target, env: Environment): HttpProxy | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const setting = read(`${target.scheme ?? "https"}_proxy`) || read("all_proxy");
  const exempt = (read("no_proxy") ?? "").toLowerCase().split(/[\s,]+/);
  if (!setting || isLoopback(target.host) || exempt.some((item) => exempts(item, target))) return undefined;
  const url = URL.parse(setting.includes("://") ? setting : `http://${setting}`);
  // The setting may hold a password, so the message does not quote it.
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error("The host's proxy is not an HTTP or HTTPS URL");
  const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  return { url, headers: url.username ? { "proxy-authorization": `Basic ${login}` } : {} };
}

function exempts(item: string, { host, port }: Target): boolean {
  const bare = host.replace(/^\[|\]$/g, "");
  if (isAddress(host) && ipaddr.isValidCIDR(item)) {
    const [address, range] = [ipaddr.parse(bare), ipaddr.parseCIDR(item)];
    return address.kind() === range[0].kind() && address.match(range);
  }
  const name = item.replace(/^\*?\./, "");
  return item === "*" || name === bare || [host, `${host}:${port}`].some((own) => `.${own}`.endsWith(`.${name}`));
}
