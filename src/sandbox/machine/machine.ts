import type { Build, Placed, Snapshot } from "./image.ts";
import { GuestMemory, PAGE_BYTES, type Patch } from "./memory.ts";

/** The functions of the interpreter that the host calls. The linker removes all other exports. */
export const guestExports = [
  "__wasm_call_ctors",
  "memalign",
  "sbrk",
  "__dl_seterr",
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

export type { Build };

/** The call table's greatest size. */
export const MAX_SLOTS = 262_144;
/** An engine may keep a copy of the call table for each library. This bounds the slots of them all. */
const MAX_COPIED_SLOTS = 16_000_000;
/** A patch that is wanted again this many times running is likely to be wanted many more. */
const STREAK = 8;

interface Instance {
  build: Build;
  guest: Guest;
  table: WebAssembly.Table;
  /** Every mutable global. The last counts down to the next tick. */
  globals: WebAssembly.Global[];
}

/**
 * One interpreter: a linear memory, and the code that runs on it.
 *
 * Its whole state is that memory and the interpreter's mutable globals, for the linker leaves no instruction that writes
 * a table, and leaves a library nothing of its own.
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
  #lastPatch: Patch | undefined;
  #streak = 0;
  /** The libraries that it has beyond its snapshot's. */
  readonly #added: Placed[] = [];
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

  get table(): WebAssembly.Table {
    return this.#instance.table;
  }

  /** Whether it has any library. */
  get linked(): boolean {
    return this.#added.length > 0 || Boolean(this.snapshot.libraries?.length);
  }

  /** Neither memory nor a table can shrink, so a machine that has grown is thrown away. */
  get grown(): boolean {
    return this.memory.size > this.snapshot.size || this.#added.length > 0;
  }

  /** Readies the interpreter, as it is, for calls into `build` that see `kernel`. */
  enter(build: Build, kernel: Kernel): void {
    this.kernel = kernel;
    this.#patch = undefined;
    this.#instance = this.instantiate(build);
    this.snapshot.globals.forEach((value, index) => {
      (this.globals[index] as WebAssembly.Global).value = value;
    });
    if (this.#dirty !== "anywhere") this.#dirty = build.tracked ? "marked" : "anywhere";
  }

  /** Resets, then applies a patch. It does nothing if that was the last thing done. */
  resetTo(patch: Patch): void {
    if (this.#patch === patch) return;
    this.#streak = patch === this.#lastPatch ? this.#streak + 1 : 0;
    if (!this.#restore(patch)) this.memory.apply(patch, this.#streak >= STREAK && this.#dirty !== "anywhere");
    this.#dirty = "marked";
    this.#patch = this.#lastPatch = patch;
  }

  reset(): void {
    this.#restore();
    this.#dirty = "no";
    this.#patch = this.#lastPatch = undefined;
  }

  /** Returns whether `patch` is still applied. */
  #restore(patch?: Patch): boolean {
    if (this.grown) throw new Error("A machine that has grown cannot be reset.");
    if (this.#dirty === "anywhere") this.memory.restoreAll();
    return this.#dirty === "marked" && this.memory.restoreMarked(patch);
  }

  instantiate(build: Build): Instance {
    const { module } = build;
    let instance = this.#instances.get(module);
    if (!instance) {
      const { exports } = new WebAssembly.Instance(module, { host: { ...this.#imports, memory: this.memory.wasm } });
      const globals = Object.values(exports).filter((value) => value instanceof WebAssembly.Global);
      instance = { build, guest: exports as Guest, globals, table: exports.table as WebAssembly.Table };
      this.#link(instance, this.snapshot.libraries ?? []);
      this.#instances.set(module, instance);
    }
    return instance;
  }

  /** Puts a library's functions at the end of the call table, if it is new and there is room. None of its code runs. */
  add(placed: Placed): boolean {
    const slots = this.table.length + placed.library.slots;
    const paths = [...(this.snapshot.libraries ?? []), ...this.#added].map(({ library }) => library.path);
    if (paths.includes(placed.library.path)) return false;
    if (slots > MAX_SLOTS || slots * (paths.length + 1) > MAX_COPIED_SLOTS) return false;
    this.#added.push(placed);
    this.#link(this.#instance, [placed]);
    return true;
  }

  #link({ build, guest, table }: Instance, libraries: readonly Placed[]): void {
    if (libraries.length === 0) return;
    let slot = table.grow(libraries.reduce((slots, { library }) => slots + library.slots, 0));
    const shared = { ...guest, memory: this.memory.wasm, watch: this.#imports.watch as Imports[string] };
    for (const { library, base, cells } of libraries) {
      new WebAssembly.Instance(library.moduleFor(build), { host: { ...shared, base, cells, slot } });
      slot += library.slots;
    }
  }

  /** The interpreter's state between two calls, with `slack` bytes of free heap above it. Its memory is `parts`. */
  capture(slack: number): Omit<Snapshot, "readMemory" | "globals" | "dispatch"> & { parts: Uint8Array[] } {
    const { layout, libraries = [] } = this.snapshot;
    const heapEnd = (): number => Math.min(Math.max(this.guest.sbrk(0) >>> 0, layout.stackHigh), this.memory.size);
    // With the heap's holes filled, a run's objects lie side by side, and fewer cards need restoring.
    const oldEnd = heapEnd();
    for (const size of [4096, 8]) {
      for (let left = oldEnd / size; left > 0 && (this.guest.memalign(8, size) - 1) >>> 0 < oldEnd - 1; left--);
    }
    // Nothing is on the stack now, and the card table and the heap past the break are meant to be zero.
    const end = heapEnd();
    const segments: Snapshot["segments"] = [
      [0, layout.cards],
      [layout.arities, layout.arities + this.table.length],
      [layout.stackHigh, end],
    ];
    return {
      layout,
      size: Math.ceil((end + slack) / PAGE_BYTES) * PAGE_BYTES,
      segments,
      parts: segments.map(([from, to]) => this.memory.read(from, to - from)),
      libraries: [...libraries, ...this.#added],
    };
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
