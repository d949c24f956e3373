import { sameBytes } from "../../files/bytes.ts";
import type { Entry, Source } from "../../files/source.ts";
import { WheelSource } from "../../files/wheels.ts";
import { MAX_SOURCE_BYTES } from "./compiler.ts";

/** No less than the compiler reads, which it does only for a file that it has not cached. */
const MAX_FILE_BYTES = MAX_SOURCE_BYTES;

type Mounts = Record<string, Source>;
type Answer = string | number | undefined | Uint8Array | ReadonlyMap<string, Entry>;

/** Notes what is read from a job's mounts, to tell whether a later job's would answer the same. */
export class Reads {
  /** In order, so a folder is checked before anything in it is asked for. */
  readonly #reads = new Map<string, { mount: string; ask(source: Source): Answer; answer: Answer }>();
  /** Set once a call has thrown, or has been answered in two ways. */
  #spoilt = false;

  /** About how much it holds. */
  get bytes(): number {
    let bytes = 0;
    for (const [key, { answer }] of this.#reads) {
      bytes += key.length + 256;
      if (typeof answer === "object") bytes += answer instanceof Uint8Array ? answer.length : answer.size * 64;
    }
    return bytes;
  }

  /** The same mounts. Wheels are left as they are, since their digest stands for them. */
  noting(mounts: Mounts, tooLarge: () => never): Mounts {
    const noted = Object.entries(mounts).map(([at, source]) => [
      at,
      source instanceof WheelSource ? source : this.#noting(at, source, tooLarge),
    ]);
    return Object.fromEntries(noted);
  }

  holdFor(mounts: Mounts): boolean {
    if (this.#spoilt) return false;
    try {
      for (const read of this.#reads.values()) {
        const answer = read.ask(mounts[read.mount] as Source);
        if (!same(answer, read.answer)) return false;
        // The next is most likely this very object.
        read.answer = answer;
      }
      return true;
    } catch {
      return false;
    }
  }

  #noting(mount: string, source: Source, tooLarge: () => never): Source {
    const note = <T extends Answer>(call: string, path: string, ask: (source: Source) => T, needed = true): T => {
      const key = `${call} ${mount}/${path}`;
      const [earlier, spoilt] = [this.#reads.get(key), this.#spoilt];
      this.#spoilt = true;
      const answer = ask(source);
      this.#spoilt = spoilt || (earlier !== undefined && !same(answer, earlier.answer));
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
        if (size(path, needed) > MAX_FILE_BYTES) tooLarge();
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
