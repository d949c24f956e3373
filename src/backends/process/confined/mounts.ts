/** Everything of the host that a confined run can see. What is not listed here does not exist there. */

import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { posix } from "node:path";
import type { Job } from "../../../contract/job.ts";
import { NODE_MODULES_PATH, PACKAGES_PATH } from "../../../contract/packages.ts";
import { isClutter, isHidden, isPrivate } from "../../../files/private.ts";
import { entriesOf, foldersOf, isInside, realPath } from "./installs.ts";

/** Read-only. */
export interface Mount {
  from: string;
  to: string;
  /** Files in it to leave out, by relative path. */
  clutter?: readonly string[] | undefined;
}

/** Not `/usr` as a whole: container images keep applications in `/usr/src`, with their settings. */
const PROGRAMS = ["", "/usr", "/usr/local"].flatMap((prefix) =>
  ["bin", "sbin", "lib", "lib64", "libexec", "share", "include"].map((name) => `${prefix}/${name}`),
);
/** What those programs need to start, find fonts and check certificates. None of it names a user or holds a key. */
const SETTINGS = [
  ...["alternatives", "ld.so.cache", "fonts", "libreoffice", "mime.types", "protocols", "services", "texmf"],
  ...["ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/tls/cert.pem", "pki/ca-trust", "ca-certificates/extracted"],
].map((name) => `/etc/${name}`);
const STATE = ["/var/cache/fontconfig", "/var/lib/libreoffice", "/var/lib/texmf", "/var/lib/ghostscript"];

export const SYSTEM_PATH: string[] = ["/usr/local/bin", "/usr/bin", "/bin"];

/** The run's own folders. Nothing of the host is mounted in them. */
export const WRITABLE = { work: "/work", tmp: "/tmp", run: "/run", shm: "/dev/shm" } as const;
export const HOME = "/run/home";
export const CONTROL = "/run/skillcell";
/** Written for each run, in place of the host's. */
export const ACCOUNTS: Readonly<Record<string, string>> = {
  passwd: `root:x:0:0:root:/root:/bin/sh\nskill:x:1000:1000:skill:${HOME}:/bin/sh\n`,
  group: "root:x:0:\nskill:x:1000:\n",
  hosts: "127.0.0.1 localhost skillcell\n::1 localhost\n",
  gitconfig:
    // A repository is copied in, so its files' inode numbers and times of change say nothing about their content.
    "[core]\n\tcheckStat = minimal\n\ttrustctime = false\n" +
    // Git refuses to commit without these, and a skill's script is given no ~/.gitconfig that could set them.
    "[user]\n\tname = skill\n\temail = skill@localhost\n",
};

let system: { folders: string[]; links: [target: string, path: string][] } | undefined;

function systemPaths(): NonNullable<typeof system> {
  if (system) return system;
  const versioned = [...entriesOf("/etc", /^(?:java-|ImageMagick-)/), ...entriesOf("/opt", /^libreoffice/)];
  const present = [...PROGRAMS, ...SETTINGS, ...STATE, ...versioned].filter(existsSync);
  const links = present.filter((path) => PROGRAMS.includes(path) && lstatSync(path).isSymbolicLink());
  system = {
    folders: present.filter((path) => !links.includes(path)),
    links: links.map((path) => [readlinkSync(path), path]),
  };
  return system;
}

/** The folder through which every confined run sees a real path of the host, if there is one. */
export function systemFolderOf(path: string): string | undefined {
  if (process.platform !== "linux") return undefined;
  const folders = [...systemPaths().folders, ...foldersOf(process.execPath)];
  return folders.find((folder) => isInside(realPath(folder) ?? folder, path));
}

const isTaken = (path: string): boolean =>
  [...Object.values(WRITABLE), "/skills", "/plugins", PACKAGES_PATH, NODE_MODULES_PATH].some((folder) =>
    isInside(folder, path),
  );

/** Where a run sees a path of an interpreter: in its own place, which may be compiled in, unless that is taken. */
export const seenAs = (path: string): string => (isTaken(path) ? `/opt/host${path}` : path);

/** A folder without its hidden files: whole if it has none, and else piece by piece, which leaves out its links. */
export function visibleParts({ from, to }: Mount, without: readonly string[] = [], hides = isHidden): Mount[] {
  const entries = readdirSync(from, { withFileTypes: true });
  let isWhole = true;
  const parts = entries.flatMap((entry) => {
    const part = { from: `${from}/${entry.name}`, to: `${to}/${entry.name}` };
    const shown =
      hides(entry.name) || (entry.isFile() && isClutter(entry.name)) || without.includes(part.from)
        ? []
        : entry.isDirectory()
          ? visibleParts(part, without, hides)
          : [part];
    isWhole &&= shown[0]?.from === part.from;
    return entry.isFile() || entry.isDirectory() ? shown : [];
  });
  return isWhole ? [{ from, to }] : parts;
}

/** What a line of bash sees of skills and plugins. */
export function publicParts(mounts: Job["mounts"]): Mount[] {
  return Object.entries(mounts).flatMap(([to, mount]) => {
    if (mount.kind !== "disk") return [];
    const without = mount.without?.map((path) => `${mount.root}/${path}`);
    return visibleParts({ from: mount.root, to }, without, mount.visibleOnly ? isHidden : isPrivate);
  });
}

/** Covers each folder that holds clutter with one that has all else of it. */
function withoutClutter({ from, to, clutter = [] }: Mount): string[] {
  // A folder comes after its parent, whose cover would hide it.
  const folders = [...new Set(clutter.map(posix.dirname))].map((folder) => posix.join("/", folder, "/")).sort();
  return folders.flatMap((folder) => {
    const parts = readdirSync(from + folder, { withFileTypes: true }).flatMap((entry) => {
      const [source, target] = [from + folder + entry.name, to + folder + entry.name];
      if (entry.isSymbolicLink()) return ["--symlink", readlinkSync(source), target];
      return entry.isDirectory() || (entry.isFile() && !isClutter(entry.name)) ? ["--ro-bind", source, target] : [];
    });
    return ["--tmpfs", to + folder, ...parts, "--remount-ro", to + folder];
  });
}

export interface View {
  /** Real paths of the interpreters' files and folders. */
  interpreters: readonly string[];
  /** The skill and the packages. */
  own: readonly Mount[];
  /** Folders that stay unseen even if they lie inside a system folder, as the skills of a global install do. */
  hidden: readonly string[];
  /** Where the skill's venv was built, which its programs name in their first line, and what stands in for it. */
  alias?: [target: string, path: string] | undefined;
}

export function mountArguments({ interpreters, own, hidden, alias }: View): string[] {
  const { folders, links } = systemPaths();
  const extra = [...new Set(interpreters)].filter((path) => !folders.some((folder) => isInside(folder, path)));
  const host = [...folders, ...extra];
  const isShown = (path: string): boolean => host.some((folder) => isInside(folder, path));
  const covered = [...new Set(hidden.flatMap((path) => realPath(path) ?? []))]
    .filter((path) => isShown(path) && !host.some((folder) => isInside(path, folder)))
    .filter((path, _, all) => !all.some((other) => other !== path && isInside(other, path)));
  return [
    ...[...host.map((from) => ({ from, to: seenAs(from) })), ...own].flatMap(({ from, to }) => ["--ro-bind", from, to]),
    ...own.flatMap(withoutClutter),
    ...covered.map(seenAs).flatMap((path) => ["--tmpfs", path, "--remount-ro", path]),
    ...[
      ...links,
      ...Object.keys(ACCOUNTS).map((name) => [`${CONTROL}/${name}`, `/etc/${name}`]),
      ["../usr/lib/os-release", "/etc/os-release"],
      ...(alias && !isTaken(alias[1]) && !isShown(alias[1]) ? [alias] : []),
    ].flatMap((link) => ["--symlink", ...link]),
  ];
}
