/**
 * Gets JavaScript packages with the host's npm, which knows the user's registries and logins. It only chooses versions
 * and downloads tarballs, in an empty folder. Nothing is installed, so no package's script can run.
 */

import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import * as z from "zod/mini";
import { readTarball } from "../files/tarball.ts";
import { NPM_FOLDER } from "../packages/folder.ts";
import type { NpmLock, Request } from "../packages/lock.ts";
import {
  isRegistryRange,
  type NpmEntry,
  type NpmTree,
  npmNameAt,
  npmTreeSchema,
  parseNpmRequirement,
} from "../packages/npm-lock.ts";
import { hashFile } from "../packages/scan.ts";
import { checkHashes } from "./hashes.ts";
import type { Supply } from "./supply.ts";

/**
 * The kinds of dependency that are no registry's. An npm that lacks these settings follows them as it resolves, and runs
 * a repository's `prepare` script in spite of `--ignore-scripts`.
 */
const OTHER_SOURCES = ["allow-git", "allow-remote", "allow-file", "allow-directory"];

/** As variables, they beat the user's files. */
const SETTINGS = {
  ignore_scripts: "true",
  global: "false",
  location: "project",
  workspaces: "false",
  package_lock: "true",
  lockfile_version: "3",
  install_strategy: "hoisted",
  audit: "false",
  fund: "false",
  update_notifier: "false",
  loglevel: "error",
};

export function parseTyped(requirement: string): { name: string; range: string } {
  const parsed = parseNpmRequirement(requirement);
  if (parsed) return parsed;
  throw new Error(`"${requirement}" is no package of an npm registry. Write it as npm:NAME or npm:NAME@VERSION.`);
}

/** Each name once, with the range that meets all that is asked of it. */
function rangesOf(requests: readonly Request[]): Record<string, string> {
  const ranges = new Map<string, string>();
  for (const { name, range } of requests.map(({ requirement }) => parseTyped(requirement))) {
    const before = ranges.get(name) ?? "*";
    const both = before.split("||").flatMap((one) => range.split("||").map((other) => `${one} ${other}`));
    const isLoose = (text: string): boolean => text === "*" || text === "latest";
    ranges.set(name, isLoose(before) || before === range ? range : isLoose(range) ? before : both.join(" || "));
  }
  return Object.fromEntries(ranges);
}

/** Whether an entry's `os`, `cpu` and `libc` allow this machine. A name after `!` is ruled out. */
function suitsHost({ os, cpu, libc }: NpmEntry): boolean {
  const allows = (list: string | string[] = [], own: string): boolean => {
    const names = [list].flat();
    const wanted = names.filter((name) => !name.startsWith("!") && name !== "any");
    return !names.includes(`!${own}`) && (wanted.length === 0 || wanted.includes(own));
  };
  const ownLibc = (): string => {
    const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
    return header.glibcVersionRuntime ? "glibc" : "musl";
  };
  return allows(os, process.platform) && allows(cpu, process.arch) && (!libc || allows(libc, ownLibc()));
}

/** npm's name for the file that it packs. */
const tarballName = (name: string, version: string): string =>
  `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;

/** Reads `sha512-BASE64`, of which npm may give several. */
function hashesOf(integrity = ""): Record<string, string> {
  const pairs = integrity.matchAll(/(sha\d+)-([\w+/=]+)/g);
  return Object.fromEntries(
    Array.from(pairs, ([, name, digest = ""]) => [name, Buffer.from(digest, "base64").toString("hex")]),
  );
}

export class Npm {
  readonly #supply: Supply;
  readonly #signal: AbortSignal | undefined;

  constructor(supply: Supply, signal?: AbortSignal) {
    this.#supply = supply;
    this.#signal = signal;
  }

  /** What is in `held` stays for as long as it satisfies, unless its name is among `upgraded`. */
  async resolve(requests: Request[], held: NpmTree, upgraded: readonly string[]): Promise<NpmLock> {
    const folder = this.#supply.newFolder();
    const root = { name: "packages", dependencies: rangesOf(requests) };
    const kept = Object.entries(held).filter(([path]) => !upgraded.some((name) => path === `node_modules/${name}`));
    const packages = { "": root, ...Object.fromEntries(kept.map(([path, { tarball, ...entry }]) => [path, entry])) };
    writeFileSync(join(folder, "package.json"), JSON.stringify(root));
    writeFileSync(join(folder, "package-lock.json"), JSON.stringify({ lockfileVersion: 3, packages }));
    if ((await this.#run(["config", "get", ...OTHER_SOURCES], folder)).includes("=undefined"))
      throw new Error("This npm is too old to keep to a registry's packages. Update it: npm install -g npm@11");
    const registryOnly = OTHER_SOURCES.map((setting) => `--${setting}=none`);
    await this.#run(["install", "--package-lock-only", "--ignore-scripts", ...registryOnly], folder);

    const { "": _, ...chosen } = JSON.parse(readFileSync(join(folder, "package-lock.json"), "utf8")).packages;
    const { data: tree, error } = z.safeParse(npmTreeSchema, chosen);
    if (!tree) throw new Error(`npm chose ${String(error.issues[0]?.path[0])}, which is no package of a registry.`);
    for (const [path, entry] of Object.entries(tree)) {
      checkRegistryOnly(npmNameAt(path, entry), entry);
      if (entry.integrity && held[path]?.integrity === entry.integrity) entry.tarball = held[path].tarball;
      if (entry.inBundle || !suitsHost(entry)) delete entry.tarball;
      else entry.tarball ??= { file: tarballName(npmNameAt(path, entry), entry.version), sha256: "" };
    }
    checkFileNames(tree);
    return { requests, tree };
  }

  /** Downloads the tarballs that `dir` lacks, and gives their paths. It fills in the hash of each that is new. */
  async fetch(tree: NpmTree, dir: string): Promise<string[]> {
    const lacking: { spec: string; entry: NpmEntry; tarball: NonNullable<NpmEntry["tarball"]> }[] = [];
    for (const [path, entry] of Object.entries(tree)) {
      const { tarball, version } = entry;
      const held = tarball && join(dir, NPM_FOLDER, tarball.file);
      if (held && !(existsSync(held) && (await hashFile(held)) === tarball.sha256))
        lacking.push({ spec: `${npmNameAt(path, entry)}@${version}`, entry, tarball });
    }
    if (lacking.length === 0) return [];
    const folder = this.#supply.newFolder();
    const specs = [...new Set(lacking.map(({ spec }) => spec))];
    this.#supply.progress.say(`Downloading ${specs.length} from npm`);
    writeFileSync(join(folder, "package.json"), "{}");
    await this.#run(["pack", "--ignore-scripts", "--pack-destination=.", "--", ...specs], folder);
    for (const { spec, entry, tarball } of lacking) {
      const [path, locked] = [join(folder, tarball.file), tarball.sha256 && { sha256: tarball.sha256 }];
      tarball.sha256 = await checkHashes(path, `npm:${spec}`, { ...hashesOf(entry.integrity), ...locked });
      await readTarball(readFileSync(path)).catch((error: Error) => {
        throw new Error(`npm:${spec} ${error.message}.`);
      });
    }
    return [...new Set(lacking.map(({ tarball }) => join(folder, tarball.file)))];
  }

  async #run(args: string[], cwd: string): Promise<string> {
    const settings = { ...SETTINGS, ...(this.#supply.settings.indexes.length === 0 && { offline: "true" }) };
    const own = Object.entries(settings).map(([name, value]) => [`npm_config_${name}`, value]);
    const inherited = Object.entries(process.env).filter(([name]) => !own.some(([key]) => key === name.toLowerCase()));
    const env = Object.fromEntries([...inherited, ...own]);
    try {
      return (await promisify(execFile)("npm", args, { cwd, env, signal: this.#signal })).stdout;
    } catch (error) {
      this.#signal?.throwIfAborted();
      const { code, stderr } = error as NodeJS.ErrnoException & { stderr: string };
      if (code === "ENOENT") throw new Error("JavaScript packages need npm, which is not on PATH. Install it.");
      const lines = stderr.split("\n").map((line) => line.replace(/^npm (?:error|ERR!) ?/, "").trim());
      const said = lines.filter((line) => /\w{4}/.test(line) && !/^code |log of this run/.test(line));
      throw new Error(["npm failed:", ...said.slice(0, 6).map((line) => `  ${line}`)].join("\n"));
    }
  }
}

function checkRegistryOnly(name: string, entry: NpmEntry): void {
  const { dependencies, optionalDependencies, peerDependencies, bundleDependencies = [] } = entry;
  for (const [other, range] of Object.entries({ ...peerDependencies, ...dependencies, ...optionalDependencies })) {
    const isBundled = entry.inBundle || bundleDependencies.includes(other);
    if (!isBundled && !isRegistryRange(range) && !parseNpmRequirement(range))
      throw new Error(`npm:${name} takes ${other} from ${range}. Only packages of a registry are followed.`);
  }
}

/** npm gives `@a/b` and `a-b` the same file name, so one would replace the other. */
function checkFileNames(tree: NpmTree): void {
  const owners = new Map<string, string>();
  for (const [path, entry] of Object.entries(tree)) {
    if (!entry.tarball) continue;
    const [{ file }, name] = [entry.tarball, npmNameAt(path, entry)];
    const other = owners.get(file) ?? name;
    if (other !== name) throw new Error(`npm:${other} and npm:${name} would both be kept as ${file}.`);
    owners.set(file, name);
  }
}
