import { type Input, InputTree } from "../kernel/fs/inputs.ts";
import type { Given, Kernel } from "../kernel/kernel.ts";
import { saveProcess } from "../kernel/saving.ts";
import { noDependencies } from "./dependencies.ts";
import { Reads } from "./reads.ts";

/** What these give follows from the mounted files, or from what the recorder notes. They leave nothing outside a process. */
const HARMLESS = new Set([
  ...["__syscall_openat", "__syscall_faccessat", "__syscall_readlinkat", "__syscall_getdents64", "__syscall_getcwd"],
  ...["__syscall_stat64", "__syscall_lstat64", "__syscall_fstat64", "__syscall_newfstatat"],
  ...["__syscall_fcntl64", "__syscall_ioctl", "_try_fcntl64", "__syscall_getuid32_js"],
  ...["fd_read", "fd_pread", "fd_write", "fd_seek", "fd_fdstat_get", "fd_close"],
  ...["_Py_CheckEmscriptenSignals_Helper", "watch", "emscripten_resize_heap", "clock_res_get"],
  ...["_tzset_js", "_gmtime_js", "_localtime_js", "_timegm_js", "_mktime_js"],
  ...["ffi_closure_alloc_js", "ffi_closure_free_js"],
  ...["request bytecode", "request fragment", "request present", "request move", "request zone"],
]);
/** Harmless in a package's import alone, since a script could read C's own copy of the variables through them. */
const LINKING = new Set([
  "_dlopen_js",
  "_dlsym_js",
  "ffi_call_js",
  "ffi_prep_closure_loc_js",
  "request library",
  "request place",
]);
const MAX_ABSENT = 100;

/**
 * Watches imports that run ahead of any request. It notes what they depend on, and stops them as `private` at the first
 * system call or request that is not known to be harmless. Each run then does that import for itself.
 */
export class Recorder {
  readonly dependencies = noDependencies();
  readonly reads = new Reads();
  readonly #forPackages: boolean;
  #kernel!: Kernel;
  /** The process as it began. */
  #fresh = "";
  /**
   * The guest vouches for some well-known packages, which salt a hash table, say. What they are given is the same for
   * everyone, so a wheel that excuses itself harms only the runs that import it.
   */
  #excused = false;

  constructor(forPackages: boolean) {
    this.#forPackages = forPackages;
  }

  /** What stands in for a request. The two writable folders are empty, and note which names are looked for. */
  given(mounts: Given["mounts"]): Pick<Given, "mounts" | "files" | "tmpFiles"> {
    const { absent } = this.dependencies;
    const watched = (folder: string): InputTree => {
      const tree = new InputTree();
      tree.entries.get = (name): Input | undefined => {
        const path = `${folder}/${name}`;
        if (!absent.includes(path) && absent.push(path) > MAX_ABSENT) this.stop();
        return undefined;
      };
      return tree;
    };
    return { mounts: this.reads.noting(mounts, this.stop), files: watched("/work"), tmpFiles: watched("/tmp") };
  }

  watch(kernel: Kernel): void {
    this.#kernel = kernel;
    this.#excused = false;
    this.#fresh = describe(kernel);
  }

  readonly admit = (_: Kernel, name: string): void => {
    if (this.#forPackages && name === "request excuse") this.#excused = true;
    else if (name === "request watch_again") this.#excused = false;
    else if (name === "request private") this.stop();
    else if (this.#excused) return;
    else if (name === "__syscall_getcwd") this.dependencies.knowsFolder = true;
    else if (name === "request zone") this.dependencies.knowsZone = true;
    else if (!HARMLESS.has(name) && !(this.#forPackages && LINKING.has(name))) this.stop();
  };

  readonly stop = (): never => this.#kernel.stop({ kind: "private" });

  /** Stops the imports if they have left anything outside the interpreter's memory, which is all that is kept. */
  checkNothingLeft(): void {
    const { volume, starved, run } = this.#kernel;
    const isClean = volume.work.empty && volume.tmp.empty && run.silent && !starved;
    if (!isClean || describe(this.#kernel) !== this.#fresh) this.stop();
  }
}

/** All that a process holds, but for the time, which each run starts anew. */
const describe = (kernel: Kernel): string => JSON.stringify(saveProcess(kernel));
