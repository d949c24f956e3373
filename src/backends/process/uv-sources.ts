import { dirname, resolve } from "node:path";
import { stringify } from "smol-toml";
import type { Declaration, Place } from "../../packages/requirements.ts";

const FLAGS: Partial<Record<Place["kind"], string>> = {
  index: "--default-index",
  "extra-index": "--index",
  links: "--find-links",
};

/**
 * Says to uv what a skill's `[tool.uv]` tables say. uv follows the sources of a project but not those of a script, so
 * all of them become one project, whose paths are absolute.
 */
export function uvSources(skillDir: string, declarations: Declaration[]): { project: string; flags: string[] } {
  const sources: Record<string, object[]> = Object.create(null);
  const index: object[] = [];
  const flags: string[] = [];
  for (const { file, places } of declarations) {
    const own = new Set<string>();
    for (const { kind, location: given, name, uv } of places) {
      const location = /^[a-z][\w+]+:/i.test(given) ? given : resolve(skillDir, dirname(file), given);
      if (!name || !uv) {
        flags.push(`${FLAGS[kind]}=${location}`);
        continue;
      }
      // One file may give a name several sources, told apart by markers. Of two files, the first decides.
      if (sources[name] && !own.has(name)) continue;
      own.add(name);
      const source = { ...uv.source, ...("path" in uv.source && { path: location }) };
      const id = `index-${index.length}`;
      if (uv.index) index.push({ ...uv.index, name: id, url: location, explicit: true, default: false });
      sources[name] = [...(sources[name] ?? []), uv.index ? { ...source, index: id } : source];
    }
  }
  const project = { name: "skill", version: "0", dependencies: declarations.flatMap((one) => one.dependencies) };
  return { project: stringify({ project, tool: { uv: { sources: { ...sources }, index } } }), flags };
}
