import type { Backend } from "../contract/backend.ts";
import type { RunEvent } from "../contract/events.ts";
import type { Job, Mount } from "../contract/job.ts";
import type { Limits } from "../contract/limits.ts";
import type { Packages } from "../contract/packages.ts";
import type { BackendName, RunRequest } from "../contract/types.ts";
import type { Source } from "../files/source.ts";
import type { OpenTransport } from "../policy/broker/transport.ts";
import type { Contents } from "../policy/digest.ts";
import type { Grant, Grants } from "../policy/grants.ts";
import type { LoadedPolicy } from "../policy/types.ts";
import type { Home } from "../states/state.ts";
import type { CommonOptions } from "./options.ts";
import type { FoundPlugin } from "./plugin.ts";

export interface FoundSkill {
  name: string;
  /** The real path of its folder, or for a skill in memory, that folder's name. */
  root: string;
  mount: Mount;
  source: Source;
  plugin?: FoundPlugin;
  /** The files such as `.DS_Store`, in it or in its plugin, that its pin does not cover. */
  unpinned?: readonly string[];
}

export interface Route {
  name: BackendName;
  backend: Backend;
  /** Confinement, for a job that the sandbox turns out not to be enough for. */
  fallback?: Backend;
}

/** What a runner needs from the platform that it is on. */
export interface Platform {
  findSkill(name: string): FoundSkill | undefined;
  skillNames(): string[];
  /** The wheels as they are now. It is a promise only if they must be read first, or cannot be used. */
  packages(): Packages | Promise<Packages | undefined> | undefined;
  /** Completes a `skillcell packages` command for those wheels, if they are in a folder. */
  packagesCommand?: (words: string) => string;
  policy: LoadedPolicy | undefined;
  grants: Grants;
  /** The digest of a skill on disk, unless some file cannot be read. Only a pin needs it `exact`. */
  folderDigest?(skill: { dir: string; plugin?: { dir: string } }, exact: boolean): Promise<Contents | undefined>;
  /** The folders of a plugin's other skills that the policy does not allow. */
  refusedBeside?(own: string, plugin: FoundPlugin): Promise<string[]>;
  openTransport: OpenTransport;
  /** Where its states are kept. */
  home: Home;
  /** Where records go besides `onRun`. */
  channel?: { hasSubscribers: boolean; publish(event: RunEvent): void };
  /** May throw a `Refusal`. */
  backendFor(job: Job, grant: Grant, request: RunRequest): Route;
  /** Called before a request has an effect that running it again would repeat. It may throw a `Refusal`. */
  beforeEffect?(request: RunRequest, backend: BackendName): Promise<void>;
  /** SHA-256, in hex. */
  digest(bytes: Uint8Array): string;
  close(): Promise<void>;
}

/** One request on its way through a runner. */
export interface Run {
  readonly request: RunRequest;
  readonly platform: Platform;
  readonly limits: Limits;
  readonly options: CommonOptions;
  /** The last backend that it was handed to. */
  backend: BackendName;
  /** Filled in with what the run's record needs, if anyone wants that. */
  readonly event: Partial<RunEvent> | undefined;
  /** For the record, which can wait for it until the run is over. */
  skillDigest: Promise<string | undefined> | undefined;
}
