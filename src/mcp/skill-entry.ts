/** One skill, as the skills extension shows it. */

import type { Resource } from "@modelcontextprotocol/server";
import {
  DIRECTORY_MIME_TYPE,
  type Skill as Entry,
  SKILL_LIMITS,
  skillEntry,
} from "@modelcontextprotocol/server/ext/skills";
import { lookup } from "mrmime";
import { listResources, readSkillFile } from "../skills/files.ts";
import { readSkillBytes } from "../skills/load.ts";
import type { Skill } from "../skills/types.ts";

export const MANIFEST = "SKILL.md";

/** The name in the only form that the extension allows. Empty if it has no ASCII letter or digit. */
export const slugOf = ({ name }: Skill): string =>
  (name.toLowerCase().match(/[a-z\d]+/g) ?? []).join("-").slice(0, 64).replace(/-$/, "");

const uriOf = (skill: Skill, path: string): string =>
  `skill://${slugOf(skill)}/${path.split("/").map(encodeURIComponent).join("/")}`;

const cut = (text: string | undefined, length: number): string | undefined =>
  text ? [...text].slice(0, length).join("") : undefined;

/** The SKILL.md as it is or, if clients would reject that, with its front matter written again. */
export async function manifestOf(skill: Skill): Promise<Uint8Array> {
  const original = Buffer.from(readSkillBytes(skill.file));
  if (await skillEntry(slugOf(skill), { [MANIFEST]: original }).catch(() => false)) return original;
  const fields = {
    name: slugOf(skill),
    description: cut(skill.description, 1024),
    license: skill.license,
    compatibility: cut(skill.compatibility, 500),
    metadata: skill.metadata,
    "allowed-tools": skill.allowedTools?.join(" "),
    "when-to-use": skill.whenToUse,
    "argument-hint": skill.argumentHint,
    model: skill.model,
    "user-invocable": skill.userInvocable,
    "disable-model-invocation": skill.disableModelInvocation,
  };
  // JSON on one line is YAML that every client's parser reads alike.
  const lines = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${JSON.stringify(value, null, 1).replace(/\n */g, "")}`,
  );
  return Buffer.from(["---", ...lines, "---", skill.body, ""].join("\n"));
}

export async function entryOf(skill: Skill): Promise<Entry> {
  const manifest = await manifestOf(skill);
  const files = new Map([[MANIFEST, manifest]]);
  let room = SKILL_LIMITS.bytes - manifest.length;
  try {
    for (const path of listResources(skill.dir)) {
      const bytes = readSkillFile(skill.dir, path, room);
      room -= bytes.length;
      files.set(path, bytes);
    }
    return await skillEntry(slugOf(skill), Object.fromEntries(files));
  } catch {
    // Too large to digest at each listing, or partly unreadable. Its files are served all the same.
    return { ...(await skillEntry(slugOf(skill), { [MANIFEST]: manifest })), resources: "dynamic" };
  }
}

export function resourceOf(skill: Skill): Resource {
  const description = cut(skill.description, 1024);
  return { uri: uriOf(skill, MANIFEST), name: slugOf(skill), description, mimeType: "text/markdown" };
}

export function childrenOf(skill: Skill, folder: string): Resource[] {
  const prefix = folder && `${folder}/`;
  const children = new Map<string, Resource>();
  for (const path of [MANIFEST, ...listResources(skill.dir)].filter((file) => file.startsWith(prefix))) {
    const [name = "", ...deeper] = path.slice(prefix.length).split("/");
    const mimeType = deeper.length > 0 ? DIRECTORY_MIME_TYPE : lookup(name);
    children.set(name, { uri: uriOf(skill, prefix + name), name, mimeType });
  }
  return [...children.values()];
}
