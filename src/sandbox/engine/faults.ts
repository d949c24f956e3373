/** Tells apart the errors that can come out of a call into the guest. */

import { Errno } from "../../contract/errno.ts";
import type { Ending } from "../../contract/job.ts";
import { BadWheel } from "../../contract/packages.ts";
import type { Kernel } from "../kernel/kernel.ts";

/** Whether the host's call stack ran out. Firefox throws an `InternalError` where the others throw a `RangeError`. */
export const isOverflow = (error: unknown): boolean =>
  error instanceof RangeError ? /stack/i.test(error.message) : error instanceof Error && error.name === "InternalError";

/** A job has ended in the middle of the host's work for it: its time ran out, or an input could not be read. */
export class Interrupted extends Error {
  readonly ending: Ending;

  constructor(ending: Ending) {
    super(ending.kind);
    this.ending = ending;
  }

  static check({ stopped }: Kernel): void {
    if (stopped?.kind === "timeout" || stopped?.kind === "aborted") throw new Interrupted(stopped);
  }
}

/** The guest's own fault comes again when a run does the same work for itself. The host's must not be remembered. */
export const isGuestsFault = (error: unknown): boolean =>
  !(error instanceof Error) || error instanceof WebAssembly.RuntimeError || error instanceof Errno || isOverflow(error);

export function crashOf(error: unknown): Ending {
  if (error instanceof Interrupted) return error.ending;
  if (isOverflow(error)) return { kind: "crashed", cause: "stack" };
  if (error instanceof BadWheel) return { kind: "crashed", cause: "wheel", detail: error.message };
  if (error instanceof Errno) return { kind: "crashed", cause: "corruption" };
  return { kind: "crashed", cause: "trap", detail: error instanceof Error ? error.message : String(error) };
}
