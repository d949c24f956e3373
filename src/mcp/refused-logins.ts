import type { RefusedLogin, ServerEvent } from "./events.ts";

const WINDOW_MS = 60_000;
const MAX_IN_WINDOW = 60;

/**
 * Logs refused logins, which anybody can cause, at a bounded rate. Past it they are counted, and logged as one. Each
 * reason, and each withdrawn token's caller, has its own allowance, so that a flood of one kind hides no other.
 */
export class RefusedLogins {
  readonly #onEvent: ((event: ServerEvent) => void) | undefined;
  readonly #kinds = new Map<string, { first: RefusedLogin; count: number }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(onEvent: ((event: ServerEvent) => void) | undefined) {
    this.#onEvent = onEvent;
  }

  record(refused: RefusedLogin): void {
    const key = `${refused.reason} ${refused.caller ?? ""}`;
    const kind = this.#kinds.get(key) ?? { first: refused, count: 0 };
    this.#kinds.set(key, kind);
    this.#timer ??= setTimeout(() => this.flush(), WINDOW_MS).unref();
    if (++kind.count <= MAX_IN_WINDOW) this.#onEvent?.(refused);
  }

  /** Logs the counts, and starts afresh. */
  flush(): void {
    for (const { first, count } of this.#kinds.values()) {
      if (count > MAX_IN_WINDOW) this.#onEvent?.({ ...first, address: undefined, count: count - MAX_IN_WINDOW });
    }
    this.#kinds.clear();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
