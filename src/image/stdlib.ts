import { deflateSync, strFromU8, strToU8, unzipSync } from "fflate";
import type { Manifest, Span, StdlibFolder } from "../sandbox/machine/image.ts";
import { errorNumbers } from "./errno.ts";
import { concat } from "./wasm/binary.ts";

/** The function in `guest/_skillcell/compat/` that each stdlib module calls on itself, once it has loaded. */
const patches = {
  "argparse.py": "speed.argparse",
  "asyncio/selector_events.py": "concurrency.event_loop",
  "asyncio/unix_events.py": "processes.child_watcher",
  "concurrent/futures/_base.py": "concurrency.futures",
  "concurrent/futures/process.py": "concurrency.process_pool",
  "concurrent/futures/thread.py": "concurrency.thread_pool",
  "csv.py": "data.csv",
  "dataclasses.py": "speed.dataclasses",
  "gettext.py": "data.gettext",
  "hashlib.py": "data.hashlib",
  "locale.py": "data.locale",
  "multiprocessing/context.py": "concurrency.multiprocessing",
  "multiprocessing/pool.py": "concurrency.pool",
  "platform.py": "processes.platform",
  "queue.py": "concurrency.queue",
  "random.py": "data.random",
  "re/__init__.py": "speed.re",
  "selectors.py": "concurrency.selectors",
  "socket.py": "network.socket",
  "ssl.py": "network.ssl",
  "subprocess.py": "processes.subprocess",
  "uuid.py": "processes.uuid",
  "shutil.py": "processes.shutil",
  "webbrowser.py": "processes.webbrowser",
  "zoneinfo/__init__.py": "data.zoneinfo",
  "zoneinfo/_common.py": "data.zone_packages",
};

/** Pyodide's own bridge. */
const leftOut = /^(_?pyodide|site-packages)|\/$/;

export interface StdlibInputs {
  /** Pyodide's `python_stdlib.zip`. */
  stdlibZip: Uint8Array;
  /** A zip of TZif files. */
  zonesZip: Uint8Array;
  /** `sandbox/guest/`, by relative path. */
  guest: Record<string, Uint8Array>;
}

/** Appends to a file, and says where each part went. */
export class Pack {
  readonly #parts: Uint8Array[] = [];
  #length = 0;

  add(bytes: Uint8Array): Span {
    this.#parts.push(bytes);
    this.#length += bytes.length;
    return [this.#length - bytes.length, bytes.length];
  }

  finish(): Uint8Array {
    return concat(this.#parts);
  }
}

/** Everything under `/lib/python3.14`: its index, and `sources.bin`. */
export function packStdlib(
  { stdlibZip, zonesZip, guest }: StdlibInputs,
  symbols: object,
): [Manifest["stdlib"], Uint8Array] {
  const files = { ...unzipSync(stdlibZip, { filter: ({ name }) => !leftOut.test(name) }), ...guest };
  for (const [name, content] of Object.entries(unzipSync(zonesZip))) files[`_skillcell/zoneinfo/${name}`] = content;
  files["_skillcell/errno.json"] = strToU8(JSON.stringify(errorNumbers));
  files["_skillcell/symbols.json"] = strToU8(JSON.stringify(symbols));
  for (const [path, patch] of Object.entries(patches)) {
    const [file, name] = patch.split(".");
    const call = `__import__("_skillcell.compat.${file}", fromlist=["${name}"]).${name}`;
    files[path] = strToU8(`${strFromU8(files[path] as Uint8Array)}\n${call}(__import__("sys").modules[__name__])\n`);
  }

  const index: Manifest["stdlib"] = { "": { files: {}, folders: [] } };
  const locate = (path: string): [StdlibFolder, string] => {
    const slash = path.lastIndexOf("/");
    const folder = path.slice(0, Math.max(slash, 0));
    if (!index[folder]) {
      const [parent, name] = locate(folder);
      parent.folders.push(name);
      index[folder] = { files: {}, folders: [] };
    }
    return [index[folder], path.slice(slash + 1)];
  };
  const pack = new Pack();
  for (const path of Object.keys(files).sort()) {
    const content = files[path] as Uint8Array;
    const [folder, name] = locate(path);
    folder.files[name] = { size: content.length, source: pack.add(deflateSync(content, { level: 9 })) };
  }
  return [index, pack.finish()];
}
