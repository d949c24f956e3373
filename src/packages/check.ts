/** What a wheel must be, alone and beside others, on every platform. Each check throws `BadWheel`. */

import { BadWheel, normalName, type Packages, type Wheel } from "../contract/packages.ts";
import { sameBytes } from "../files/bytes.ts";
import { joinPath } from "../files/source.ts";
import { type WheelFolder, WheelTree } from "../files/wheel-tree.ts";
import type { Archive, Member } from "../files/zip.ts";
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

/** `file` need not be a wheel's proper name: the tags then come from inside. Only the sandbox's are checked. */
export function inspectWheel(file: string, archive: Archive, forSandbox = true): Inspected {
  const refuse = (why: string): never => {
    throw new BadWheel(`The wheel ${file} ${why}.`);
  };
  const checkTags = (tags: string[], name: string): unknown =>
    !forSandbox ||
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
    Array.from(sharing, (wheel) => {
      const tree = new WheelTree(wheel.file, open(wheel));
      return { wheel, tree, folder: tree.top };
    }),
  );
  const digests = new TextEncoder().encode(wheels.map(({ digest }) => `${digest}\n`).join(""));
  return { digest: `sha256:${sha256(digests)}`, wheels };
}

const clash = (a: Wheel, b: Wheel, what: string): BadWheel =>
  new BadWheel(`The wheels ${a.file} and ${b.file} ${what}. Keep one of them.`);

/** A wheel's part of a folder. */
interface Part {
  wheel: Wheel;
  tree: WheelTree;
  folder: WheelFolder;
}

/**
 * Wheels may share a namespace package and nothing else that can be imported. Otherwise one could replace another's
 * module or data, or put its own where the other's code would import it.
 */
function checkShared(path: string, parts: Part[]): void {
  const claims = new Map<string, (Part & { child: WheelFolder | Member })[]>();
  for (const part of parts) {
    for (const [name, child] of part.folder) {
      // At the top, many wheels have a stray licence or readme.
      const key = moduleOf(name, child instanceof Map) ?? (child instanceof Map || path !== "" ? name : undefined);
      if (key === undefined) continue;
      if (!claims.has(key)) claims.set(key, []);
      claims.get(key)?.push({ ...part, child });
    }
  }
  for (const [key, all] of claims) {
    const [first] = all;
    const rival = all.find(({ wheel }) => wheel !== first?.wheel);
    if (!first || !rival || (key === "__init__" && path !== "")) continue;
    const folders = all.flatMap(({ child, ...part }) => (child instanceof Map ? [{ ...part, folder: child }] : []));
    if (folders.length === 0 && key.includes(".") && isRepeated(all)) continue;
    const inits = new Set(folders.map(initOf));
    if (folders.length < all.length || inits.size > 1 || inits.has(undefined))
      throw clash(first.wheel, rival.wheel, `both have ${joinPath(path, key).replaceAll("/", ".")}`);
    checkShared(joinPath(path, key), folders);
  }
}

/** By their bytes, since a CRC can be forged. */
function isRepeated(files: { tree: WheelTree; child: WheelFolder | Member }[]): boolean {
  let first: Uint8Array | undefined;
  return files.every(({ tree, child }) => {
    const bytes = tree.read(child as Member);
    first ??= bytes;
    return sameBytes(first, bytes);
  });
}

/** The text of a namespace package's `__init__.py`, or "/" if it has none. An ordinary package gives `undefined`. */
function initOf({ tree, folder }: Part): string | undefined {
  const inits = [...folder].filter(([name, child]) => moduleOf(name, child instanceof Map) === "__init__");
  const init = folder.get("__init__.py");
  if (inits.length === 0) return "/";
  if (inits.length > 1 || !init || init instanceof Map || init.size > MAX_NAMESPACE_INIT_BYTES) return undefined;
  const text = new TextDecoder().decode(tree.read(init));
  return /extend_path|declare_namespace/.test(text) || text.replace(/#.*/g, "").trim() === "" ? text : undefined;
}
