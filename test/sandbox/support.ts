import { SharedMonitor } from "../../src/backends/wasm/shared-monitor.ts";
import { memorySource } from "../../src/files/source.ts";
import { compileTracked, openImage } from "../../src/image/store.ts";
import { loadImage } from "../../src/image/stored.ts";
import { defaultLimits } from "../../src/index.ts";
import { Sandbox } from "../../src/sandbox/engine/sandbox.ts";
import { text } from "../support.ts";

const stored = await openImage();
export const image = loadImage(stored);
export const trackedModule = await compileTracked(stored);

/** A sandbox on this thread. A tracked one starts each new script with the barrier. */
export function localSandbox({ tracked = false, precompiled = true } = {}) {
  const sandbox = new Sandbox(precompiled ? image : { ...image, readCode: undefined }, defaultLimits);
  if (tracked) sandbox.tracked = trackedModule;
  const monitor = SharedMonitor.allocate(defaultLimits.outputBytes);
  const run = (source: string) => {
    const { ending } = sandbox.run(
      {
        skill: "local",
        root: "",
        script: "main.py",
        module: undefined,
        argv: [],
        stdin: new Uint8Array(),
        env: {},
        files: new Map(),
        timeoutMs: 20_000,
        now: "2026-01-01T00:00:00.000Z",
        seed: 0,
        entropy: "fixed",
      },
      memorySource(new Map([["main.py", new TextEncoder().encode(source)]])),
      monitor,
    );
    const { stdout, stderr } = monitor.recorded();
    return { ending, stdout: text(stdout), stderr: text(stderr) };
  };
  return { sandbox, run };
}
