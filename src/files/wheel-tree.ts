import { BadWheel } from "../contract/packages.ts";
import { type Archive, listMembers, type Member, readMember, ZipError } from "./zip.ts";

export type WheelFolder = Map<string, WheelFolder | Member>;

/** Many wheels ship these at their top by mistake, where they would collide. */
const STRAY = /^(?:tests?|docs?|examples?)\//;
const MAX_FOLDERS = 50_000;

/** One wheel's files, where an installer would put them. */
export class WheelTree {
  readonly top: WheelFolder = new Map();
  readonly #file: string;
  readonly #archive: Archive;
  #folders = 0;

  /** Throws `BadWheel`, as `read` does. */
  constructor(file: string, archive: Archive) {
    this.#file = file;
    this.#archive = archive;
    this.#naming(() => {
      for (const member of listMembers(archive)) this.#place(member);
    });
  }

  find(path: string): WheelFolder | Member | undefined {
    let found: WheelFolder | Member | undefined = this.top;
    for (const name of path === "" ? [] : path.split("/")) found = found instanceof Map ? found.get(name) : undefined;
    return found;
  }

  read(member: Member): Uint8Array {
    return this.#naming(() => readMember(this.#archive, member));
  }

  /** Unpacks everything, to find damage now. */
  verify(folder: WheelFolder = this.top): void {
    for (const child of folder.values()) child instanceof Map ? this.verify(child) : this.read(child);
  }

  #place(member: Member): void {
    const path = member.name.replace(/^[^/]+\.data\/(?:pure|plat)lib\//, "");
    if (path === "" || path.endsWith("/") || STRAY.test(path)) return;
    const twice = (): ZipError => new ZipError(`is damaged: it has ${JSON.stringify(path)} twice`);
    const names = path.split("/");
    const last = names.pop() as string;
    let folder = this.top;
    for (const name of names) {
      if (!folder.has(name)) {
        if (++this.#folders > MAX_FOLDERS) throw new ZipError("holds too many folders");
        folder.set(name, new Map());
      }
      const next = folder.get(name);
      if (!(next instanceof Map)) throw twice();
      folder = next;
    }
    if (folder.has(last)) throw twice();
    folder.set(last, member);
  }

  #naming<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw error instanceof ZipError ? new BadWheel(`The wheel ${this.#file} ${error.message}.`) : error;
    }
  }
}
