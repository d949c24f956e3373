import { findIn, type Source } from "../../../files/source.ts";
import type { Kernel } from "../kernel.ts";
import { Folder, Link, type Node, readOnly, S_IFCHR, SourceFolder, Stream } from "./nodes.ts";
import { STDLIB_PATH } from "./stdlib.ts";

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

/** Everything that a run can see. Only `work` and `tmp` can be written. */
export function createRoot(kernel: Kernel, skillName: string, stdlib: Source, work: Folder): Folder {
  const skillPath = `/skills/${skillName}`;
  return new LazyFolder(() => ({
    work,
    tmp: new Folder(),
    skills: new LazyFolder(() => ({ [skillName]: new SourceFolder(kernel.skill, skillPath) })),
    lib: new LazyFolder(() => ({ "python3.14": new SourceFolder(stdlib, STDLIB_PATH) })),
    venv: new LazyFolder((): Record<string, Node> => {
      const packages = sitePackages(kernel.skill);
      return packages ? { "site-packages": readOnly(new Link(`${skillPath}/${packages}`)) } : {};
    }),
    dev: new LazyFolder(() => ({
      null: new Stream(S_IFCHR, {}),
      zero: new Stream(S_IFCHR, { read: (into) => into.fill(0).length }),
      urandom: new Stream(S_IFCHR, { read: (into) => kernel.entropy.fill(into) }),
      random: readOnly(new Link("urandom")),
      fd: new LazyFolder(() => ({ 0: kernel.stdio.stdin, 1: kernel.stdio.stdout, 2: kernel.stdio.stderr })),
      ...kernel.stdio,
    })),
  }));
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
