/** What the callers of one runner share. Everything costly is made once, because HTTP makes a server for each request. */

import { availableParallelism } from "node:os";
import { LRUCache } from "lru-cache";
import { Gate } from "../backends/gate.ts";
import { systemFolderOf } from "../backends/process/confined/mounts.ts";
import { pathInside, realPath } from "../files/host-paths.ts";
import { createRegistry } from "../policy/registry.ts";
import type { LocalRunner } from "../run/create.ts";
import { defaultWorkers } from "../run/options.ts";
import { hiddenPaths, type ServerPaths } from "../run/protected-paths.ts";
import { buildCatalog } from "../skills/catalog.ts";
import type { SkillRegistry } from "../skills/registry.ts";
import type { Skill } from "../skills/types.ts";
import { Caller } from "./caller.ts";
import type { ServerEvent } from "./events.ts";
import { DESCRIPTION_BYTES } from "./hosts.ts";
import { MessageRoom } from "./message-room.ts";
import { HOUR_MS } from "./outputs.ts";
import type { Mirror } from "./sessions/mirror.ts";
import { StateFolder } from "./sessions/state-folder.ts";

/** Three weeks, which is within what a timer can wait. */
const MAX_IDLE_MS = 21 * 24 * HOUR_MS;
const MIRROR_MS = 300_000;

export interface ServiceOptions extends ServerPaths {
  /** The catalog's budget, in characters. Default: what fits 2 KB. */
  maxChars?: number;
  /** The size of a result. Default: what the client is known to take. */
  maxResultBytes?: number;
  /** How long a session lasts without a call, in milliseconds. Default: an hour, or with `stateDir` a day. */
  sessionIdleMs?: number;
  /** Called for each activation, read of a skill's file and transfer. Runs go to the runner's `onRun`. */
  onEvent?: (event: ServerEvent) => void;
  /** Told of what the server's owner should put right. Default: it is written to stderr. */
  warn?: (message: string) => void;
}

/** A transport at work. */
export interface Serving {
  /** Starts to shut down. A second call gives up on whatever the first is waiting for. */
  stop(): void;
  stopped: Promise<void>;
}

export const warnOnStderr = (message: string): void => console.error(`skillcell: ${message}`);

export class Service {
  readonly runner: LocalRunner;
  readonly options: ServiceOptions;
  readonly warn: (message: string) => void;
  readonly registry: SkillRegistry;
  readonly instructions: string;
  /** The longest message that can hold an input within the limits, in base64. */
  readonly maxMessageBytes: number;
  readonly messages: MessageRoom;
  /** Whether any script may run as a host process. */
  readonly hasGrants: boolean;
  readonly scriptsReachOut: boolean;
  /** Absent if the policy turns code off. */
  readonly code: { reachesOut: boolean } | undefined;
  readonly sessionIdleMs: number;
  readonly stateFolder: StateFolder | undefined;
  /** The shell's copy of each caller's files, while no line is using it. */
  readonly mirrors: LRUCache<object, Mirror>;
  /** Each command line under way has such a copy, so no more pass than the sandbox and the processes can run. */
  readonly lines: Gate;
  /** A caller is forgotten only when all that its last run left has expired. */
  readonly #callers: LRUCache<string, Caller>;
  /** The folders of the skills and their plugins. */
  readonly #readByAll: string[];

  constructor(runner: LocalRunner, options: ServiceOptions) {
    const { limits, allows } = runner;
    this.runner = runner;
    this.options = options;
    this.warn = options.warn ?? warnOnStderr;
    this.registry = createRegistry(runner.options);
    const { skills, diagnostics } = this.registry.discover();
    for (const { severity, file, message } of diagnostics) if (severity === "error") this.warn(`${file}: ${message}`);
    const code = allows ? allows.code : { network: [], functions: [] };
    this.code = code && { reachesOut: code.network.length + code.functions.length > 0 };
    this.hasGrants = Boolean(runner.options.allowProcess?.length || allows?.unconfined);
    this.scriptsReachOut = allows?.scriptsReachOut ?? false;
    this.maxMessageBytes = Math.ceil(limits.inputBytes * 1.5) + 2 ** 16;
    this.messages = new MessageRoom(Math.max(limits.waitingBytes, 2 * this.maxMessageBytes));
    this.#readByAll = [...new Set(skills.flatMap(({ dir, plugin }) => (plugin ? [dir, plugin.dir] : dir)))];
    this.instructions = introduce(skills, code !== undefined);
    const { stateDir, sessionIdleMs = (stateDir === undefined ? 1 : 24) * HOUR_MS } = options;
    if (!(Number.isInteger(sessionIdleMs) && sessionIdleMs > 0 && sessionIdleMs <= MAX_IDLE_MS)) {
      throw new TypeError(`sessionIdleMs must be a whole number from 1 to ${MAX_IDLE_MS}, but is ${sessionIdleMs}.`);
    }
    this.sessionIdleMs = sessionIdleMs;
    this.stateFolder = stateDir === undefined ? undefined : new StateFolder(stateDir, sessionIdleMs, this.warn);
    this.mirrors = new LRUCache({
      ttl: MIRROR_MS,
      ttlAutopurge: true,
      maxSize: 2 * limits.inputBytes,
      sizeCalculation: ({ bytes }) => bytes,
    });
    this.lines = new Gate(2 * (runner.options.workers ?? defaultWorkers(availableParallelism(), limits)), limits);
    const ttl = Math.max(HOUR_MS, sessionIdleMs) + HOUR_MS + limits.maxTimeoutMs;
    this.#callers = new LRUCache({ ttl, ttlAutopurge: true, updateAgeOnGet: true });
  }

  /** The same object for the same name and workspace. Throws if the workspace cannot be used. */
  caller(name: string | undefined, workspace: string | undefined): Caller {
    const key = JSON.stringify([name, workspace]);
    const known = this.#callers.get(key);
    if (known) return known;
    const caller = new Caller(this, name, workspace);
    this.#callers.set(key, caller);
    return caller;
  }

  /**
   * Throws if every caller could read this workspace, or the server's own files, as part of a skill or in confinement.
   * A server's only caller may work in a skill's folder, and its own files there only get a warning.
   */
  checkUnshared(workspace: string | undefined, isOnlyCaller: boolean): void {
    const { allows, options } = this.runner;
    const mayConfine = Boolean(allows?.bash || (!isOnlyCaller && (allows || options.fallback)));
    const own = hiddenPaths({ ...options, ...this.options }).map(({ path }) => path);
    for (const path of workspace === undefined ? own : [...own, realPath(workspace)]) {
      const system = mayConfine ? systemFolderOf(path) : undefined;
      const folder = system ?? this.#readByAll.find((dir) => pathInside(dir, path) !== undefined);
      if (!folder) continue;
      const problem = `${path} lies in ${folder}, whose files every caller can read. Move it out.`;
      if (system || !isOnlyCaller) throw new Error(problem);
      if (own.includes(path)) this.warn(problem);
    }
  }

  /** Bounds what all callers keep together, at the cost of whoever keeps the most. */
  trim(): void {
    const callers = [...this.#callers.values()];
    trimLargest(callers.map(({ outputs }) => outputs));
    trimLargest(callers.map(({ journals }) => journals));
  }
}

/** The stores are of one size. Together they may hold twice that. */
export function trimLargest(stores: readonly { maxSize: number; calculatedSize: number; pop(): unknown }[]): void {
  const room = 2 * (stores[0]?.maxSize ?? 0);
  while (stores.reduce((sum, store) => sum + store.calculatedSize, 0) > room) {
    stores.reduce((a, b) => (b.calculatedSize > a.calculatedSize ? b : a)).pop();
  }
}

/** Hosts that load tools on demand choose by this text, so it names the skills. */
function introduce(skills: readonly Skill[], hasCode: boolean): string {
  const text =
    "Serves Agent Skills: instructions and scripts for particular tasks. When a task matches a skill, load it " +
    "with activate_skill, then run its scripts with run_skill_script" +
    (hasCode ? ", command lines with run_command, and Python of your own with run_python. Skills: " : ". Skills: ") +
    (buildCatalog(skills).listed.join(", ") || "none yet");
  const bytes = Buffer.from(text);
  if (bytes.length <= DESCRIPTION_BYTES) return text;
  return `${bytes.subarray(0, bytes.lastIndexOf(", ", DESCRIPTION_BYTES - 10))}, and more`;
}
