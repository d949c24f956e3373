/** The digest of a skill. Policies store it, so how it is made never changes. */

import type { FileMap } from "../contract/job.ts";
import { isClutter } from "../files/private.ts";

/** A file's SHA-256 in hex, or the text of a link. A folder counts too, as Python can import an empty one. */
export type Listed = [path: string, kind: "file" | "link" | "folder", content: string];

type Sha256 = (bytes: Uint8Array) => string;

/** All that a pin is held against. */
export interface Contents {
  digest: string;
  /** Release 0.1.0 pinned the clutter too, and its pins stay valid. */
  digestWithClutter: string;
  /** The files such as `.DS_Store` that `digest` leaves out. */
  clutter: string[];
  /** Those of the skill's plugin, which only an unconfined process could see. */
  pluginClutter?: string[];
  /** What `digest` covers. */
  listed: Listed[];
  /** When each file and link of `listed` last changed, if it is on disk. */
  times: ReadonlyMap<string, number>;
  /** What `digest` would be without these paths. */
  digestWithout(paths: ReadonlySet<string>): string;
}

function digestOf(listed: Listed[], sha256: Sha256): string {
  const lines = listed.sort(([a], [b]) => (a < b ? -1 : 1)).map((entry) => `${entry.join("\0")}\0`);
  return `sha256:${sha256(new TextEncoder().encode(lines.join("")))}`;
}

/** Some file systems ignore case, so this is wider than `isClutter`. */
const LINK_TO_CLUTTER = /\.ds_store|thumbs\.db|desktop\.ini/;

export function contentsOf(all: Listed[], sha256: Sha256, times = new Map<string, number>()): Contents {
  // Through a link, such a file could be the skill's instructions or its code.
  const isLinked = all.some(
    ([, kind, text]) => kind === "link" && LINK_TO_CLUTTER.test(text.toUpperCase().toLowerCase()),
  );
  const isLeftOut = ([path, kind]: Listed): boolean =>
    !isLinked && kind === "file" && isClutter(path.slice(path.lastIndexOf("/") + 1));
  const [listed, clutter] = [all.filter((entry) => !isLeftOut(entry)), all.filter(isLeftOut).map(([path]) => path)];
  const digest = digestOf(listed, sha256);
  return {
    digest,
    digestWithClutter: clutter.length > 0 ? digestOf(all, sha256) : digest,
    clutter,
    listed,
    times,
    digestWithout: (paths) =>
      digestOf(
        listed.filter(([path]) => !paths.has(path)),
        sha256,
      ),
  };
}

const IN_PLUGIN = "$CLAUDE_PLUGIN_ROOT/";

/** A skill's runs can read its plugin's files too. */
export function withPlugin(own: Contents, plugin: Contents, sha256: Sha256): Contents {
  const join = (ofSkill: string, ofPlugin: string): string =>
    digestOf(
      [
        ["plugin", "folder", ofPlugin],
        ["skill", "folder", ofSkill],
      ],
      sha256,
    );
  return {
    digest: join(own.digest, plugin.digest),
    digestWithClutter: join(own.digestWithClutter, plugin.digestWithClutter),
    clutter: own.clutter,
    pluginClutter: plugin.clutter.map((path) => IN_PLUGIN + path),
    // Only a mismatch needs these, and every run makes this object.
    get listed() {
      return [...own.listed, ...plugin.listed.map(([path, ...rest]): Listed => [IN_PLUGIN + path, ...rest])];
    },
    get times() {
      return new Map([...own.times, ...Array.from(plugin.times, ([path, time]) => [IN_PLUGIN + path, time] as const)]);
    },
    digestWithout(paths) {
      const inPlugin = [...paths].flatMap((path) => (path.startsWith(IN_PLUGIN) ? path.slice(IN_PLUGIN.length) : []));
      return join(own.digestWithout(paths), plugin.digestWithout(new Set(inPlugin)));
    },
  };
}

export const matchesPin = (contents: Contents | undefined, pin: string): boolean =>
  contents?.digest === pin || contents?.digestWithClutter === pin;

const known = new WeakMap<FileMap, Contents>();

/** The same digest as these files would have on disk. */
export function contentsOfMount(files: FileMap, sha256: Sha256): Contents {
  if (known.has(files)) return known.get(files) as Contents;
  const listed = new Map<string, Listed>();
  for (const [path, bytes] of files) {
    for (const { index } of path.matchAll(/\//g))
      listed.set(path.slice(0, index), [path.slice(0, index), "folder", ""]);
    if (!path.endsWith("/")) listed.set(path, [path, "file", sha256(bytes)]);
  }
  const contents = contentsOf([...listed.values()], sha256);
  known.set(files, contents);
  return contents;
}
