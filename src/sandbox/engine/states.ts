import type { Base, Captured, Resumed } from "../../contract/cell.ts";
import { nodeChanges } from "../kernel/fs/changes.ts";
import type { Kernel, Stop } from "../kernel/kernel.ts";
import { saveProcess } from "../kernel/saving.ts";
import { type Checkpoint, ownBytes } from "../machine/checkpoint.ts";
import type { Cache } from "./cache.ts";
import { decode, encode } from "./encoding.ts";
import type { Monitor } from "./journal.ts";
import type { Services } from "./maker.ts";

/**
 * The private checkpoints of notebooks' states. The thread that gives the jobs owns them, as parts. A worker keeps those
 * that it has used, under ids that only a job of the same state can name, and asks for the others.
 */
export class States {
  readonly #cache: Cache<unknown, unknown>;
  readonly #cards: number;

  constructor(cache: Cache<unknown, unknown>, cards: number) {
    this.#cache = cache;
    this.#cards = cards;
  }

  /** The checkpoint that a state's parts make over its base. */
  open({ parts }: Resumed, base: Checkpoint, services: Services, monitor: Monitor): Checkpoint | Stop {
    let below = base;
    for (const [index, id] of parts.entries()) {
      let part = this.#cache.get(id) as Checkpoint | undefined;
      if (!part) {
        const encoded = monitor.ask({ kind: "part", payload: Uint8Array.of(index) });
        if (!(encoded instanceof Uint8Array)) return encoded ?? { kind: "waiting" };
        try {
          part = decode(encoded, below, this.#cards, services.library).checkpoint;
          if (!part) throw new Error("it has no memory");
        } catch (error) {
          return { kind: "crashed", cause: "state", detail: (error as Error).message };
        }
        if (part.size > services.limits.memoryBytes) return { kind: "limit", limit: "memoryBytes" };
      }
      // What lay below it may have been dropped since, and read again.
      below = part.parent === below ? part : { ...part, parent: below };
      this.#cache.set(id, below, ownBytes(below));
    }
    return below;
  }

  /**
   * Keeps the interpreter of a cell that has ended. Its changes take in each part on top that is less than twice as
   * large, so a state has few parts however many cells made it, and a small cell never copies a large one.
   */
  capture({ machine, process, run, volume }: Kernel, base: Base, parts: number[], id: number): Captured {
    const saved = saveProcess(run.current);
    const { wall, monotonic, cpu } = process.clock.read();
    let keptParts = parts.length;
    let lowest: Checkpoint | undefined;
    const checkpoint = machine.capture((changedBytes) => {
      let [parent, bytes] = [machine.at, changedBytes];
      for (; keptParts > 0 && ownBytes(parent) < 2 * bytes; parent = parent.parent as Checkpoint) {
        bytes = Math.max(bytes, ownBytes(parent));
        lowest = parent;
        keptParts--;
      }
      return parent;
    });
    // A fork that lies on one of those goes with it, or it would keep memory that the cache no longer counts.
    const liesOn = (part?: Checkpoint): boolean => part !== undefined && (part === lowest || liesOn(part.parent));
    if (lowest) this.#cache.deleteIf((key, part) => typeof key === "number" && liesOn(part as Checkpoint));
    this.#cache.set(id, checkpoint, ownBytes(checkpoint));
    return {
      base,
      process: saved,
      times: { wall: `${wall}`, monotonic: `${monotonic}`, cpu: `${cpu}` },
      draws: run.entropy.calls,
      inodes: volume.inodes,
      keptParts,
      part: encode(checkpoint),
      changes: { files: nodeChanges(volume.work), tmpFiles: nodeChanges(volume.tmp) },
    };
  }
}
