import { PACKAGES_PATH } from "../../../contract/packages.ts";
import { placeFonts } from "../../../files/fonts.ts";
import type { Source } from "../../../files/source.ts";
import { shownInVenv } from "../../../files/venv.ts";
import { WheelSource } from "../../../files/wheels.ts";
import { type MountedSource, sourceFolder } from "./mounts.ts";
import { Device, File, Folder, Link, type Node, readOnly, S_IFCHR } from "./nodes.ts";

export type Mounts = Readonly<Record<string, Source>>;
/** Paths, and what makes the node at each. */
type Entries = [path: string, make: () => Node][];

/** A read-only folder, with the folders that lead to its entries. They are worked out when it is first used. */
function fixedFolder(entries: () => Entries): Folder {
  let known: Map<string, () => Node> | undefined;
  const listing = (): Map<string, () => Node> => {
    known ??= topOf(entries());
    return known;
  };
  return readOnly(new Folder({ listing, make: (name) => listing().get(name)?.() }));
}

function topOf(entries: Entries): Map<string, () => Node> {
  const top = new Map<string, () => Node>();
  for (const [path, make] of entries) {
    const folder = path.slice(0, path.indexOf("/") + 1);
    const below = (): Entries =>
      entries.flatMap(([one, make]) => (one.startsWith(folder) ? [[one.slice(folder.length), make]] : []));
    top.set(folder.slice(0, -1) || path, folder ? () => fixedFolder(below) : make);
  }
  return top;
}

const linkTo = (target: string) => (): Node => readOnly(new Link(target));

export interface Devices {
  stdin: Device;
  stdout: Device;
  stderr: Device;
  random: Device["read"];
}

/** Everything that a run can see, besides the two folders that it can write. */
export function createRoot(mounts: Mounts, devices: Devices, charge: MountedSource["charge"]): Folder {
  const { stdin, stdout, stderr, random } = devices;
  const inDev = (): Entries => [
    ["null", () => new Device(S_IFCHR, {})],
    ["zero", () => new Device(S_IFCHR, { read: (into) => into.fill(0).length })],
    ["urandom", () => new Device(S_IFCHR, { read: random })],
    ["random", linkTo("urandom")],
    ...Object.entries({ stdin, stdout, stderr }).flatMap(
      ([name, stream], fd): Entries => [
        [name, () => stream],
        [`fd/${fd}`, () => stream],
      ],
    ),
  ];
  return fixedFolder(() => {
    const entries: Entries = [
      // For scripts that look for Python before they start it.
      ["bin/python3", () => Object.assign(readOnly(new File()), { permissions: 0o755 })],
      ["dev", () => fixedFolder(inDev)],
      ["venv", () => fixedFolder(() => venvOf(mounts))],
    ];
    for (const [mountPoint, source] of Object.entries(mounts)) {
      entries.push([mountPoint.slice(1), () => sourceFolder({ source, mountPoint, charge })]);
      if (source instanceof WheelSource) entries.push(["usr", () => fixedFolder(() => fontsOf(source))]);
    }
    return entries;
  });
}

/** Where the code that models write for other services' notebooks expects its files. */
export const notebookFolders = (): Folder =>
  fixedFolder(() => ["data", "user-data/outputs", "user-data/uploads"].map((path) => [path, linkTo("/work")]));

const fontsOf = (wheels: WheelSource): Entries =>
  Array.from(placeFonts(wheels), ([place, path]) => [`share/fonts/${place}`, linkTo(`${PACKAGES_PATH}/${path}`)]);

/** A link to the packages of the skill's venv, or, if some give way to wheels, a folder of links to the rest. */
function venvOf(mounts: Mounts): Entries {
  const [path, skill] = Object.entries(mounts).find(([path]) => path.startsWith("/skills/")) ?? [];
  const venv = skill && shownInVenv(skill, mounts[PACKAGES_PATH]);
  if (!venv) return [];
  const { site, only } = venv;
  const links = (): Entries => only?.map((name) => [name, linkTo(`${path}/${site}/${name}`)]) ?? [];
  return [["site-packages", only ? () => fixedFolder(links) : linkTo(`${path}/${site}`)]];
}
