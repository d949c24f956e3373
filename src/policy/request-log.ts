import type { LoggedRequests } from "../contract/events.ts";
import type { NetworkRule } from "./narrow.ts";

/** A run's HTTP requests, counted by their method, their host and the item of `network` that allowed them. */
export class RequestLog {
  readonly #counted = new Map<string, LoggedRequests>();

  add(method: string, host: string, { item }: NetworkRule): void {
    const kind = { method: method.slice(0, 40), host, grant: item };
    const key = JSON.stringify(kind);
    this.#counted.set(key, { ...kind, count: (this.#counted.get(key)?.count ?? 0) + 1 });
  }

  /** A copy, so that whoever gets the record cannot change the policy through it. */
  list(): LoggedRequests[] {
    return structuredClone([...this.#counted.values()]);
  }
}
