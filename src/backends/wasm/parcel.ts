/**
 * A job, as it crosses to a worker. A skill in memory, a workspace's files and the list of wheels cross once. The
 * worker keeps each under a handle until the main thread, which alone decides what is kept, tells it to forget that.
 */

import type { FileMap, Mount } from "../../contract/job.ts";
import { type Font, PACKAGES_PATH, type Packages, type Wheel } from "../../contract/packages.ts";
import { isHidden, withoutPrivate } from "../../files/private.ts";
import { memorySource, type Source } from "../../files/source.ts";
import { WheelSource } from "../../files/wheels.ts";
import type { Archive } from "../../files/zip.ts";
import type { SandboxJob } from "../../sandbox/engine/job.ts";
import { InputTree } from "../../sandbox/kernel/fs/inputs.ts";
import { type FileParcel, unpackFiles } from "./file-parcel.ts";

export type Field = "files" | "tmpFiles";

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
