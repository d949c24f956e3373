/**
 * The official skills extension, over the live registry. The SDK's own loader takes a snapshot, and skips every skill
 * that breaks the specification or holds a link, which many real ones do.
 */

import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { type Skill as Entry, SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import { encodeContent } from "../run/serialize.ts";
import { listResources, readSkillFile } from "../skills/files.ts";
import type { SkillRegistry } from "../skills/registry.ts";
import type { Skill } from "../skills/types.ts";
import type { Recorder } from "./events.ts";
import { mediaType } from "./reading.ts";
import { childrenOf, entryOf, MANIFEST, manifestOf, resourceOf, slugOf } from "./skill-entry.ts";

const PAGE_SIZE = 100;

export function skillsExtension(
  registry: SkillRegistry,
  warn: (message: string) => void,
  record: Recorder,
): SkillsExtension {
  /** Made for a first page and kept for the next ones, so that a listing searches the disk once. */
  let listing: { skill: Skill; cursor: string }[] | undefined;

  /** Where two names have one slug, the one that is its own slug wins. */
  function served(): Skill[] {
    const bySlug = new Map<string, Skill>();
    for (const skill of registry.discover().skills) {
      const slug = slugOf(skill);
      if (slug && (slug === skill.name || !bySlug.has(slug))) bySlug.set(slug, skill);
    }
    return [...bySlug.values()];
  }

  function locate(uri: string): { skill: Skill; path: string } | undefined {
    try {
      const { protocol, host, pathname, search } = new URL(uri);
      if (protocol !== "skill:" || search) return undefined;
      const isNamed = registry.locate(host)?.name === host;
      const skill = isNamed ? registry.get(host) : served().find((other) => slugOf(other) === host);
      return skill && slugOf(skill) === host ? { skill, path: decodeURIComponent(pathname.slice(1)) } : undefined;
    } catch {
      return undefined;
    }
  }

  return new SkillsExtension({
    source: {
      async list({ cursor }) {
        if (cursor !== undefined && !cursor.startsWith("after:")) {
          throw new ProtocolError(ProtocolErrorCode.InvalidParams, "That cursor is not one that this server gave.");
        }
        if (cursor === undefined || !listing) {
          listing = served()
            .map((skill) => ({ skill, cursor: `after:${slugOf(skill)}` }))
            .sort((a, b) => (a.cursor < b.cursor ? -1 : 1));
        }
        const rest = listing.filter((item) => item.cursor > (cursor ?? ""));
        const skills: Entry[] = [];
        for (const { skill } of rest.slice(0, PAGE_SIZE)) {
          await entryOf(skill).then(
            (entry) => skills.push(entry),
            (error: Error) => warn(`the skills extension leaves out "${skill.name}": ${error.message}`),
          );
        }
        return { skills, nextCursor: rest.length > PAGE_SIZE ? rest[PAGE_SIZE - 1]?.cursor : undefined };
      },
      async get(uri) {
        const found = locate(uri);
        return found?.path === MANIFEST ? entryOf(found.skill) : undefined;
      },
      async read(uri) {
        const { skill, path = "" } = locate(uri) ?? {};
        if (!skill || (path !== MANIFEST && !listResources(skill.dir).includes(path))) return undefined;
        const bytes = path === MANIFEST ? await manifestOf(skill) : readSkillFile(skill.dir, path);
        record({ event: "skill_file", skill: skill.name, path });
        const text = encodeContent(bytes);
        const isText = typeof text === "string";
        return { ...(isText ? { text } : { bytes }), mimeType: mediaType(path, isText) };
      },
      async readDirectory(uri) {
        const found = locate(uri);
        const resources = found ? childrenOf(found.skill, found.path) : [];
        return resources.length > 0 ? { resources } : undefined;
      },
      listResources: async () => served().map(resourceOf),
    },
  });
}
