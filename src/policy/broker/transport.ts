import type { HostRule, Target } from "../hosts.ts";
import type { Header, Reply } from "./wire.ts";

export interface HttpRequest {
  target: HostRule;
  method: string;
  /** With the query. */
  path: string;
  /** None of them is about the connection or the framing. */
  headers: Header[];
  body: Uint8Array;
  /** The script asked for the connection to be closed afterwards. */
  close: boolean;
  /** The longest silence. */
  timeoutMs: number | undefined;
}

/** What ends one errand early. */
export interface Bounds {
  /** It fires when the script cancels the errand, and when the run ends. */
  signal: AbortSignal;
  /** The most that its answer could be, were no other under way. */
  maxBytes: number;
  /** Counts bytes of the answer as they come. Throws `TooLarge` past the run's limit. */
  count(bytes: number): void;
}

/**
 * A platform's way to the network, for one run. It follows no redirect, keeps no cookie, and sends nothing twice. The
 * script's own client follows a redirect, with a new request that is checked like any other.
 */
export interface Transport {
  resolve(host: string): Promise<Reply>;
  connect(target: HostRule, timeoutMs: number | undefined, signal?: AbortSignal): Promise<Reply>;
  /** Throws `TooLarge` as soon as the answer passes its bounds. */
  send(request: HttpRequest, bounds: Bounds): Promise<Reply>;
  /** Undoes one content coding. Throws `TooLarge`, or any other error if it cannot. */
  decode(body: Uint8Array, coding: string, maxBytes: number): Promise<Uint8Array>;
}

/** `signal` ends all that is in flight, and closes every connection. */
export type OpenTransport = (rules: readonly HostRule[], signal: AbortSignal) => Promise<Transport>;

export class TooLarge extends Error {}

export const originOf = ({ scheme, host, port }: Target): string => `${scheme}://${host}:${port}`;
