/** What a wheel must be, alone and beside others, on every platform. Each check throws `BadWheel`. */

import { BadWheel, type Packages, type Wheel } from "../contract/packages.ts";
import { joinPath } from "../files/source.ts";
import { type WheelFolder, WheelTree } from "../files/wheel-tree.ts";
import type { Archive, Member } from "../files/zip.ts";
import { normalName } from "./names.ts";
import { RESERVED_MODULES } from "./stdlib-names.ts";
import { fitsSandbox, PLATFORM, parseWheelName } from "./tags.ts";

const MAX_TOPS = 2000;
/** The `__init__.py` that every part of an old-style namespace package repeats is a line or two. */
const MAX_NAMESPACE_INIT_BYTES = 1024;

/** The module that a file or folder is imported as, if any. */
export const moduleOf = (name: string, isFolder: boolean): string | undefined =>
  (isFolder ? /^[^.]+$/ : /^[^.]+(?=\.pyc?$|\.(?:.*\.)?so$)/).exec(name)?.[0];

export interface Inspected extends Pick<Wheel, "name" | "version" | "tops"> {
  tree: WheelTree;
  /** Reads a file of its `.dist-info`. */
  info(name: string): string;
}

/** `file` need not be a wheel's proper name: the tags then come from inside. */
export function inspectWheel(file: string, archive: Archive): Inspected {
  const refuse = (why: string): never => {
    throw new BadWheel(`The wheel ${file} ${why}.`);
  };
  const checkTags = (tags: string[], name: string): unknown =>
    tags.some((tag) => fitsSandbox(tag, name)) ||
    refuse(`is for another platform (${tags.join(", ")}). The sandbox takes py3-none-any and cp314 ${PLATFORM}`);
  const named = parseWheelName(file);
  if (named) checkTags([named.tag], named.name);

  const tree = new WheelTree(file, archive);
  const [folder = "", ...others] = [...tree.top.keys()].filter((name) => name.endsWith(".dist-info"));
  const [, written, version] = /^([\w.-]+?)-(\d[\w.!+-]*)\.dist-info$/.exec(folder) ?? [];
  if (!written || !version || others.length > 0) return refuse("is damaged: it must have one .dist-info folder");
  const name = normalName(written);
  if (named && named.name !== name) refuse(`is misnamed: it holds ${name}`);
  const info = (entry: string): string => {
    const member = tree.find(`${folder}/${entry}`);
    if (!member || member instanceof Map) return refuse(`is damaged: it has no ${entry}`);
    return new TextDecoder().decode(tree.read(member));
  };
  info("METADATA");
  if (!named) checkTags(info("WHEEL").match(/(?<=^Tag: )\S{1,200}/gm) ?? [], name);

  if (tree.top.size > MAX_TOPS) refuse("has too many files at its top");
  const tops = Array.from(tree.top, ([top, child]) => {
    const module = moduleOf(top, child instanceof Map);
    if (module && RESERVED_MODULES.has(module)) refuse(`would shadow ${module}, a module of the standard library`);
    return child instanceof Map ? `${top}/` : top;
  });
  return { name, version, tops, tree, info };
}

/** Only wheels that share a name at their top are opened. `sha256` gives hex. */
export function combineWheels(
  given: readonly Wheel[],
  open: (wheel: Wheel) => Archive,
  sha256: (bytes: Uint8Array) => string,
): Packages {
  const wheels = given.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const owners = new Map<string, Wheel>();
  const sharing = new Set<Wheel>();
  wheels.forEach((wheel, index) => {
    const before = wheels[index - 1];
    if (before?.name === wheel.name) throw clash(before, wheel, `are both ${wheel.name}`);
    for (const top of wheel.tops) {
      const stem = top.replace(/[./].*/s, "");
      const owner = owners.get(stem) ?? wheel;
      if (owner !== wheel) sharing.add(owner).add(wheel);
      owners.set(stem, owner);
    }
  });
  checkShared(
    "",
    Array.from(sharing, (wheel) => [wheel, new WheelTree(wheel.file, open(wheel)).top]),
  );
  const digests = new TextEncoder().encode(wheels.map(({ digest }) => `${digest}\n`).join(""));
  return { digest: `sha256:${sha256(digests)}`, wheels };
}

const clash = (a: Wheel, b: Wheel, what: string): BadWheel =>
  new BadWheel(`The wheels ${a.file} and ${b.file} ${what}. Keep one of them.`);

/**
 * Wheels may share a namespace package and nothing else that can be imported. Otherwise one could replace another's
 * module, or put its own where the other's code would import it.
 */
function checkShared(path: string, parts: [Wheel, WheelFolder][]): void {
  const claims = new Map<string, { wheel: Wheel; name: string; child: WheelFolder | Member }[]>();
  for (const [wheel, folder] of parts) {
    for (const [name, child] of folder) {
      const key = moduleOf(name, child instanceof Map) ?? (child instanceof Map ? name : undefined);
      if (key !== undefined) claims.set(key, [...(claims.get(key) ?? []), { wheel, name, child }]);
    }
  }
  for (const [key, all] of claims) {
    const [first] = all;
    const rival = all.find(({ wheel }) => wheel !== first?.wheel);
    if (!first || !rival || (key === "__init__" && path !== "")) continue;
    const folders = all.flatMap(({ wheel, child }): [Wheel, WheelFolder][] =>
      child instanceof Map ? [[wheel, child]] : [],
    );
    const inits = new Set(folders.map(([, folder]) => initOf(folder)));
    if (folders.length < all.length || inits.size > 1 || inits.has("code"))
      throw clash(first.wheel, rival.wheel, `both have ${joinPath(path, key).replaceAll("/", ".")}`);
    checkShared(joinPath(path, key), folders);
  }
}

function initOf(folder: WheelFolder): string {
  const inits = [...folder].filter(([name, child]) => moduleOf(name, child instanceof Map) === "__init__");
  const marks = inits.map(([, init]) =>
    init instanceof Map || init.size > MAX_NAMESPACE_INIT_BYTES ? "code" : init.crc,
  );
  return marks.includes("code") ? "code" : marks.join();
}
