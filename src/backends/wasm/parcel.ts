/** A job, as it crosses to a worker. Files in memory and the list of wheels cross once, and the worker keeps them. */

import { LRUCache } from "lru-cache";
import type { FileMap, Job, Mount } from "../../contract/job.ts";
import { PACKAGES_PATH, type Packages, type Wheel } from "../../contract/packages.ts";
import { isHidden, withoutPrivate } from "../../files/private.ts";
import { memorySource, type Source } from "../../files/source.ts";
import { WheelSource } from "../../files/wheels.ts";
import type { Archive } from "../../files/zip.ts";
import type { SandboxJob } from "../../sandbox/engine/job.ts";
import { FilePacker, type FileParcel, FileUnpacker } from "./file-parcel.ts";

/** Both ends keep this many trees. They see the same ids in the same order, so they forget the same ones. */
const KEPT_TREES = 64;
const KNOWN: FileMap = new Map();

export type Parcel = Omit<SandboxJob, "mounts" | "files" | "tmpFiles"> & {
  files: FileParcel | undefined;
  tmpFiles: FileParcel | undefined;
  mounts: Record<string, Mount>;
  /** `"same"` as in the job before. */
  packages: Packages | "same" | undefined;
  remainingMs: number;
};

/** The main thread's end, for one worker. */
export class Packer {
  readonly #sent = new LRUCache<number, true>({ max: KEPT_TREES });
  readonly #files = new FilePacker();
  #packages: Packages | undefined;

  pack(job: Job): Parcel {
    const { entry, skill, argv, env, now, seed, entropy, inputTimeMs } = job;
    const mounts = { ...job.mounts };
    for (const [path, mount] of Object.entries(mounts)) {
      if (mount.kind !== "memory") continue;
      if (this.#sent.get(mount.id)) mounts[path] = { ...mount, files: KNOWN };
      else this.#sent.set(mount.id, true);
    }
    const packages = job.packages === this.#packages ? "same" : job.packages;
    this.#packages = job.packages;
    const [files, tmpFiles] = [this.#files.pack(job.files), this.#files.pack(job.tmpFiles)];
    const stdin = job.stdin instanceof Uint8Array ? job.stdin : undefined;
    const remainingMs = job.deadline.remainingMs();
    const granted = job.outside !== undefined;
    return {
      entry,
      skill,
      granted,
      sealed: job.sealed,
      mounts,
      packages,
      argv,
      env,
      stdin,
      files,
      tmpFiles,
      now,
      inputTimeMs,
      seed,
      entropy,
      remainingMs,
    };
  }
}

/** The worker's end. */
export class Unpacker {
  readonly #kept = new LRUCache<number, Source>({ max: KEPT_TREES });
  readonly #openFolder: (root: string) => Source;
  readonly #openWheel: (wheel: Wheel) => Archive;
  readonly #files = new FileUnpacker();
  #wheels: WheelSource | undefined;

  constructor(openFolder: (root: string) => Source, openWheel: (wheel: Wheel) => Archive) {
    this.#openWheel = openWheel;
    this.#openFolder = openFolder;
  }

  unpack(parcel: Parcel): SandboxJob {
    if (parcel.packages !== "same") this.#wheels = parcel.packages && new WheelSource(parcel.packages, this.#openWheel);
    const mounts: Record<string, Source> = this.#wheels ? { [PACKAGES_PATH]: this.#wheels } : {};
    for (const [path, mount] of Object.entries(parcel.mounts)) {
      const source = mount.kind === "disk" ? this.#openFolder(mount.root) : this.#keep(mount.id, mount.files);
      mounts[path] = mount.publicOnly
        ? withoutPrivate(source, mount.visibleOnly ? isHidden : undefined, mount.without)
        : source;
    }
    const [files, tmpFiles] = [this.#files.unpack(parcel.files), this.#files.unpack(parcel.tmpFiles)];
    return Object.assign(parcel, { mounts, files, tmpFiles });
  }

  #keep(id: number, files: FileMap): Source {
    const source = this.#kept.get(id) ?? memorySource(files);
    this.#kept.set(id, source);
    return source;
  }
}
