/** The syntax of `network` and `hosts`, and how it is matched. Nothing here looks a name up. */

/** Where a connection goes. */
export interface Target {
  /** Absent where the protocol is not yet known. */
  scheme?: "http" | "https";
  /** As a URL spells it: lower-case ASCII, IPv4 in dotted decimal, IPv6 in brackets. It has no final dot. */
  host: string;
  port: number;
}

/** Its `host` may be `*`, or start with `*.`. */
export type HostRule = Required<Target>;

const PORTS = { http: 80, https: 443 };
const ORIGIN = /^https?:\/\/(?:\[[\da-f:.]+\]|[^\s/\\?#@:[\]]+)(?::\d+)?\/?$/i;
const HOST = /^(?:\[.+\]|[\w-]+(?:\.[\w-]+)*)$/;

/** Reads `scheme://host[:port]` and nothing more. Every spelling of an address comes out as one. */
export function parseOrigin(origin: string): HostRule | undefined {
  if (!ORIGIN.test(origin) || !URL.canParse(origin)) return undefined;
  const url = new URL(origin);
  const scheme = url.protocol === "https:" ? "https" : "http";
  const target = { scheme, host: url.hostname.replace(/\.$/, ""), port: Number(url.port || PORTS[scheme]) } as const;
  return target.port > 0 && HOST.test(target.host) ? target : undefined;
}

/** What one item of `network` allows: nothing, if it is malformed. */
export function parseRule(text: string): HostRule[] {
  if (text === "*") return ["https://*", "http://*"].flatMap(parseRule);
  const origin = text.includes("://") ? text : `https://${text}`;
  // Browsers disagree on a star in a URL, so a label stands in for it.
  const plain = origin.replace(/(?<=:\/\/)\*(?=[.:/]|$)/, "x");
  const rule = parseOrigin(plain);
  if (!rule) return [];
  return [plain === origin ? rule : { ...rule, host: `*${rule.host.slice(1)}` }];
}

export const isAddress = (host: string): boolean => /^(?:\[.*\]|[\d.]+)$/.test(host);

/** Names that only a local network answers. A proxy or a browser resolves them where no address can be checked. */
const LOCAL_NAME = /^[^.[]+$|\.(?:localhost|localdomain|local|internal|home\.arpa)$/;

export function covers(rule: HostRule, { scheme, host, port }: Target): boolean {
  if (rule.port !== port || (scheme && scheme !== rule.scheme)) return false;
  if (rule.host === "*") return !LOCAL_NAME.test(host);
  return rule.host.startsWith("*.") ? host.endsWith(rule.host.slice(1)) : host === rule.host;
}

/** The host, with its port unless that is the scheme's own: the value of a `Host` header. */
export const authorityOf = ({ scheme = "https", host, port }: Target): string =>
  port === PORTS[scheme] ? host : `${host}:${port}`;

/** The shortest item of `network` that covers a target. */
export const ruleFor = (target: Target): string => (target.scheme === "http" ? "http://" : "") + authorityOf(target);
