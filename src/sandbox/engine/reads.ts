import { sameBytes } from "../../files/bytes.ts";
import type { Source } from "../../files/source.ts";
import { WheelSource } from "../../files/wheels.ts";

type Mounts = Record<string, Source>;
type Check = (source: Source) => boolean;

/** Notes what is read from a job's mounts, to tell whether a later job's would answer the same. */
export class Reads {
  readonly #checks = new Map<string, [mount: string, check: Check]>();
  /** What it holds of files that have no version. */
  bytes = 0;

  /** The same mounts. Wheels are left as they are, since their digest stands for them. */
  noting(mounts: Mounts): Mounts {
    const noted = Object.entries(mounts).map(([at, source]) => [
      at,
      source instanceof WheelSource ? source : this.#noting(at, source),
    ]);
    return Object.fromEntries(noted);
  }

  holdFor(mounts: Mounts): boolean {
    try {
      for (const [mount, check] of this.#checks.values()) if (!check(mounts[mount] as Source)) return false;
      return true;
    } catch {
      return false;
    }
  }

  #noting(mount: string, source: Source): Source {
    /** A call that throws is left as one that never holds, and so is one that is answered in two ways. */
    const note = <T>(key: string, get: () => [T, Check]): T => {
      const earlier = this.#checks.get(`${mount}/${key}`)?.[1];
      this.#checks.set(`${mount}/${key}`, [mount, () => false]);
      const [answer, check] = get();
      this.#checks.set(`${mount}/${key}`, [mount, earlier ?? check]);
      return answer;
    };
    const file = <T>(path: string, call: string, get: () => T, same: (now: Source, was: T) => boolean): T => {
      const version = source.version?.(path);
      return note(version === undefined ? `${path}\0${call}` : path, () => {
        const answer = get();
        if (version !== undefined) return [answer, hasVersion(path, version)];
        if (answer instanceof Uint8Array) this.bytes += answer.length;
        return [answer, (now) => same(now, answer)];
      });
    };
    const noting: Source = {
      list: (folder) =>
        note(`${folder}/`, () => {
          let was = source.list(folder);
          const text = JSON.stringify([...was]);
          const check: Check = (now) => {
            const entries = now.list(folder);
            if (entries !== was && JSON.stringify([...entries]) === text) was = entries;
            return entries === was;
          };
          return [was, check];
        }),
      size: (path) =>
        file(
          path,
          "size",
          () => source.size(path),
          (now, was) => now.size(path) === was,
        ),
      read: (path) =>
        file(
          path,
          "read",
          () => source.read(path),
          (now, was) => sameBytes(now.read(path), was),
        ),
    };
    if (!source.version) return noting;
    const version = (path: string): string | undefined => {
      const was = source.version?.(path);
      return was === undefined ? was : note(path, () => [was, hasVersion(path, was)]);
    };
    return { ...noting, version };
  }
}

const hasVersion =
  (path: string, version: string): Check =>
  (now) =>
    now.version?.(path) === version;
