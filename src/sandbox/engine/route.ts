import { skillPath } from "../../contract/job.ts";
import type { WheelSource } from "../../files/wheels.ts";
import { sitePackages } from "../kernel/fs/layout.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { SandboxJob } from "./job.ts";
import { importsIn, type Layer } from "./layers.ts";

/** Each costs a restart in every run, and a machine. */
const MAX_LAYERS = 3;
/** A run that has done more than this would lose too much by starting again: a fifth of a second on its own clock. */
const MAX_TICKS = 2000;

/**
 * The layers that one job goes through. It starts on the image. When it comes to import a package, it starts again on a
 * layer that has the package, and if it finds that the layer does not suit it, on the one before.
 *
 * Every step follows from what the guest does, never from what is cached. So a job always ends on the same layer.
 */
export class Route {
  readonly #wheels: WheelSource | undefined;
  readonly #layers: Layer[];
  #limit = MAX_LAYERS;
  #wanted: string[] = [];

  /** Whether the script is to find none of the stdlib loaded, since a module of its own hides some. */
  bare: boolean;

  constructor(image: Layer, wheels: WheelSource | undefined, bare: boolean) {
    this.bare = bare;
    this.#layers = [image];
    this.#wheels = wheels;
  }

  /**
   * Starts from the imports that a script begins with, up to the first that may be the skill's own module. The guest
   * cannot be left to decline that: on a layer, the wheel of that name has run already.
   */
  begin(leading: readonly string[], job: SandboxJob): boolean {
    if (!this.#want(leading)) return false;
    const own = ownModules(job);
    const at = this.#wanted.findIndex((statement) => own(statement.replace(/[ .].*/, "")));
    if (at >= 0) this.#wanted.length = at;
    return this.#wanted.length > 0;
  }

  /** Returns whether the next attempt will try another layer. */
  #want(imports: readonly string[]): boolean {
    this.#wanted = this.#wheels && this.#layers.length <= this.#limit ? importsIn(this.#wheels, imports) : [];
    return this.#wanted.length > 0;
  }

  /** The layer for the next attempt. */
  next(over: (below: Layer, imports: string[], wheels: WheelSource) => Layer | undefined): Layer {
    if (this.#wanted.length > 0) {
      const layer = over(this.#layers.at(-1) as Layer, this.#wanted.splice(0), this.#wheels as WheelSource);
      if (layer) this.#layers.push(layer);
      else this.#limit = 0;
    }
    return this.#layers.at(-1) as Layer;
  }

  /** On another layer, addresses and times differ. So a run can move only while nothing outside has heard from it. */
  preload(kernel: Kernel, imports: string[]): void {
    if (kernel.silent && kernel.ancestors.length === 0 && kernel.clock.ticks <= MAX_TICKS && this.#want(imports))
      kernel.stop({ kind: "move" });
  }

  goBare(kernel: Kernel): void {
    if (this.bare || !kernel.silent || kernel.ancestors.length > 0) return;
    this.bare = true;
    kernel.stop({ kind: "move" });
  }

  decline(kernel: Kernel): void {
    if (!kernel.silent || this.#layers.length === 1) return;
    this.#layers.pop();
    this.#limit = 0;
    kernel.stop({ kind: "move" });
  }
}

/** Tells whether a folder that comes before the wheels on a script's path may have a module. */
function ownModules({ entry, skill, mounts, env }: SandboxJob): (name: string) => boolean {
  if (entry.kind !== "script" || env.PYTHONPATH) return () => true;
  const home = mounts[skillPath(skill ?? "")];
  const site = home && sitePackages(home);
  const listings = [
    (entry.inPlugin ? mounts[entry.inPlugin] : home)?.list(entry.path.replace(/\/?[^/]*$/, "")),
    site ? home.list(site) : undefined,
  ];
  return (name) => listings.some((names) => [name, `${name}.py`, `${name}.pyc`].some((file) => names?.has(file)));
}
