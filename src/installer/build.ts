/** Builds a source release to a pure wheel. Every step runs in the sandbox, which has no compiler and no network. */

import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import type { Runner, RunRequest, RunResult } from "../contract/types.ts";
import { explain } from "./explain.ts";
import type { Offer } from "./links.ts";
import { type Chosen, Resolution, Unbuildable } from "./resolve.ts";
import { type Fetched, openFetched, type Supply } from "./supply.ts";
import { toolRunner } from "./tools.ts";

const requiresSchema = z.array(z.string());
const systemSchema = z.object({ requires: requiresSchema, backend: z.string(), path: z.array(z.string()) });

/** Most packages carry on without an extension that fails to compile. Others leave it out only if they are told to. */
const withoutExtensions = (name: string): Record<string, string> => ({
  [`${name.toUpperCase().replaceAll("-", "_")}_NO_EXTENSIONS`]: "1",
  PURE_PYTHON: "1",
  MSGPACK_PUREPYTHON: "1",
  PYYAML_FORCE_LIBYAML: "0",
});

export class Builder {
  readonly #resolver: () => Promise<Runner>;
  readonly #supply: Supply;
  readonly #signal: AbortSignal | undefined;
  /** The packages whose builds wait for this builder's. */
  readonly #waiting: readonly string[];

  constructor(resolver: () => Promise<Runner>, supply: Supply, signal?: AbortSignal, waiting: readonly string[] = []) {
    this.#resolver = resolver;
    this.#supply = supply;
    this.#signal = signal;
    this.#waiting = waiting;
  }

  /** `pins` are the versions of the build tools that an earlier build used. Throws `Unbuildable`. */
  async build(offer: Offer, pins: readonly string[] = []): Promise<Fetched> {
    const { name, version, file } = offer;
    if (this.#waiting.includes(name)) throw new Unbuildable("it is needed to build itself");
    const { path, sha256 } = await this.#supply.download(offer);
    this.#supply.progress.say(`Building ${name} ${version} in the sandbox`);
    const files = { [file]: readFileSync(path) };
    const resolver = await this.#resolver();
    const described = await this.#run(resolver, { script: "build_system.py", argv: [file], files });
    const system = systemSchema.safeParse(described.json).data;
    if (!system) throw new Unbuildable("its [build-system] table is malformed");

    const callBackend = async (hook: "requires" | "wheel", tools: Chosen[]): Promise<RunResult["files"]> => {
      const packages = this.#supply.newFolder();
      for (const tool of tools) copyFileSync(tool.path, join(packages, tool.wheel.file));
      const runner = await toolRunner(packages);
      try {
        const request = { argv: [file, hook], stdin: JSON.stringify(system), env: withoutExtensions(name), files };
        return (await this.#run(runner, { script: "call_backend.py", ...request })).files;
      } finally {
        await runner.close();
      }
    };
    const builder = new Builder(this.#resolver, this.#supply, this.#signal, [...this.#waiting, name]);
    const resolution = new Resolution(resolver, this.#supply, builder);
    const firstTools = await this.#tools(resolution, system.requires, pins);
    const more = parseRequires((await callBackend("requires", firstTools))["requires.json"]);
    const tools = await this.#tools(resolution, [...system.requires, ...more], pins);
    const built = Object.entries(await callBackend("wheel", tools)).find(([path]) => /^dist\/.*\.whl$/.test(path));
    if (!built) throw new Unbuildable("its build gave no wheel");

    const repacking = { argv: ["built.zip", name, version], files: { "built.zip": built[1] } };
    const repacked = await this.#run(resolver, { script: "repack.py", ...repacking });
    const [wheelFile, bytes] = Object.entries(repacked.files)[0] as [string, Uint8Array];
    const wheelPath = join(this.#supply.newFolder(), basename(wheelFile));
    writeFileSync(wheelPath, bytes);
    const builtWith = tools.map(({ wheel }) => `${wheel.name}==${wheel.version}`).sort();
    return { ...(await openFetched(wheelPath)), source: { file, sha256, builtWith } };
  }

  async #tools(resolution: Resolution, requires: string[], pins: readonly string[]): Promise<Chosen[]> {
    const requests = [
      ...requires.map((requirement) => ({ requirement })),
      ...pins.map((requirement) => ({ requirement, constraint: true })),
    ];
    const outcome = await resolution.resolve(requests, this.#signal);
    if (Array.isArray(outcome)) return outcome;
    const why = explain(outcome, requests, resolution.obstacles, this.#supply, "the build");
    throw new Unbuildable(`its build tools cannot be had. ${why.replace(/\.$/, "")}`);
  }

  async #run(runner: Runner, request: RunRequest): Promise<RunResult> {
    const result = await runner.run({ skill: "builder", ...request, signal: this.#signal });
    this.#signal?.throwIfAborted();
    if (result.ok) return result;
    throw new Unbuildable(causeOf(result));
  }
}

function parseRequires(bytes: Uint8Array | undefined): string[] {
  try {
    return requiresSchema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    throw new Unbuildable("its build did not say which tools it needs");
  }
}

/** A build prints pages. Its last line, and the programs that it tried to start, say the most. */
function causeOf({ error, stdout, stderr, refused, exitCode }: RunResult & { ok: false }): string {
  const lastLine = (stderr.trim() || stdout.trim()).split("\n").findLast((line) => /\w/.test(line));
  const said = (exitCode !== null && lastLine) || error.message.split("\n", 1).join();
  const programs = refused.flatMap(({ kind, target }) => (kind === "subprocess" && target ? [target] : []));
  const tried = programs.length > 0 ? ` (it tried to start ${programs.join(", ")})` : "";
  return (said.trim().slice(0, 300).replace(/\.$/, "") + tried).replace(/\p{Cc}/gu, " ");
}
