/** What a cell adds to an ordinary run: its job starts from a state, and its outcome becomes the next one. */

import type { Outcome } from "../contract/backend.ts";
import type { Captured, Resumed } from "../contract/cell.ts";
import type { Job } from "../contract/job.ts";
import type { Packages } from "../contract/packages.ts";
import { invalid, Refusal } from "../contract/refusal.ts";
import type { RunRequest, RunResult } from "../contract/types.ts";
import { tooMuchInput } from "../files/budget.ts";
import { bytesOf, concat } from "../files/bytes.ts";
import { keptIn, newWorkspaceId } from "../files/kept.ts";
import { foldersOf, TMP, WORK } from "../files/paths.ts";
import { FIXED_TIME_MS } from "../files/times.ts";
import { type Chunk, NoRoom, newChunkId } from "../states/chunks.ts";
import { Counted } from "../states/counted.ts";
import { Editor } from "../states/editor.ts";
import { contentOf, type Edit, type Edits, FIELDS, Files } from "../states/files.ts";
import { type CellRecord, Step, type Summary, summaryOf } from "../states/history.ts";
import { OUTSIDE, type Outside } from "../states/outside.ts";
import { Contents, type Memory } from "../states/state.ts";
import { Supply } from "../states/supply.ts";
import { withhold } from "../states/withheld.ts";
import { addCellFields, takeEnd } from "./cell-result.ts";
import { MISFIT } from "./failure.ts";
import type { Run } from "./platform.ts";
import type { Inputs } from "./request.ts";

export interface CellOptions {
  from: Contents | undefined;
  /** For a rebuild: what the history says entered before this cell. */
  recorded?: Pick<CellRecord, "inodes"> & { edits: Edits[] };
  /** Nothing runs. The result only tells whether the state fits. */
  probe?: boolean;
}

const digests = new WeakMap<Packages, string[]>();
const NONE: string[] = [];

function digestsOf(packages: Packages | undefined): string[] {
  if (!packages) return NONE;
  const all = digests.get(packages) ?? [...packages.wheels, ...(packages.fonts ?? [])].map(({ digest }) => digest);
  digests.set(packages, all);
  return all;
}

/** `execute` calls `begin` and `end`. It holds all that it makes until it is released. */
export class CellRun extends Counted {
  /** The state that it leaves, unless that is the one that it was given. */
  left: Contents | undefined;
  summary: Summary | undefined;
  /** Whether the given state's memory is of another runtime, or needs wheels that are gone. */
  misfit = false;
  readonly #options: CellOptions;
  #run!: Run;
  #editor!: Editor;
  #supply!: Supply;
  /** The files as the cell finds them, and the edits that made them of the state's. */
  #files!: Files;
  #edits: Edits[] = [];
  #stdin: Uint8Array[] = [];
  #request!: CellRecord["request"];

  constructor(options: CellOptions) {
    super([options.from]);
    this.#options = options;
  }

  get isProbe(): boolean {
    return this.#options.probe === true;
  }

  get isRebuild(): boolean {
    return this.#options.recorded !== undefined;
  }

  #keep = (bytes: Uint8Array, id?: number): Chunk =>
    this.#run.platform.home.store.add(bytes, this.#run.request.caller ?? "", this, id);

  /** Throws a `Refusal`. */
  begin(run: Run, inputs: Inputs, job: Job): void {
    const { from, recorded, probe } = this.#options;
    const outside = (run.request as { [OUTSIDE]?: Outside })[OUTSIDE];
    this.#run = run;
    const cell = "source" in job.entry ? job.entry.source : "";
    this.#request = { cell, skill: job.skill, argv: job.argv, env: { ...inputs.env }, cwd: job.cwd };
    this.#editor = new Editor(Math.max(from?.memory?.paused.inodes ?? 0, recorded?.inodes ?? 0), this.#keep);
    this.#files = from?.files ?? new Files();
    const resumed = from && this.#resume(from.memory, digestsOf(job.packages));
    try {
      for (const edits of recorded?.edits ?? []) this.#enter(edits);
      if (outside) {
        const files = outside.edits.map(([path, entry]) => this.#editor.fromOutside(this.#files.files, path, entry));
        this.#enter({ files, tmpFiles: (outside.tmpRemoved ?? []).map((path) => [path, undefined]) });
      }
      this.#enter(this.#editsOf(run.request, inputs));
    } catch (error) {
      throw error instanceof NoRoom ? new Refusal("memory_limit", error.message) : error;
    }
    if (this.#files.bytes > run.limits.inputBytes) invalid(tooMuchInput(run.limits));
    if (resumed?.process.hardLinks.length) resumed.process.hardLinks = this.#unedited(resumed.process.hardLinks);

    const [files, editor, maxReadBytes] = [this.#files, this.#editor, run.limits.inputBytes];
    this.#supply = new Supply({
      files,
      editor,
      outside,
      maxReadBytes,
      parts: from?.memory?.parts ?? [],
      keep: this.#keep,
    });
    job.cell = {
      from: resumed,
      inodes: editor.inodes,
      newPart: probe ? undefined : newChunkId(),
      supply: this.#supply,
    };
    job.files = files.files;
    job.tmpFiles = files.tmpFiles;
    job.workspace = from?.lineage ?? newWorkspaceId();
    job.inputTimeMs = Date.parse(job.now);
    if (job.stdin instanceof Uint8Array) this.#stdin.push(job.stdin);
    else job.stdin = noting(job.stdin, this.#stdin);
  }

  #resume(memory: Memory | undefined, wheels: readonly string[]): Resumed {
    this.misfit = !memory || (memory.wheels !== wheels && !memory.wheels.every((digest) => wheels.includes(digest)));
    if (!memory || this.misfit) throw new Refusal("crashed", MISFIT);
    const { paused, parts, buffers, baseWheels } = memory;
    return {
      ...paused,
      process: { ...paused.process, contents: buffers.map(({ bytes }) => bytes) },
      parts: parts.map(({ id }) => id),
      baseWheels: baseWheels.length === wheels.length ? undefined : [...baseWheels],
    };
  }

  #enter(edits: Edits): void {
    if (edits.files.length + edits.tmpFiles.length > 0) this.#edits.push(edits);
    this.#files = this.hold(this.#files.with(edits));
  }

  /** A workspace's files are not laid over the state's, but take their place. */
  #editsOf(request: RunRequest, inputs: Inputs): Edits {
    const edits: Edits = { files: [], tmpFiles: [] };
    const withheld = this.#options.from?.withheld ?? [];
    for (const field of FIELDS) {
      const tree = this.#files[field];
      edits[field] = this.#editor.layOver(tree, inputs[field], inputs.inputTimeMs ?? FIXED_TIME_MS);
      if (!request.replaceFiles && !keptIn(request[field])) continue;
      const gone = [...tree.keys()].filter((path) => !inputs[field].has(path));
      const needed = gone.length > 0 ? foldersOf([...inputs[field].keys(), ...withheld]) : undefined;
      for (const path of gone) if (!needed?.has(path)) edits[field].push([path, undefined]);
      // The workspace was never given those, so what it has of them is older.
      if (field === "files" && withheld.length > 0)
        edits.files = edits.files.filter(([path]) => !withheld.includes(path));
    }
    return edits;
  }

  /** A name that has been given another file is no longer a hard link. */
  #unedited(hardLinks: string[][]): string[][] {
    const under = (top: string, edits: Edit[]): string[] => edits.map(([path]) => `${top}/${path}`);
    const edited = new Set(
      this.#edits.flatMap(({ files, tmpFiles }) => [...under(WORK, files), ...under(TMP, tmpFiles)]),
    );
    return hardLinks.map((paths) => paths.filter((path) => !edited.has(path)));
  }

  /** Makes the result with `judge`, and the next state. A state that cannot be kept fails the cell. */
  end(outcome: Outcome, job: Job, judge: () => RunResult): RunResult {
    const { captured, ending } = outcome;
    const { value, withheld } = takeEnd(outcome);
    this.misfit = ending.kind === "crashed" && ending.cause === "misfit";
    // What the cell read of the host's folder is freed only through something that holds its files.
    this.hold(new Counted(Array.from(this.#supply.found.values(), contentOf)));
    if (!captured) return judge();
    // The next cell opens its pipes and nameless files again, within this limit.
    if (captured.process.contents.reduce((bytes, { length }) => bytes + length, 0) > this.#run.limits.fileBytes) {
      outcome.ending = { kind: "limit", limit: "fileBytes" };
      return judge();
    }
    try {
      const files = this.#filesLeft(outcome, captured);
      const memory = this.#memoryLeft(captured, job);
      withhold(outcome, withheld, this.#options.from?.withheld ?? [], files.files);
      const result = addCellFields(judge(), value, withheld, files.tmpFiles);
      const history = this.#historyWith(result, outcome, job);
      this.left = this.hold(new Contents({ lineage: job.workspace as number, memory, files, withheld, history }));
      return result;
    } catch (error) {
      if (!(error instanceof NoRoom)) throw error;
      outcome.ending = { kind: "limit", limit: error.limit };
      return judge();
    }
  }

  #filesLeft(outcome: Outcome, { changes }: Captured): Files {
    this.#enter({ files: [...this.#supply.found], tmpFiles: [] });
    const found = this.#files;
    const [files, tmpFiles] = FIELDS.map((field) => this.#editor.left(found[field], changes[field], outcome[field]));
    const left = this.hold(found.with({ files, tmpFiles } as Edits));
    if (left.bytes > this.#run.limits.inputBytes) throw new NoRoom("stateFiles", this.#run.limits);
    return left;
  }

  #memoryLeft({ keptParts, part, base, process, times, draws, inodes }: Captured, job: Job): Memory {
    const [before, wheels] = [this.#options.from?.memory, digestsOf(job.packages)];
    return {
      paused: { base, process: { ...process, contents: [] }, times, draws, inodes },
      parts: [...(before?.parts.slice(0, keptParts) ?? []), this.#keep(part, job.cell?.newPart)],
      buffers: process.contents.map((bytes) => this.#keep(bytes)),
      wheels,
      baseWheels: before?.baseWheels ?? wheels,
    };
  }

  #historyWith(result: RunResult, { tmpFiles }: Outcome, job: Job): Step | undefined {
    const { from } = this.#options;
    const { platform, limits } = this.#run;
    if (from && !from.history) return undefined;
    this.summary = summaryOf(result, tmpFiles, platform.digest);
    const record: CellRecord = {
      request: this.#request,
      replay: result.replay as CellRecord["replay"],
      inodes: job.cell?.inodes as number,
      summary: this.summary,
    };
    const stdin = concat(this.#stdin);
    const [json, input] = [
      this.#keep(bytesOf(JSON.stringify(record))),
      stdin.length > 0 ? this.#keep(stdin) : undefined,
    ];
    const step = this.hold(new Step(from?.history, json, input, this.#edits, this.#supply.readBytes));
    return step.bytes > limits.historyBytes ? undefined : step;
  }
}

async function* noting(stream: AsyncIterable<Uint8Array>, parts: Uint8Array[]): AsyncIterable<Uint8Array> {
  for await (const part of stream) {
    parts.push(bytesOf(part));
    yield part;
  }
}
