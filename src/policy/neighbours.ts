/** Which skills of a plugin must be hidden from a run that can read the plugin's folder. */

import { LRUCache } from "lru-cache";
import { DiskSource } from "../files/disk.ts";
import { pathInside } from "../files/host-paths.ts";
import { named } from "../skills/discover.ts";
import type { SkillRegistry } from "../skills/registry.ts";
import type { Plugin } from "../skills/types.ts";
import { walkSkills } from "../skills/walk.ts";
import { matchesPin } from "./digest.ts";
import type { FolderDigests } from "./folder-digest.ts";
import type { GrantSubject, Grants } from "./grants.ts";
import { Watched } from "./watched.ts";

interface Neighbour extends GrantSubject {
  /** Its folder, relative to the plugin's. */
  at: string;
  /** False if it is disabled, or the registry does not offer it. */
  offered: boolean;
}

/** Only the list of a plugin's skills is kept, until the plugin changes. The policy and its pins judge each run anew. */
export class Neighbours {
  readonly #lists = new LRUCache<string, Watched<Neighbour[]>>({ max: 1000, dispose: (list) => list.forget() });
  readonly #registry: SkillRegistry;
  readonly #grants: Grants;
  readonly #digests: FolderDigests;

  constructor(registry: SkillRegistry, grants: Grants, digests: FolderDigests) {
    this.#registry = registry;
    this.#grants = grants;
    this.#digests = digests;
  }

  #list(plugin: Plugin, visit: (path: string) => void): Neighbour[] {
    return [...walkSkills(plugin.dir, undefined, visit)].flatMap((folder) => {
      const at = pathInside(plugin.dir, folder.dir);
      if (at === undefined) return [];
      visit(folder.file);
      const { name, dir } = named(folder);
      const offered = this.#registry.locate(`${plugin.name}:${name}`);
      return {
        name: offered?.name ?? name,
        root: dir,
        source: new DiskSource(dir),
        plugin,
        at,
        offered: Boolean(offered),
      };
    });
  }

  /** Their folders, relative to the plugin's. `own` is the real path of the skill that runs. */
  async refused(own: string, plugin: Plugin): Promise<string[]> {
    const key = `${plugin.name}/${plugin.dir}`;
    const list = this.#lists.get(key) ?? new Watched(plugin.dir, (visit) => this.#list(plugin, visit));
    this.#lists.set(key, list);
    const others = (await list.current()).value.filter(({ root }) => pathInside(root, own) === undefined);
    const grants = this.#grants.grantsForEach(others);
    const pinned = others.filter((_, index) => grants[index]?.digests.length);
    const digests = await this.#digests.currentOfEach(pinned.map(({ root }) => ({ dir: root, plugin })));
    const isAllowed = (other: Neighbour, index: number): boolean | undefined =>
      other.offered && grants[index]?.digests.every((digest) => matchesPin(digests[pinned.indexOf(other)], digest));
    return others.filter((other, index) => !isAllowed(other, index)).map(({ at }) => at);
  }

  close(): void {
    this.#lists.clear();
  }
}
