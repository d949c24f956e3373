import { PACKAGES_PATH } from "../../../contract/packages.ts";
import { placeFonts } from "../../../files/fonts.ts";
import type { Source } from "../../../files/source.ts";
import { shownInVenv } from "../../../files/venv.ts";
import { WheelSource } from "../../../files/wheels.ts";
import { type MountedSource, sourceFolder } from "./mounts.ts";
import { Device, File, Folder, Link, type Node, readOnly, S_IFCHR } from "./nodes.ts";

export type Mounts = Readonly<Record<string, Source>>;
type Entries = Record<string, () => Node>;

/** A read-only folder whose entries are worked out when it is first used. */
function fixedFolder(entries: () => Entries): Folder {
  let known: Map<string, () => Node> | undefined;
  const listing = (): Map<string, () => Node> => {
    known ??= new Map(Object.entries(entries()));
    return known;
  };
  return readOnly(new Folder({ listing, make: (name) => listing().get(name)?.() }));
}

const linkTo = (target: string) => (): Node => readOnly(new Link(target));

/** The entries that lead from the folder `at` to the sources that are mounted under it. */
function mountsUnder(at: string, mounts: Mounts, charge: MountedSource["charge"]): Entries {
  const entries: Entries = {};
  for (const path of Object.keys(mounts).filter((path) => path.startsWith(at))) {
    const name = path.slice(at.length).split("/", 1).join();
    const source = mounts[at + name];
    entries[name] = () =>
      source
        ? sourceFolder({ source, mountPoint: at + name, charge })
        : fixedFolder(() => mountsUnder(`${at}${name}/`, mounts, charge));
  }
  return entries;
}

export interface Devices {
  stdin: Device;
  stdout: Device;
  stderr: Device;
  random: Device["read"];
}

/** Everything that a run can see, besides the two folders that it can write. */
export function createRoot(mounts: Mounts, devices: Devices, charge: MountedSource["charge"]): Folder {
  const { stdin, stdout, stderr, random } = devices;
  const inDev: Entries = {
    null: () => new Device(S_IFCHR, {}),
    zero: () => new Device(S_IFCHR, { read: (into) => into.fill(0).length }),
    urandom: () => new Device(S_IFCHR, { read: random }),
    random: linkTo("urandom"),
    fd: () => fixedFolder(() => ({ 0: () => stdin, 1: () => stdout, 2: () => stderr })),
    stdin: () => stdin,
    stdout: () => stdout,
    stderr: () => stderr,
  };
  const wheels = mounts[PACKAGES_PATH];
  return fixedFolder(() => ({
    ...mountsUnder("/", mounts, charge),
    // For scripts that look for Python before they start it.
    bin: () => fixedFolder(() => ({ python3: () => Object.assign(readOnly(new File()), { permissions: 0o755 }) })),
    venv: () => fixedFolder(() => venvOf(mounts)),
    ...(wheels instanceof WheelSource && { usr: () => linksFolder(() => fontLinks(wheels)) }),
    dev: () => fixedFolder(() => inDev),
  }));
}

/** Where the code that models write for other services' notebooks expects its files. */
export const notebookFolders = (): Folder =>
  linksFolder(() => ["data", "user-data/outputs", "user-data/uploads"].map((path) => [path, "/work"]));

type Links = [path: string, target: string][];

const fontLinks = (wheels: WheelSource): Links =>
  Array.from(placeFonts(wheels), ([place, path]) => [`share/fonts/${place}`, `${PACKAGES_PATH}/${path}`]);

/** A folder of links, and of the folders that lead to them. */
function linksFolder(links: () => Links): Folder {
  return fixedFolder(() => {
    const all = links();
    const below = (name: string): Links =>
      all.flatMap(([path, target]) => (path.startsWith(`${name}/`) ? [[path.slice(name.length + 1), target]] : []));
    return Object.fromEntries(
      all.map(([path, target]) => {
        const name = path.split("/", 1).join();
        return [name, name === path ? linkTo(target) : () => linksFolder(() => below(name))];
      }),
    );
  });
}

/** A link to the packages of the skill's venv, or, if some give way to wheels, a folder of links to the rest. */
function venvOf(mounts: Mounts): Entries {
  const [path, skill] = Object.entries(mounts).find(([path]) => path.startsWith("/skills/")) ?? [];
  const venv = skill && shownInVenv(skill, mounts[PACKAGES_PATH]);
  if (!venv) return {};
  const { site, only } = venv;
  const links = (): Entries => Object.fromEntries(only?.map((name) => [name, linkTo(`${path}/${site}/${name}`)]) ?? []);
  return { "site-packages": only ? () => fixedFolder(links) : linkTo(`${path}/${site}`) };
}
