import type { Limits } from "../contract/limits.ts";
import { findIn, joinPath, type Source } from "../files/source.ts";
import { invalid } from "./refusal.ts";

/** An entry costs this much even when it is empty. */
export const ENTRY_BYTES = 64;

export const tooMuchInput = (limits: Limits): string =>
  `Arguments, stdin and files together pass the limit of ${limits.inputBytes} bytes (limits.inputBytes).`;

/** Counts a run's input against `limits.inputBytes`, before it is read or copied. */
export class InputBudget {
  readonly #limits: Limits;
  #spent = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  spend(bytes: number): void {
    this.#spent += bytes;
    if (this.#spent > this.#limits.inputBytes) invalid(tooMuchInput(this.#limits));
  }

  take(size: number, read: () => Uint8Array): Uint8Array {
    this.spend(size + ENTRY_BYTES);
    return new Uint8Array(read());
  }
}

/** Copies a file or a folder of a source into a run's files, at the path `to`. */
export function copyFrom(
  source: Source,
  from: string,
  to: string,
  files: Map<string, Uint8Array>,
  budget: InputBudget,
): void {
  const found = findIn(source, from);
  if (!found) return;
  const visit = (kind: "file" | "folder", path: string, target: string): void => {
    if (kind === "file") {
      files.set(
        target,
        budget.take(source.size(path), () => source.read(path)),
      );
      return;
    }
    if (target !== "")
      files.set(
        `${target}/`,
        budget.take(0, () => new Uint8Array()),
      );
    for (const [name, entry] of source.list(path)) {
      const child =
        entry.kind === "link" ? findIn(source, entry.target) : { kind: entry.kind, path: joinPath(path, name) };
      // A link to a folder may lead round in a circle.
      if (child && (entry.kind !== "link" || child.kind === "file"))
        visit(child.kind, child.path, joinPath(target, name));
    }
  };
  visit(found.kind, found.path, to);
}
