import { PACKAGES_PATH } from "../../../contract/packages.ts";
import { findIn, type Source } from "../../../files/source.ts";
import { WheelSource } from "../../../files/wheels.ts";
import { givingWay } from "../../../packages/give-way.ts";
import { EMPTY, File, Folder, Link, type Node, readOnly, S_IFCHR, SourceFolder, Stream } from "./nodes.ts";

/** A read-only folder whose children are made when it is first used. */
class LazyFolder extends Folder {
  override readOnly = true;
  #make: (() => Record<string, Node>) | undefined;

  constructor(make: () => Record<string, Node>) {
    super();
    this.#make = make;
  }

  override get(name: string): Node | undefined {
    this.#fill();
    return super.get(name);
  }

  override names(): string[] {
    this.#fill();
    return super.names();
  }

  #fill(): void {
    if (!this.#make) return;
    for (const [name, node] of Object.entries(this.#make())) this.set(name, node);
    this.#make = undefined;
  }
}

/** A folder that holds the sources whose paths lie under `at`, and whatever `more` makes. */
function mountsUnder(at: string, mounts: Readonly<Record<string, Source>>, more?: () => Record<string, Node>): Folder {
  return new LazyFolder(() => {
    const names = Object.keys(mounts).flatMap((path) =>
      path.startsWith(at) ? path.slice(at.length).split("/", 1) : [],
    );
    const node = (path: string): Node =>
      mounts[path] ? new SourceFolder(mounts[path], path) : mountsUnder(`${path}/`, mounts);
    return { ...Object.fromEntries(names.map((name) => [name, node(at + name)])), ...more?.() };
  });
}

/** Everything that a run can see. Only `work` and `tmp` can be written. */
export function createRoot(
  mounts: Readonly<Record<string, Source>>,
  writable: { work: Folder; tmp: Folder },
  stdio: Record<"stdin" | "stdout" | "stderr", Node>,
  random: Stream["read"],
): Folder {
  const root = mountsUnder("/", mounts, () => ({
    ...writable,
    // For scripts that look for Python before they start it.
    bin: new LazyFolder(() => ({ python3: Object.assign(readOnly(new File(EMPTY)), { permissions: 0o755 }) })),
    venv: new LazyFolder((): Record<string, Node> => {
      const [path, skill] = Object.entries(mounts).find(([path]) => path.startsWith("/skills/")) ?? [];
      const site = skill && sitePackages(skill);
      return site ? { "site-packages": venvNode(skill, site, `${path}/${site}`, mounts[PACKAGES_PATH]) } : {};
    }),
    dev: new LazyFolder(() => ({
      null: new Stream(S_IFCHR, {}),
      zero: new Stream(S_IFCHR, { read: (into) => into.fill(0).length }),
      urandom: new Stream(S_IFCHR, { read: random }),
      random: readOnly(new Link("urandom")),
      fd: new LazyFolder(() => ({ 0: stdio.stdin, 1: stdio.stdout, 2: stdio.stderr })),
      ...stdio,
    })),
  }));
  for (const [name, folder] of Object.entries(writable)) Object.assign(folder, { parent: root, name });
  return root;
}

/** A link to the venv's packages, or, if some give way to wheels, a folder of links to the rest. */
function venvNode(skill: Source, site: string, target: string, wheels: Source | undefined): Node {
  const hidden = wheels instanceof WheelSource ? givingWay(skill, site, wheels.packages) : undefined;
  if (!hidden?.size) return readOnly(new Link(target));
  const shown = [...skill.list(site).keys()].filter((name) => !hidden.has(name));
  return new LazyFolder(() => Object.fromEntries(shown.map((name) => [name, readOnly(new Link(`${target}/${name}`))])));
}

/** Where the skill's own virtual environment keeps its packages, in the POSIX or the Windows layout. */
export function sitePackages(skill: Source): string | undefined {
  for (const venv of ["venv", ".venv"]) {
    const lib = findIn(skill, `${venv}/lib`);
    const versions = lib?.kind === "folder" ? [...skill.list(lib.path).keys()] : [];
    versions.sort((a, b) => b.length - a.length || (a < b ? 1 : -1));
    for (const path of [...versions.map((version) => `lib/${version}`), "Lib"]) {
      const found = findIn(skill, `${venv}/${path}/site-packages`);
      if (found?.kind === "folder") return found.path;
    }
  }
  return undefined;
}
