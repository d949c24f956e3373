/** One caller's sessions. They are in memory and, with `--state-dir`, that is only a cache of what is stored. */

import { randomBytes } from "node:crypto";
import type { Limits } from "../../contract/limits.ts";
import { Refusal } from "../../contract/refusal.ts";
import type { State } from "../../contract/types.ts";
import { causeOf } from "../../files/save.ts";
import { describe } from "../../states/manifest.ts";
import type { Home } from "../../states/state.ts";
import type { Lease } from "./lease.ts";
import {
  abandoned,
  contentsOf,
  emptySession,
  filesOf,
  inOrderOfEviction,
  MAX_SESSIONS,
  type Session,
  type Usage,
} from "./session.ts";
import { type CallerFolder, removeSession, type StateFolder, TooLarge } from "./state-folder.ts";
import { headIn, LeaseLost, type OnDisk, readSession, writeSession } from "./stored.ts";

const NAME = /^[0-9a-f]{32}$/;
/** What remains in memory of an abandoned session with this many files is about as much as all else that does. */
const FILES_PER_SESSION = 100;
/** Sessions may fill this much of `limits.stateDiskBytes`, so that the next cell has room. */
const FULL = 0.75;

export interface SessionsOptions {
  caller: string | undefined;
  home: Home;
  limits: Limits;
  idleMs: number;
  stateFolder: StateFolder | undefined;
  warn(message: string): void;
}

/** A call's hold on its session. No other call has it until `end`. */
export interface Turn {
  readonly name: string;
  readonly session: Session;
  /** Whether it has just come from the disk, so that its memory may not fit this server. */
  readonly isLoaded: boolean;
  /** What the model should know of it. */
  readonly notes: string[];
  /** Goes on from `next`, at most once. If that fails it closes the new state, and says why. */
  keep(next: Session): Promise<string | undefined>;
  end(): Promise<void>;
}

interface Entry extends Usage {
  name: string;
  session?: Session | undefined;
  onDisk?: OnDisk | undefined;
  /** The calls that have it or wait for it, and when the last of them will be done. */
  calls: number;
  queue: Promise<void>;
  isSetAside?: boolean;
  expiry?: NodeJS.Timeout;
}

export function describeTime(ms: number): string {
  const [unit, size] =
    ms % 3_600_000 === 0 ? ["hour", 3_600_000] : ms % 60_000 === 0 ? ["minute", 60_000] : ["second", 1000];
  return `${ms / size} ${unit}${ms === size ? "" : "s"}`;
}

export class Sessions {
  readonly #options: SessionsOptions;
  readonly #folder: CallerFolder | undefined;
  readonly #entries = new Map<string, Entry>();

  constructor(options: SessionsOptions) {
    this.#options = options;
    this.#folder = options.stateFolder?.of(options.caller, options.limits.stateDiskBytes);
  }

  /** Waits for a session's turn, or without a name starts one. Throws a `Refusal`. */
  async begin(given: string | undefined, signal: AbortSignal | undefined): Promise<Turn> {
    if (given !== undefined && !NAME.test(given)) {
      throw new Refusal(
        "not_found",
        '"session" is not a name that a result gave. Leave it out to start a new session.',
      );
    }
    const name = given ?? randomBytes(16).toString("hex");
    const entry = this.#entries.get(name) ?? {
      name,
      usedMs: 0,
      isContinued: false,
      calls: 0,
      queue: Promise.resolve(),
    };
    this.#entries.set(name, entry);
    entry.isContinued = given !== undefined;
    entry.calls++;
    clearTimeout(entry.expiry);
    const before = entry.queue;
    let pass = (): void => {};
    entry.queue = new Promise((resolve) => {
      pass = resolve;
    });
    await before;

    let lease: Lease | undefined;
    const end = async (): Promise<void> => {
      if (lease && !given && !entry.session) await removeSession(lease).catch(() => {});
      await lease?.release();
      entry.calls--;
      pass();
      this.#rest(entry);
    };
    try {
      signal?.throwIfAborted();
      lease = await (given ? this.#folder?.lease(name, signal) : this.#folder?.create(name));
      const isLoaded = given !== undefined && (await this.#load(entry, lease));
      const session = given ? entry.session : emptySession();
      if (!session) throw new Refusal("not_found", this.#whyUnknown());
      const notes = lease?.wasAbandoned ? [CUT_OFF] : [];
      return { name, session, isLoaded, notes, keep: (next) => this.#keep(entry, lease, next), end };
    } catch (error) {
      await end();
      if (error instanceof Refusal) throw error;
      if (signal?.aborted) throw new Refusal("aborted", "The call was cancelled.");
      this.#options.warn(`cannot open a session in --state-dir: ${(error as Error).message}`);
      const next = given ? 'Leave out "session" to start a new one.' : "The server's owner has been told.";
      throw new Refusal(
        "crashed",
        `The session cannot be opened, because ${causeOf(error).replace(/\.$/, "")}. ${next}`,
      );
    }
  }

  /** Another caller's session is told from one that has expired by nothing, not even by this message. */
  #whyUnknown(): string {
    const { idleMs } = this.#options;
    const restart = this.#folder ? "" : ", when the server stops";
    return (
      `That session has expired, or is unknown here, so nothing was run. A session ends after ${describeTime(idleMs)} ` +
      `without a call${restart}, or when newer ones need its room. Leave out "session" to start a new one, and ` +
      "define again what you need. Files that were saved in a workspace are still there."
    );
  }

  /** Brings the copy in memory up to date. True if that took reading. */
  async #load(entry: Entry, lease: Lease | undefined): Promise<boolean> {
    const head = lease && headIn(lease.names);
    if (!this.#folder || (head && head.name === entry.onDisk?.head)) return false;
    const { home, caller = "" } = this.#options;
    const [session, onDisk] = head ? await readSession(lease.folder, head.name, entry.onDisk, { home, caller }) : [];
    replace(entry, session, onDisk);
    return true;
  }

  async #keep(entry: Entry, lease: Lease | undefined, next: Session): Promise<string | undefined> {
    const { home, limits, warn } = this.#options;
    try {
      const makeRoom = async (bytes: number): Promise<void> => lease && this.#folder?.makeRoom(lease, bytes);
      replace(entry, next, lease && (await writeSession(lease, next, entry.onDisk, { home, makeRoom })));
      return undefined;
    } catch (error) {
      if (next.state !== entry.session?.state) next.state?.close();
      // The next call reads what the disk has.
      replace(entry, undefined, undefined);
      if (error instanceof LeaseLost) return STALLED;
      if (!(error instanceof TooLarge)) warn(`cannot write a session to --state-dir: ${(error as Error).message}`);
      const cause =
        error instanceof TooLarge
          ? `your sessions would take more than ${limits.stateDiskBytes} bytes of the server's disk (limits.stateDiskBytes). Keep less in variables and files`
          : causeOf(error);
      return `The call ran, but the session is as it was before it, because ${cause}.`;
    }
  }

  /** After a call, starts the session's idle time and keeps the caller within its room. */
  #rest(entry: Entry): void {
    const { home, caller = "", limits, idleMs, stateFolder } = this.#options;
    entry.usedMs = Date.now();
    entry.isSetAside = false;
    stateFolder?.sweep();
    if (entry.calls === 0 && !entry.session) this.#drop(entry);
    if (entry.calls > 0 || !entry.session) return;
    const expire = (): void => {
      this.#drop(entry);
      stateFolder?.sweep();
    };
    entry.expiry = setTimeout(expire, idleMs).unref();

    const others = (): Entry[] => [...this.#entries.values()].filter((other) => other.calls === 0 && other !== entry);
    for (const other of abandoned(others())) {
      if (this.#folder) this.#drop(other);
      else if (!other.isSetAside && other.session?.state) moveToDisk(other.session.state, home);
      other.isSetAside = true;
    }
    let count = [...this.#entries.values()].reduce((sum, other) => sum + weightOf(other), 0);
    const fits = (): boolean => count <= MAX_SESSIONS && home.store.usedBy(caller) <= FULL * limits.stateDiskBytes;
    for (const other of fits() ? [] : inOrderOfEviction(others())) {
      count -= weightOf(other);
      this.#drop(other);
      if (fits()) break;
    }
  }

  #drop(entry: Entry): void {
    clearTimeout(entry.expiry);
    replace(entry, undefined, undefined);
    this.#entries.delete(entry.name);
  }
}

const CUT_OFF =
  "A server stopped during an earlier call of this session. If that call got no answer, its step may be missing.";
const STALLED =
  "The call ran, but the server stalled for so long that another took the session over. It may lack this step.";

function replace(entry: Entry, session: Session | undefined, onDisk: OnDisk | undefined): void {
  if (entry.session?.state !== session?.state) entry.session?.state?.close();
  entry.session = session;
  entry.onDisk = onDisk;
}

function moveToDisk(state: State, { store }: Home): void {
  for (const chunk of describe(contentsOf(state)).chunks) store.spill(chunk);
}

function weightOf({ isSetAside, session }: Entry): number {
  return isSetAside && session?.state ? 1 + Math.floor(filesOf(session.state).files.size / FILES_PER_SESSION) : 1;
}
