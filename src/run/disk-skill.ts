import { pluginPath } from "../contract/job.ts";
import { DiskSource } from "../files/disk.ts";
import { pathInside } from "../files/host-paths.ts";
import { isHidden, withoutPrivate } from "../files/private.ts";
import type { SkillLocation } from "../skills/registry.ts";
import type { FoundSkill } from "./platform.ts";

/** What a run needs of a skill that a registry has located. */
export const skillOnDisk = (found: SkillLocation | undefined): FoundSkill | undefined =>
  found && {
    name: found.name,
    root: found.dir,
    mount: { kind: "disk", root: found.dir },
    source: new DiskSource(found.dir),
    plugin: found.plugin && {
      name: found.plugin.name,
      at: pluginPath(found.plugin.name),
      dir: found.plugin.dir,
      source: withoutPrivate(new DiskSource(found.plugin.dir), isHidden),
      skillAt: pathInside(found.plugin.dir, found.dir),
    },
  };
