/** What a line of real bash sees of skills. */

import { type Job, type Mount, skillPath } from "../contract/job.ts";
import { invalid } from "../contract/refusal.ts";
import { mountPlugin } from "./job.ts";
import type { Run } from "./platform.ts";
import { notFound } from "./script.ts";
import { verifySkill } from "./target.ts";

/** Shows a line its skills and their plugins, without what is private to them or hidden. Throws a `Refusal`. */
export async function mountSkills(run: Run, job: Job): Promise<void> {
  const { skills = [], hidden = [] } = run.request.bash ?? {};
  const [{ skillDigest }, { env }] = [run, job];
  for (const name of skills) {
    const skill = run.platform.findSkill(name);
    if (!skill) throw notFound("There is no skill named", name, run.platform.skillNames());
    if (skill.mount.kind !== "disk") invalid(`Bash can see only a skill on disk, and "${name}" is in memory.`);
    await verifySkill(run, skill);
    job.mounts = { ...job.mounts, [skillPath(skill.name)]: { ...skill.mount, publicOnly: true } };
    await mountPlugin(run, job, skill);
  }
  // The record and the variables speak only of the request's own skill.
  [run.skillDigest, job.env] = [skillDigest, env];
  const narrowed = Object.entries(job.mounts).map(([at, mount]): [string, Mount] => {
    const inside = hidden.flatMap((path) => (path.startsWith(`${at}/`) ? path.slice(at.length + 1) : []));
    return [at, { ...mount, without: [...(mount.without ?? []), ...inside] }];
  });
  job.mounts = Object.fromEntries(narrowed);
}
