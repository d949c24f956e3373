import { sameBytes } from "../../files/bytes.ts";
import type { Entry, Source } from "../../files/source.ts";
import { WheelSource } from "../../files/wheels.ts";
import type { Mounts } from "../kernel/fs/layout.ts";
import { STDLIB_PATH } from "../kernel/fs/stdlib.ts";
import { MAX_SOURCE_BYTES } from "./compiler.ts";

type Answer = string | number | undefined | Uint8Array | ReadonlyMap<string, Entry>;

/** What a script's imports read of its skill. Their checkpoint holds only while the answers stay the same. */
export class Reads {
  /** In order, so that a folder is checked before anything in it is asked for. */
  readonly #reads = new Map<string, { mount: string; ask(source: Source): Answer; answer: Answer }>();
  /** Set once a read has thrown, or has been answered in two ways. */
  #unreliable = false;

  /** About how much it holds. */
  get bytes(): number {
    let bytes = 0;
    for (const [key, { answer }] of this.#reads) {
      bytes += key.length + 256;
      if (typeof answer === "object") bytes += answer instanceof Uint8Array ? answer.length : answer.size * 64;
    }
    return bytes;
  }

  /** Whether the skill's files still give the same answers. */
  hold(mounts: Mounts): boolean {
    if (this.#unreliable) return false;
    try {
      for (const read of this.#reads.values()) {
        const answer = read.ask(mounts[read.mount] as Source);
        if (!same(answer, read.answer)) return false;
        // The next answer is most likely this very object, which is quick to compare.
        read.answer = answer;
      }
      return true;
    } catch {
      return false;
    }
  }

  /** The same mounts, with each read noted. The stdlib never changes, and the wheels' digest stands for them. */
  noting(mounts: Mounts, tooLarge: () => never): Mounts {
    const noted = Object.entries(mounts).map(([at, source]) => [
      at,
      at === STDLIB_PATH || source instanceof WheelSource ? source : this.#noting(at, source, tooLarge),
    ]);
    return Object.fromEntries(noted);
  }

  #noting(mount: string, source: Source, tooLarge: () => never): Source {
    const note = <T extends Answer>(call: string, path: string, ask: (source: Source) => T, needed = true): T => {
      const key = `${call} ${mount}/${path}`;
      const [earlier, unreliable] = [this.#reads.get(key), this.#unreliable];
      this.#unreliable = true;
      const answer = ask(source);
      this.#unreliable = unreliable || (earlier !== undefined && !same(answer, earlier.answer));
      if (needed) this.#reads.set(key, { mount, ask, answer });
      return answer;
    };
    const version = (path: string): string | undefined => note("version", path, (from) => from.version?.(path));
    // A version stands for a file's size and bytes.
    const size = (path: string, needed = version(path) === undefined): number =>
      note("size", path, (from) => from.size(path), needed);
    return {
      list: (folder) => note("list", folder, (from) => from.list(folder)),
      size,
      read(path) {
        const needed = version(path) === undefined;
        if (size(path, needed) > MAX_SOURCE_BYTES) tooLarge();
        return note("read", path, (from) => from.read(path), needed);
      },
      ...(source.version && { version }),
    };
  }
}

function same(a: Answer, b: Answer): boolean {
  if (a === b || typeof a !== "object" || typeof b !== "object") return a === b;
  return a instanceof Uint8Array ? sameBytes(a, b as Uint8Array) : JSON.stringify([...a]) === JSON.stringify([...b]);
}
