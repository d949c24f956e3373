import type { Snapshot } from "./image.ts";
import { GuestMemory, type Patch } from "./memory.ts";

/** The functions of the interpreter that the host calls. The linker removes all other exports. */
export const guestExports = [
  "__wasm_call_ctors",
  "memalign",
  "sbrk",
  "Py_InitializeEx",
  "PyRun_SimpleString",
  "PyImport_ImportModule",
  "PyObject_GetAttrString",
  "PyObject_CallNoArgs",
  "PyObject_CallOneArg",
  "PyBytes_FromStringAndSize",
  "PyBytes_AsString",
  "PyBytes_Size",
  "PyErr_GetRaisedException",
  "PyErr_SetInterruptEx",
  "PyGILState_Ensure",
  "PyGILState_Release",
  "PyThreadState_Get",
  "PyUnstable_ThreadState_SetStackProtection",
] as const;

export type Guest = Record<(typeof guestExports)[number], (...args: number[]) => number>;

export type Imports = Record<string, (...args: (number | bigint)[]) => unknown>;

export interface Build {
  module: WebAssembly.Module;
  /** Whether it has the write barrier. */
  tracked: boolean;
}

interface Instance {
  guest: Guest;
  /** Every mutable global. The last counts down to the next tick. */
  globals: WebAssembly.Global[];
}

/**
 * One interpreter: a linear memory, and the code that runs on it.
 *
 * Its whole state is that memory and the mutable globals, for the linker leaves no instruction that writes a table.
 * `reset` and `enter` put them back, so a run starts from the snapshot, whatever the last one did.
 */
export class Machine<Kernel = unknown> {
  readonly snapshot: Snapshot;
  readonly memory: GuestMemory;
  /** The operating system of the call in progress. */
  kernel!: Kernel;
  #instance!: Instance;
  #dirty: "no" | "marked" | "anywhere" = "no";
  #patch: Patch | undefined;
  readonly #instances = new Map<WebAssembly.Module, Instance>();
  readonly #imports: Imports;

  constructor(snapshot: Snapshot, maxBytes: number, bind: (machine: { readonly kernel: Kernel }) => Imports) {
    this.#imports = bind(this);
    this.snapshot = snapshot;
    this.memory = new GuestMemory(snapshot, maxBytes);
  }

  get guest(): Guest {
    return this.#instance.guest;
  }

  get globals(): readonly WebAssembly.Global[] {
    return this.#instance.globals;
  }

  get fuel(): WebAssembly.Global {
    return this.globals.at(-1) as WebAssembly.Global;
  }

  /** WebAssembly memory cannot shrink, so a machine that has grown is thrown away. */
  get grown(): boolean {
    return this.memory.size > this.snapshot.size;
  }

  /** Readies the interpreter, as it is, for calls into `build` that see `kernel`. */
  enter({ module, tracked }: Build, kernel: Kernel): void {
    this.kernel = kernel;
    this.#patch = undefined;
    this.#instance = this.instantiate(module);
    this.snapshot.globals.forEach((value, index) => {
      (this.globals[index] as WebAssembly.Global).value = value;
    });
    if (this.#dirty !== "anywhere") this.#dirty = tracked ? "marked" : "anywhere";
  }

  /** Resets, then applies a patch. It does nothing if that was the last thing done. */
  resetTo(patch: Patch): void {
    if (this.#patch === patch) return;
    this.reset();
    this.memory.apply(patch);
    this.#dirty = "marked";
    this.#patch = patch;
  }

  reset(): void {
    if (this.grown) throw new Error("A machine that has grown cannot be reset.");
    if (this.#dirty === "marked") this.memory.restoreMarked();
    else if (this.#dirty === "anywhere") this.memory.restoreAll();
    this.#dirty = "no";
    this.#patch = undefined;
  }

  instantiate(module: WebAssembly.Module): Instance {
    let instance = this.#instances.get(module);
    if (!instance) {
      const { exports } = new WebAssembly.Instance(module, { host: { ...this.#imports, memory: this.memory.wasm } });
      const globals = Object.values(exports).filter((value) => value instanceof WebAssembly.Global);
      instance = { guest: exports as Guest, globals };
      this.#instances.set(module, instance);
    }
    return instance;
  }

  /** Calls the guest's dispatcher with a message, and returns the address of the object that it answers with. */
  send(message: Uint8Array): number {
    const bytes = this.guest.PyBytes_FromStringAndSize(0, message.length);
    if (bytes === 0) return 0;
    this.memory.write(this.guest.PyBytes_AsString(bytes), message);
    return this.guest.PyObject_CallOneArg(this.snapshot.dispatch, bytes);
  }

  /** Like `send`, from wherever the guest has got to: in a system call it has let go of its lock. */
  interject(message: Uint8Array): number {
    const lock = this.guest.PyGILState_Ensure();
    const answer = this.send(message);
    this.guest.PyGILState_Release(lock);
    return answer;
  }

  /** A view of the content of a `bytes` object. */
  bytesOf(object: number): Uint8Array {
    return this.memory.read(this.guest.PyBytes_AsString(object), this.guest.PyBytes_Size(object));
  }
}
