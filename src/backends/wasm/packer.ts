import { LRUCache } from "lru-cache";
import type { FileMap, Job } from "../../contract/job.ts";
import type { Packages } from "../../contract/packages.ts";
import { packFiles, SentFiles } from "./file-parcel.ts";
import { KeptParts } from "./kept-parts.ts";
import type { Field, FileParcel, Parcel } from "./parcel.ts";

const KEPT_BYTES = 128 * 1024 * 1024;
const KNOWN: FileMap = new Map();

/** Makes the parcels for one worker, and decides what that keeps. */
export class Packer {
  readonly #canFetch: boolean;
  #forget: string[] | undefined;
  /** What the worker has under each handle. A skill never changes, so only its size matters. */
  readonly #sent = new LRUCache<string, Pick<SentFiles, "bytes">>({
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
      else this.#keep(`skill ${mount.id}`, { bytes: sizeOf(mount.files) });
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
    if (job[field].size === 0) return undefined;
    if (job.workspace === undefined) return packFiles(job[field], this.#canFetch);
    const handle = `${field} ${job.workspace}`;
    const sent = (this.#sent.get(handle) as SentFiles | undefined) ?? new SentFiles();
    const parcel = packFiles(job[field], this.#canFetch, sent);
    this.#keep(handle, sent);
    return parcel;
  }

  #keep(handle: string, sent: Pick<SentFiles, "bytes">): void {
    // The cache weighs a value only when it is new to it.
    this.#sent.delete(handle);
    this.#sent.set(handle, sent, { size: Math.min(1 + sent.bytes, KEPT_BYTES) });
    this.#forget = this.#forget?.filter((other) => other !== handle);
  }
}

const sizeOf = (files: FileMap): number => [...files.values()].reduce((bytes, { length }) => bytes + length, 0);
