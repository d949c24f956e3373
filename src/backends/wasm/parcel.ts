/**
 * A job, as it crosses to a worker. A skill in memory, a workspace's files and the list of wheels cross once. The
 * worker keeps each under a handle until the main thread, which alone decides what is kept, tells it to forget that.
 */

import type { FileMap, Mount, SentFile } from "../../contract/job.ts";
import { type Font, PACKAGES_PATH, type Packages, type Wheel } from "../../contract/packages.ts";
import { isHidden, withoutPrivate } from "../../files/private.ts";
import { memorySource, type Source } from "../../files/source.ts";
import { WheelSource } from "../../files/wheels.ts";
import type { Archive } from "../../files/zip.ts";
import type { SandboxJob } from "../../sandbox/engine/job.ts";
import { InputTree } from "../../sandbox/kernel/fs/inputs.ts";

export type Field = "files" | "tmpFiles";

/** How files differ from those that a worker has. Arrays of numbers cross much faster than an object for each file. */
export interface FileParcel {
  /** Whether they replace those, and are no difference. */
  isWhole: boolean;
  removed: string[];
  paths: string[];
  /** For each path, the file, or its length in `small`. */
  files: (SentFile | number)[];
  /** For each file in `small`, its mode, its time and its inode. One that it lacks is NaN. */
  attributes: number[];
  small: Uint8Array;
}

export type Parcel = Omit<SandboxJob, "mounts" | Field> &
  // A folder that has no files has no parcel.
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
    const [files, handle] = [parcel[field], `${field} ${parcel.workspace}`];
    if (!files) return InputTree.NONE;
    const tree = files.isWhole ? new InputTree() : (this.#kept.get(handle) as InputTree);
    if (parcel.workspace !== undefined) this.#kept.set(handle, tree);
    unpackFiles(files, tree);
    return tree;
  }
}

function unpackFiles({ isWhole, removed, paths, files, attributes, small }: FileParcel, tree: InputTree): void {
  for (const path of removed) tree.set(path, undefined);
  let [end, described] = [0, 0];
  const next = (): number | undefined =>
    Number.isNaN(attributes[described++]) ? undefined : attributes[described - 1];
  // A view would keep all of this parcel for as long as one of its files lasts, and a workspace gets many parcels.
  const cut = isWhole ? "subarray" : "slice";
  for (const [index, file] of files.entries()) {
    const path = paths[index] as string;
    if (typeof file === "number") {
      tree.set(path, { data: small[cut](end, end + file), mode: next(), mtimeMs: next(), inode: next() });
      end += file;
    } else tree.set(path, file);
  }
}
