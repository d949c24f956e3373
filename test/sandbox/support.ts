import { concat } from "../../src/files/bytes.ts";
import { memorySource } from "../../src/files/source.ts";
import { compileTracked, openImage } from "../../src/image/store.ts";
import { loadImage } from "../../src/image/stored.ts";
import { defaultLimits } from "../../src/index.ts";
import { Journal } from "../../src/sandbox/engine/journal.ts";
import { Machines } from "../../src/sandbox/engine/machines.ts";
import { Sandbox } from "../../src/sandbox/engine/sandbox.ts";
import { InputTree } from "../../src/sandbox/kernel/fs/inputs.ts";
import { text } from "../support.ts";

const stored = await openImage();
export const image = loadImage(stored);
export const trackedModule = await compileTracked(stored);

export const newMachines = (limits = defaultLimits) =>
  new Machines(image.manifest.snapshot, image.readMemory, limits.memoryBytes);

/** A sandbox on this thread. A tracked one starts each new script with the barrier. */
export function localSandbox({
  tracked = false,
  precompiled = true,
  wheels = undefined,
  store = undefined,
  caching = true,
  limits = defaultLimits,
} = {}) {
  const sandbox = new Sandbox(precompiled ? image : { ...image, readCode: undefined }, limits, store);
  if (tracked) sandbox.builds.tracked = trackedModule;
  sandbox.caching = caching;
  const run = (source: string, ask = () => undefined, { timeoutMs = 20_000, beside = {}, ...request } = {}) => {
    const files = Object.entries({ "main.py": source, ...beside }).map(([path, text]) => [path, Buffer.from(text)]);
    const written = { 1: [], 2: [], 3: [], 4: [] };
    const monitor = { write: (track, bytes) => written[track].push(bytes.slice()), ask, aborted: () => false };
    const journal = new Journal(monitor, timeoutMs);
    const job = {
      entry: { kind: "script", path: "main.py" },
      skill: "local",
      mounts: { "/skills/local": memorySource(new Map(files)), ...(wheels && { "/packages": wheels }) },
      argv: [],
      stdin: new Uint8Array(),
      env: {},
      files: InputTree.NONE,
      tmpFiles: InputTree.NONE,
      now: "2026-01-01T00:00:00.000Z",
      seed: 0,
      entropy: "fixed",
      ...request,
    };
    let report = sandbox.run(job, journal);
    while (!report) report = sandbox.run(job, journal);
    sandbox.tidy();
    const changes = report.files?.length ? { files: report.files.map(([path, bytes]) => [path, text(bytes)]) } : {};
    return { ending: report.ending, ...changes, stdout: text(concat(written[1])), stderr: text(concat(written[2])) };
  };
  return { sandbox, run };
}

export const IMPORTS = "import atexit, copy, datetime, io, os, random, secrets, signal, subprocess, sys, time, uuid\n";

/** One of several requests that differ in all that a script can see. */
export function request(n: number) {
  const [files, tmpFiles] = [new InputTree(), new InputTree()];
  for (const tree of [files, tmpFiles]) tree.set(`in${n}`, Buffer.from(`${n}`));
  const now = `202${n}-01-01T00:00:00.000Z`;
  return {
    inputTimeMs: n,
    argv: [`arg${n}`],
    stdin: Buffer.from(`${n}`),
    seed: n,
    entropy: `${n}`,
    now,
    files,
    tmpFiles,
  };
}
