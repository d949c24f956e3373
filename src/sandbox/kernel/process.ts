import type { Clock } from "./clock.ts";
import { Descriptors } from "./fs/descriptors.ts";
import type { Folder } from "./fs/nodes.ts";
import type { Volume } from "./fs/volume.ts";

/** What an interpreter has of its own outside its memory. The rest is its run's, and is shared with its children. */
export class Process {
  readonly descriptors: Descriptors;
  readonly clock: Clock;
  cwd: Folder;
  umask = 0o022;

  constructor(volume: Volume, clock: Clock, cwd: Folder) {
    this.descriptors = new Descriptors(volume);
    this.clock = clock;
    this.cwd = cwd;
  }
}
