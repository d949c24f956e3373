/**
 * A job, as it crosses to a worker. A skill in memory, a workspace's files and the list of wheels cross once. The
 * worker keeps each under a handle until the main thread, which alone decides what is kept, tells it to forget that.
 */

import { LRUCache } from "lru-cache";
import type { FileMap, InputFiles, Job, Mount } from "../../contract/job.ts";
import { type Font, PACKAGES_PATH, type Packages, type Wheel } from "../../contract/packages.ts";
import { isHidden, withoutPrivate } from "../../files/private.ts";
import { memorySource, type Source } from "../../files/source.ts";
import { WheelSource } from "../../files/wheels.ts";
import type { Archive } from "../../files/zip.ts";
import type { SandboxJob } from "../../sandbox/engine/job.ts";
import { InputTree } from "../../sandbox/kernel/fs/inputs.ts";
import { type FileParcel, heldBytes, packFiles, unpackFiles } from "./file-parcel.ts";
import { KeptParts } from "./kept-parts.ts";

const KEPT_BYTES = 128 * 1024 * 1024;
const KNOWN: FileMap = new Map();

type Field = "files" | "tmpFiles";

export type Parcel = Omit<SandboxJob, "mounts" | Field> &
  Record<Field, FileParcel | undefined> & {
    workspace: number | undefined;
    mounts: Record<string, Mount>;
    /** `"same"` as in the job before. */
    packages: Packages | "same" | undefined;
    /** Handles that no later job uses. */
    forget: string[] | undefined;
    remainingMs: number;
  };

/** The main thread's end, for one worker. */
export class Packer {
  readonly #canFetch: boolean;
  #forget: string[] | undefined;
  /** What the worker has under each handle. */
  readonly #sent = new LRUCache<string, InputFiles>({
    max: 256,
    maxSize: KEPT_BYTES,
    dispose: (_, handle, reason) => {
      if (reason === "evict") this.#forget = [...(this.#forget ?? []), handle];
    },
  });
  readonly #parts = new KeptParts();
  #packages: Packages | undefined;

  /** A worker that `canFetch` waits for the parts of large inputs that it reads. Any other is sent them whole. */
  constructor(canFetch: boolean) {
    this.#canFetch = canFetch;
  }

  pack(job: Job): Parcel {
    const { entry, skill, argv, env, cwd, now, timeZone, seed, entropy, inputTimeMs, sealed, workspace } = job;
    // Whatever this job pushes out is forgotten only with the next, since this one may use it too.
    const forget = this.#forget;
    this.#forget = undefined;
    const mounts = { ...job.mounts };
    for (const [path, mount] of Object.entries(mounts)) {
      if (mount.kind !== "memory") continue;
      if (this.#sent.get(`skill ${mount.id}`)) mounts[path] = { ...mount, files: KNOWN };
      else this.#keep(`skill ${mount.id}`, mount.files, false);
    }
    const packages = job.packages === this.#packages ? "same" : job.packages;
    this.#packages = job.packages;
    const [files, tmpFiles] = [this.#packFiles(job, "files"), this.#packFiles(job, "tmpFiles")];
    const stdin = job.stdin instanceof Uint8Array ? job.stdin : undefined;
    const [remainingMs, granted] = [job.deadline.remainingMs(), job.outside !== undefined];
    const cell = job.cell && { from: job.cell.from, inodes: job.cell.inodes, newPart: job.cell.newPart };
    return {
      ...{ entry, skill, argv, env, cwd, now, timeZone, seed, entropy, inputTimeMs, sealed, workspace },
      freedParts: this.#parts.freedBefore(job),
      ...{ granted, cell, mounts, packages, stdin, files, tmpFiles, forget, remainingMs },
    };
  }

  #packFiles(job: Job, field: Field): FileParcel | undefined {
    if (job.workspace === undefined) return packFiles(job[field], undefined, this.#canFetch);
    const handle = `${field} ${job.workspace}`;
    const known = this.#sent.get(handle);
    const parcel = packFiles(job[field], known, this.#canFetch);
    // The worker starts this handle anew, and must not add to files that it was about to forget.
    if (!known && parcel) parcel.isWhole = true;
    if (!known || (parcel && parcel.paths.length + parcel.removed.length > 0))
      this.#keep(handle, job[field], this.#canFetch);
    return parcel ?? (known ? undefined : { ...NOTHING, isWhole: true });
  }

  #keep(handle: string, files: InputFiles, canFetch: boolean): void {
    this.#sent.set(handle, files, { size: Math.min(heldBytes(files, canFetch), KEPT_BYTES) });
    this.#forget = this.#forget?.filter((other) => other !== handle);
  }
}

const NOTHING: FileParcel = { removed: [], paths: [], files: [], attributes: [], small: new Uint8Array() };

/** The worker's end. */
export class Unpacker {
  readonly #kept = new Map<string, Source | InputTree>();
  readonly #openFolder: (root: string) => Source;
  readonly #openWheel: (file: Wheel | Font) => Archive;
  #wheels: WheelSource | undefined;

  constructor(openFolder: (root: string) => Source, openWheel: (file: Wheel | Font) => Archive) {
    this.#openWheel = openWheel;
    this.#openFolder = openFolder;
  }

  unpack(parcel: Parcel): SandboxJob {
    for (const handle of parcel.forget ?? []) this.#kept.delete(handle);
    if (parcel.packages !== "same") this.#wheels = parcel.packages && new WheelSource(parcel.packages, this.#openWheel);
    const mounts: Record<string, Source> = this.#wheels ? { [PACKAGES_PATH]: this.#wheels } : {};
    for (const [path, mount] of Object.entries(parcel.mounts)) {
      const source = mount.kind === "disk" ? this.#openFolder(mount.root) : this.#skill(mount.id, mount.files);
      mounts[path] = mount.publicOnly
        ? withoutPrivate(source, mount.visibleOnly ? isHidden : undefined, mount.without)
        : mount.clutter
          ? withoutPrivate(source, () => false)
          : source;
    }
    return Object.assign(parcel, {
      mounts,
      files: this.#files(parcel, "files"),
      tmpFiles: this.#files(parcel, "tmpFiles"),
    });
  }

  #skill(id: number, files: FileMap): Source {
    const source = (this.#kept.get(`skill ${id}`) as Source | undefined) ?? memorySource(files);
    this.#kept.set(`skill ${id}`, source);
    return source;
  }

  #files(parcel: Parcel, field: Field): InputTree {
    if (parcel.workspace === undefined) return unpackFiles(parcel[field], undefined);
    const handle = `${field} ${parcel.workspace}`;
    if (parcel[field]?.isWhole) this.#kept.set(handle, new InputTree());
    return unpackFiles(parcel[field], this.#kept.get(handle) as InputTree);
  }
}
