import type { Paused } from "../contract/cell.ts";
import { invalid } from "../contract/refusal.ts";
import type { SaveOptions, State } from "../contract/types.ts";
import { resolvePath, TMP, WORK } from "../files/paths.ts";
import type { Chunk, ChunkStore } from "./chunks.ts";
import { Counted } from "./counted.ts";
import { contentOf, type Files } from "./files.ts";
import type { Step } from "./history.ts";

/** An interpreter. It fits only the runtime and the wheels that made it, so it is a cache beside the history. */
export interface Memory {
  /** Its process has no `contents`, which are `buffers`. */
  paused: Paused;
  parts: Chunk[];
  buffers: Chunk[];
  /** The digests of the wheels and fonts at the last cell, and at the first. */
  wheels: readonly string[];
  baseWheels: readonly string[];
}

interface Fields {
  /** The same for a state and those that follow from it, so that a worker is sent only the files that differ. */
  lineage: number;
  memory: Memory | undefined;
  files: Files;
  /** Databases and their side files that no result has given out yet, since they were in the middle of a change. */
  withheld: readonly string[];
  /** Absent once it has passed `limits.historyBytes`. */
  history: Step | undefined;
}

/** All that a state is. */
export class Contents extends Counted implements Fields {
  declare readonly lineage: number;
  declare readonly memory: Memory | undefined;
  declare readonly files: Files;
  declare readonly withheld: readonly string[];
  declare readonly history: Step | undefined;

  constructor(fields: Fields) {
    super([fields.files, fields.history, ...(fields.memory?.parts ?? []), ...(fields.memory?.buffers ?? [])]);
    Object.assign(this, fields);
  }
}

/** gzip, as each platform has it. */
export interface Gzip {
  /** With `store` it only adds the checksum. */
  compress(bytes: Uint8Array, store: boolean): Promise<Uint8Array>;
  /** Rejects for damage, and as soon as there is more than `maxBytes`. */
  decompress(bytes: Uint8Array, maxBytes: number): Promise<Uint8Array>;
}

/** Where a runner keeps its states. */
export interface Home {
  store: ChunkStore;
  gzip: Gzip;
}

/** The key under which a runner in Node has its own, for a front end that stores states piece by piece. */
export const HOME: unique symbol = Symbol.for("skillcell.home");

const forgotten = new FinalizationRegistry<Contents>((contents) => contents.release());

/** The handle that a caller holds. */
export class StateHandle implements State {
  rebuilt = false;
  #contents: Contents | undefined;
  readonly #home: Home;

  constructor(contents: Contents, home: Home) {
    this.#home = home;
    this.#set(contents);
  }

  /** Throws a `Refusal`. Retain them to use them past the next `await`. */
  static contentsOf(state: StateHandle): Contents {
    return state.#contents ?? invalid("The state is closed.");
  }

  /** Gives a state the same interpreter, as its history has made it again. */
  static renew(state: StateHandle, contents: Contents): void {
    if (state.#contents) state.#set(contents);
    state.rebuilt = true;
  }

  #set(contents: Contents | undefined): void {
    const before = this.#contents;
    forgotten.unregister(this);
    this.#contents = contents?.retain();
    if (contents) forgotten.register(this, contents, this);
    before?.release();
  }

  async save({ portable = true }: SaveOptions = {}): Promise<Uint8Array> {
    const contents = StateHandle.contentsOf(this).retain();
    try {
      if (portable && !contents.history) {
        throw new Error(
          "The state's history has passed limits.historyBytes, so no other runtime could rebuild it. To accept bytes " +
            "that only this version of skillcell can open, with these wheels, call save({ portable: false }).",
        );
      }
      return await (await import("./container.ts")).pack(contents, this.#home.gzip);
    } finally {
      contents.release();
    }
  }

  listFiles(): string[] {
    const { files } = StateHandle.contentsOf(this).files;
    return [...files].flatMap(([path, entry]) => (contentOf(entry) ? path : [])).sort();
  }

  readFile(path: string): Uint8Array {
    const { files, tmpFiles } = StateHandle.contentsOf(this).files;
    const whole = resolvePath(path.startsWith("/") ? path : `${WORK}/${path}`);
    const [tree, top] = whole.startsWith(`${TMP}/`) ? [tmpFiles, TMP] : [files, WORK];
    const content = whole.startsWith(`${top}/`) && contentOf(tree.get(whole.slice(top.length + 1)));
    if (!content) throw new Error(`The state has no file ${JSON.stringify(path)}.`);
    return content.read(0, content.size);
  }

  close(): void {
    this.#set(undefined);
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
