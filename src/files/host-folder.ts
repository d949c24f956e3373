/** A folder of the host in which runs work on copies: the command line's current folder, or MCP's `--workspace`. */

import { realpathSync, statSync } from "node:fs";
import { basename, dirname, posix, resolve } from "node:path";
import type { Limits } from "../contract/limits.ts";
import { invalid } from "../contract/refusal.ts";
import type { RunRequest, RunResult } from "../contract/types.ts";
import { ArgumentPaths } from "./argument-paths.ts";
import { databaseOf, isDatabase } from "./database.ts";
import { DiskSource } from "./disk.ts";
import { realPath } from "./host-paths.ts";
import { HostInputs } from "./inputs.ts";
import { ModelSource } from "./model-source.ts";
import { insidePath, pathInSkill, valueOfArgument } from "./paths.ts";
import { isSecret, withoutPrivate } from "./private.ts";
import type { Protected } from "./protected.ts";
import { quoted } from "./quote.ts";
import { eachInSlices } from "./slices.ts";
import { findIn, joinPath, type Source } from "./source.ts";
import { isAscii, Spellings, spelledIn } from "./spelling.ts";

/** What a front end calls its options, so that a remedy can name them. */
export interface Terms {
  input: string;
  overwrite: string;
}

export interface HostFolderOptions {
  limits: Limits;
  terms: Terms;
  /**
   * A `user` names each input, and may name any path of the host. A `model` reaches nothing outside the folder, and
   * there an argument is enough to name an input.
   */
  caller: "user" | "model";
  /** The places that a model cannot read, even if they lie in the folder. */
  hidden?(): readonly Protected[];
  locate(skill: string): { name: string; dir: string } | undefined;
}

export interface Staged {
  request: RunRequest;
  inputs: HostInputs;
  /** When the inputs were copied, by the host's clock. */
  stagedMs: number;
}

const QUOTED = /["']([^"'\n]{1,1024})(?=["'])/g;

const normalise = (path: string): string | undefined => (path ? insidePath(path)?.replace(/\/$/, "") : undefined);

/** The relative paths that stand in quotes in some code, where they may be files. */
export function quotedPaths(code: string): string[] {
  const paths = Array.from(code.matchAll(QUOTED), ([, text = ""]) => normalise(text.replace(/^\/work\//, "")) || []);
  return [...new Set(paths.flat())];
}

function findSafely(source: Source, path: string | undefined): ReturnType<typeof findIn> {
  try {
    return path === undefined ? undefined : findIn(source, spelledIn(source, path));
  } catch {
    return undefined;
  }
}

/** Gives the copies the spelling that the call has for their names, so that the script finds them. */
async function respell(inputs: HostInputs, source: Source, request: RunRequest, listed: string[] = []): Promise<void> {
  const { argv = [], args, code } = request;
  const texts = [args, code].filter((text) => typeof text === "string").filter((text) => !isAscii(text));
  const quotes = texts.flatMap((text) => Array.from(text.matchAll(QUOTED), ([, quote = ""]) => quote));
  const spellings = new Spellings(source);
  await eachInSlices([...listed, ...quotes, ...argv.map(valueOfArgument)], (text) =>
    spellings.note(normalise(text.replace(/^\/work\//, "")) ?? ""),
  );
  inputs.respell((path) => spellings.of(path));
}

const kindIn = (source: Source, path: string | undefined): string | undefined => findSafely(source, path)?.kind;

export class HostFolder {
  /** A real path. */
  readonly root: string;
  readonly terms: Terms;
  /** The paths by which the caller may know it, one of which may lead through a link. */
  readonly #named: string[];
  readonly #options: HostFolderOptions;

  constructor(folder: string, options: HostFolderOptions) {
    this.root = realpathSync.native(folder);
    this.terms = options.terms;
    // A shell keeps the path that it took to the current folder, where the system has only the real one.
    const named = [this.root, resolve(folder), resolve(process.env.PWD ?? "", folder)];
    this.#named = [...new Set(named)].filter((path) => realPath(path) === this.root);
    this.#options = options;
  }

  /** Whether the caller could name this path as an input. */
  has(path: string, source?: Source): boolean {
    if (this.#options.caller === "model") return this.find(path, source) !== undefined;
    try {
      return statSync(resolve(this.root, path), { throwIfNoEntry: false }) !== undefined;
    } catch {
      return false;
    }
  }

  /** What a model gets for a relative path, with links followed. */
  find(path: string, source: Source = this.modelSource()): ReturnType<typeof findIn> {
    return findSafely(source, normalise(path));
  }

  /** The relative path that a model means by one of its inputs, which may be absolute. */
  pathOf(input: string): string | undefined {
    return normalise(this.#pathsOfModel().relocate(input));
  }

  #pathsOfModel(source?: Source): ArgumentPaths {
    const paths = new ArgumentPaths(this.root, (path) => this.has(path, source));
    for (const path of this.#named) paths.add(path, "");
    return paths;
  }

  /** Adds copies of the files that a call names to its request. Throws a `Refusal`. */
  async stage(request: RunRequest, named: readonly string[]): Promise<Staged> {
    const inputs = new HostInputs(this.#options.limits);
    const fill = this.#options.caller === "user" ? this.#copyForUser : this.#copyForModel;
    const argv = await fill.call(this, inputs, named, request);
    const given = new Set(Object.keys(request.files ?? {}).map((path) => normalise(path) ?? path));
    for (const path of given) inputs.remove(path);
    const staged = { ...request, argv, files: Object.assign(inputs.toRequest(), request.files) };
    await this.refuseAmbiguous(staged);
    return { request: staged, inputs, stagedMs: Date.now() };
  }

  /** What lay in an input folder and was not copied. */
  notesOnInputs({ withheld, linksLeftOut: links }: HostInputs): string[] {
    const { input } = this.terms;
    const reach = this.#options.caller === "user" ? "" : ", if that is in the workspace";
    return [
      withheld.length > 0 &&
        `${quoted(withheld)} may hold secrets, and was left out. To copy it in, name it with ${input}.`,
      links.length > 0 &&
        `${quoted(links)} is a link, and was left out. To copy in what it leads to${reach}, name it with ${input}.`,
    ].filter((note) => note !== false);
  }

  /** What the caller should know of the copies that a run got, or did not get. */
  notesOn(result: RunResult, { request, inputs }: Staged): string[] {
    const { input } = this.terms;
    const matters = (path: string): boolean =>
      !result.ok || request.code !== undefined || (request.argv ?? []).some((word) => word.endsWith(path));
    const leftOut = new Set([...inputs.withheld, ...inputs.linksLeftOut]);
    const source = result.missing?.length ? this.modelSource() : undefined;
    const forgotten = (result.missing ?? []).filter(
      (path) => matters(path) && !leftOut.has(path) && this.has(path, source),
    );
    const inPart = this.#options.caller === "model" ? this.#listedInPart(result, inputs) : [];
    // SQLite removes a journal when it has put what that held into the database.
    const isJournal = (path: string): boolean => isDatabase(inputs.files.get(databaseOf(path) ?? ""));
    const removed = result.deleted.filter((path) => inputs.files.has(path) && !isJournal(path));
    return [
      ...this.notesOnInputs(inputs),
      forgotten.length > 0 && `${quoted(forgotten)} exists here, but not in the sandbox. Copy it in with ${input}.`,
      inPart.length > 0 &&
        `The script listed ${quoted(inPart)}, but had only a part of what is there. Copy it all in with ${input}.`,
      removed.length > 0 && `The script removed its copy of ${quoted(removed)}. Yours is untouched.`,
    ].filter((note) => note !== false);
  }

  /** The folders that a script listed, and that hold more here than it was given. */
  #listedInPart({ listed = [] }: RunResult & { listed?: string[] }, inputs: HostInputs): string[] {
    const source = listed.length > 0 ? this.modelSource() : undefined;
    const told = new Set(inputs.linksLeftOut);
    return listed.filter((path) => {
      const folder = normalise(path);
      const found = source && findSafely(source, folder);
      if (!source || found?.kind !== "folder") return false;
      const isMissed = (inside: string): boolean =>
        !told.has(inside) && ![inside, inside.normalize()].some((spelling) => inputs.has(spelling));
      try {
        return [...source.list(found.path).keys()].some(
          (name) => !isSecret(name) && isMissed(joinPath(folder ?? "", name)),
        );
      } catch {
        return false;
      }
    });
  }

  /** The folder as a model may see it, for one call. */
  modelSource(): ModelSource {
    return new ModelSource(this.root, this.#options.hidden?.() ?? []);
  }

  /** An input under the folder keeps its relative path, and any other goes to the top by its own name. */
  async #copyForUser(inputs: HostInputs, named: readonly string[], request: RunRequest): Promise<string[] | undefined> {
    const paths = new ArgumentPaths(this.root, (path) => this.has(path));
    for (const given of named) {
      const path = resolve(this.root, given);
      if (!this.has(path)) invalid(`The input ${given} does not exist.`);
      const stats = statSync(path);
      if (!stats.isDirectory() && !stats.isFile()) invalid(`The input ${given} is not a file or a folder.`);
      const real = realpathSync.native(path);
      const [top, from] = stats.isFile() ? [dirname(real), basename(real)] : [real, ""];
      const place = paths.placeInFolder(path) ?? basename(path);
      await inputs.copy(new DiskSource(top, from || undefined), from, place);
      paths.add(path, place);
    }
    const argv = request.argv?.map((argument) => paths.relocate(argument));
    await respell(inputs, this.modelSource(), { ...request, argv });
    return argv?.map((argument) => paths.findAmong(inputs, argument));
  }

  async #copyForModel(
    inputs: HostInputs,
    named: readonly string[],
    request: RunRequest,
  ): Promise<string[] | undefined> {
    const source = this.modelSource();
    const paths = this.#pathsOfModel(source);
    const copy = async (given: string): Promise<void> => {
      const path = spelledIn(source, given);
      if (!inputs.has(path)) await inputs.copy(source, path, path);
    };
    const listed: string[] = [];
    await eachInSlices(new Set(named), (input) => {
      const path = normalise(paths.relocate(input));
      if (path === undefined || !kindIn(source, path)) invalid(`${quoted([input])} is not in the workspace.`);
      listed.push(path);
      return copy(path);
    });
    const own = new Set(Object.keys(request.files ?? {}).map(normalise));
    const argv: string[] = [];
    const folders = new Set<string>();
    await eachInSlices(request.argv ?? [], async (given) => {
      const argument = paths.relocate(given);
      argv.push(argument);
      const path = normalise(valueOfArgument(argument));
      if (path === undefined || own.has(path)) return;
      const kind = kindIn(source, path);
      // A word may name a folder by chance, so a call that lists its inputs gets no other folders.
      if (kind === "file" || (kind === "folder" && named.length === 0)) await copy(path);
      // It may name an output, whose folder the script expects to exist.
      else if (kindIn(source, posix.dirname(path)) === "folder") folders.add(`${posix.dirname(path)}/`);
    });
    for (const folder of folders) inputs.files.set(spelledIn(source, folder), new Uint8Array());
    await respell(inputs, source, { ...request, argv }, listed);
    return request.argv && argv;
  }

  /** A run takes from the skill what a path among its arguments names and it was not given. That must not stand in for the caller's. */
  async refuseAmbiguous({ skill, code, argv, files }: RunRequest): Promise<void> {
    // What is malformed is for the runner to refuse, and an argument brings code nothing of its skill.
    if (typeof skill !== "string" || code !== undefined || !Array.isArray(argv)) return;
    let given: Set<string | undefined> | undefined;
    const isGiven = (path: string): boolean => {
      given ??= new Set(Object.keys(files ?? {}).map(normalise));
      return given.has(path);
    };
    const source = this.modelSource();
    await eachInSlices(new Set(argv), (argument) => {
      const path = pathInSkill(String(argument));
      const found = path && this.has(path, source) && !isGiven(path) && this.#options.locate(skill);
      if (!found || !kindIn(withoutPrivate(new DiskSource(found.dir)), path)) return;
      if (realPath(resolve(this.root, path)) === realPath(resolve(found.dir, path))) return;
      invalid(
        `The argument ${quoted([path])} names something of yours and something of the skill's. For yours, add it ` +
          `with ${this.terms.input}. For the skill's, write ${quoted([`/skills/${found.name}/${path}`])}.`,
      );
    });
  }
}
