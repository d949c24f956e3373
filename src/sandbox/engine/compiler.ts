import { LRUCache } from "lru-cache";
import type { Limits } from "../../contract/limits.ts";
import { PACKAGES_PATH } from "../../contract/packages.ts";
import { sameBytes } from "../../files/bytes.ts";
import { WheelSource } from "../../files/wheels.ts";
import { EMPTY } from "../kernel/fs/content.ts";
import type { Mounts } from "../kernel/fs/layout.ts";
import type { SourceFile } from "../kernel/fs/mounts.ts";
import { STDLIB_PATH, type Stdlib } from "../kernel/fs/stdlib.ts";
import { type Kernel, UNWIND } from "../kernel/kernel.ts";
import type { Machine } from "../machine/machine.ts";
import { message } from "../machine/message.ts";
import type { Builds } from "./builds.ts";
import { isOverflow } from "./faults.ts";
import type { Machines } from "./machines.ts";
import { neutralKernel } from "./neutral.ts";
import { remember, type Store } from "./store.ts";

const CACHE_BYTES = 16 * 1024 * 1024;
/** A larger source takes so long that the write barrier would cost more than it saves. */
const SHORT_SOURCE_BYTES = 80_000;
export const MAX_SOURCE_BYTES = 4 * 1024 * 1024;

type File = Pick<SourceFile, "source" | "path">;

export interface Compiled {
  source: Uint8Array;
  version?: string | undefined;
  /** `undefined` leaves the file to the script's own interpreter, which then shows the error or the warning. */
  code: Uint8Array | undefined;
}

/**
 * Turns Python source into marshalled code, and remembers it.
 *
 * Each file is compiled by a fresh interpreter that runs no script. So the code depends only on the file's bytes and
 * name: no run can influence what another executes, and a run is the same whether or not the cache had its code.
 */
export class Compiler {
  /** The time that it has taken in all. */
  busyMs = 0;
  /** For the code of wheels and of skills on disk, which other workers and later processes then share. */
  readonly #store: Store | undefined;
  readonly #stdlib: Stdlib;
  readonly #limits: Limits;
  readonly #machines: Machines;
  readonly #builds: Builds;
  readonly #cache = new LRUCache<string, Compiled>({ maxSize: CACHE_BYTES, sizeCalculation: weigh });
  readonly #fragments = new LRUCache<string, Compiled>({ maxSize: CACHE_BYTES / 2, sizeCalculation: weigh });
  /** Apart, so that one-off programs push out nothing of a skill's. */
  readonly #codeFragments = new LRUCache<string, Compiled>({ maxSize: CACHE_BYTES / 8, sizeCalculation: weigh });
  /** The run whose fragments a machine has last compiled. It can go on with that run's, and spare the restore. */
  #serving: { run: object; machine: Machine<Kernel>; kernel: Kernel } | undefined;

  constructor(machines: Machines, builds: Builds, stdlib: Stdlib, limits: Limits, store?: Store) {
    this.#machines = machines;
    this.#builds = builds;
    this.#stdlib = stdlib;
    this.#limits = limits;
    this.#store = store;
  }

  /** `path` is the file's name in tracebacks. The guest chooses it, and with links can make it any text. */
  codeOf(file: File, path: string, mounts: Mounts = {}): Uint8Array | undefined {
    if (file.source instanceof WheelSource && path === `${PACKAGES_PATH}/${file.path}`) {
      return this.#codeInWheel(file.source, file.path, path);
    }
    const inStdlib = file.source === this.#stdlib && path === `${STDLIB_PATH}/${file.path}`;
    return (
      (inStdlib && this.#stdlib.precompiled(file.path)) ||
      this.compiled(file, path, isOwnName(file, path, mounts))?.code
    );
  }

  /** A wheel's digest stands for its files, which then need not be unpacked. */
  #codeInWheel(wheels: WheelSource, file: string, path: string): Uint8Array | undefined {
    if (wheels.size(file) > MAX_SOURCE_BYTES) return undefined;
    const key = `code ${this.#limits.memoryBytes} ${wheels.locate(file).wheel.digest} ${path}`;
    const compile = (): Uint8Array => this.compile(wheels.read(file), path) ?? EMPTY;
    const known = this.#cache.get(key) ?? { source: EMPTY, code: remember(this.#store, key, compile) };
    this.#cache.set(key, known);
    return known.code?.length ? known.code : undefined;
  }

  /** Only what is `storable` goes to the store, for any other path may hold something of a request. */
  compiled(file: File, path: string, storable = true): Compiled | undefined {
    const known = this.#cache.get(`file ${path}`);
    const version = file.source.version?.(file.path);
    if (version !== undefined && known?.version === version) return known;
    if (file.source.size(file.path) > MAX_SOURCE_BYTES) return undefined;
    const source = file.source.read(file.path);
    if (known && sameBytes(source, known.source)) return Object.assign(known, { version });
    // A skill in memory is not put on disk. Latin-1 gives each byte a character of its own.
    const store = storable && file.source.version ? this.#store : undefined;
    const key = store ? `source ${this.#limits.memoryBytes} ${path}\0${new TextDecoder("latin1").decode(source)}` : "";
    const code = remember(store, key, () => this.compile(source, path) ?? EMPTY);
    const compiled = { source: new Uint8Array(source), version, code: code.length > 0 ? code : undefined };
    this.#cache.set(`file ${path}`, compiled);
    return compiled;
  }

  compile(source: Uint8Array, path: string): Uint8Array | undefined {
    return this.send(["compile", path], source);
  }

  /**
   * A fragment may come from a request, so each skill has its own, and so has code, which has no `owner`.
   * `supervise` can end the `run` that asks.
   */
  fragment(
    owner: string | undefined,
    kind: string,
    text: string,
    run: object,
    supervise: () => void,
  ): Uint8Array | undefined {
    const key = `${owner}\0${kind}\0${text}`;
    const cache = owner === undefined ? this.#codeFragments : this.#fragments;
    const known = cache.get(key);
    if (known) return known.code;
    const source = new TextEncoder().encode(text);
    // Code has many authors, so each of its fragments meets a compiler that has seen no other.
    const code = this.send(["fragment", kind], source, owner === undefined ? undefined : run, supervise);
    cache.set(key, { source, code });
    return code;
  }

  /** Has a fresh interpreter answer a message with bytes. */
  send(fields: string[], source = EMPTY, run?: object, supervise = (): void => {}): Uint8Array | undefined {
    const started = performance.now();
    const serving = this.#serving;
    const goesOn = serving && serving.run === run && this.#machines.resume(serving.machine, serving.kernel);
    const { image } = this.#machines;
    const machine = goesOn ? serving.machine : this.#machines.take(image);
    const mounts = { [STDLIB_PATH]: this.#stdlib };
    const kernel = goesOn ? serving.kernel : neutralKernel(machine, { limits: this.#limits, supervise }, { mounts });
    const build = source.length < SHORT_SOURCE_BYTES ? this.#builds.quickest(image) : this.#builds.plain;
    if (!goesOn) machine.enter(build, kernel);
    this.#serving = undefined;
    try {
      const answer = machine.send(message(fields, source));
      const code = answer === 0 ? undefined : machine.bytesOf(answer);
      this.#serving = run && code && { run, machine, kernel };
      return code?.length ? code.slice() : undefined;
    } catch (error) {
      // How much of the host's stack or time is left depends on the run that asked, so that must not be remembered.
      if (error instanceof RangeError || isOverflow(error) || (error === UNWIND && !kernel.stopped)) throw error;
      // The source made the compiler trap. It will do the same in its own run, which reports that.
      return undefined;
    } finally {
      this.#machines.release(machine);
      this.busyMs += performance.now() - started;
    }
  }
}

/** Whether `path` is where the file is mounted, or where its venv is. */
function isOwnName(file: File, path: string, mounts: Mounts): boolean {
  if (path.startsWith("/venv/site-packages/")) return file.path.endsWith(path.slice("/venv".length));
  return path.endsWith(`/${file.path}`) && mounts[path.slice(0, -file.path.length - 1)] === file.source;
}

const weigh = ({ source, code }: Compiled, key: string): number =>
  256 + key.length + source.length + (code?.length ?? 0);
