import type { ErrorCode } from "./types.ts";

/** Why a request cannot start. `run()` turns it into a result. */
export class Refusal extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function invalid(message: string): never {
  throw new Refusal("invalid_request", message);
}
