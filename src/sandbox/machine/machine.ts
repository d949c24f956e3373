import { between, type Checkpoint, ownBytes, packRanges } from "./checkpoint.ts";
import { type Build, type Library, type Placed, readFrom, type Snapshot } from "./image.ts";
import { GuestMemory, PAGE_BYTES } from "./memory.ts";

/** The functions of the interpreter that the host calls. The linker removes all other exports. */
export const guestExports = [
  "__wasm_call_ctors",
  "memalign",
  "sbrk",
  "putenv",
  "Py_InitializeEx",
  "PyRun_SimpleString",
  "PyImport_ImportModule",
  "PyObject_GetAttrString",
  "PyObject_CallNoArgs",
  "PyObject_CallOneArg",
  "PyBytes_FromStringAndSize",
  "PyBytes_AsString",
  "PyBytes_Size",
  "Py_DecRef",
  "PyErr_GetRaisedException",
  "PyErr_SetInterruptEx",
  "PyGILState_Ensure",
  "PyGILState_Release",
  "PyThreadState_Get",
  "PyThreadState_EnterTracing",
  "PyThreadState_LeaveTracing",
  "PyUnstable_ThreadState_SetStackProtection",
] as const;

export type Guest = Record<(typeof guestExports)[number], (...args: number[]) => number>;

export type Imports = Record<string, (...args: (number | bigint)[]) => unknown>;

/** The call table's greatest size. pandas, scikit-learn, seaborn and statsmodels together fill 55,000 slots. */
export const MAX_SLOTS = 524_288;
/**
 * An engine may keep a copy of the call table for each library: Node 20 does, at 20 bytes a slot. This bounds the slots
 * of them all. Those four packages bring 250 libraries, and so 14 million.
 */
const MAX_COPIED_SLOTS = 64_000_000;

/** More than the interpreter's own functions fill. */
const OWN_SLOTS = 16_384;

/** Whether a library is new to a machine that has these, and there is room for its functions in the call table. */
export function fitsTable(placed: readonly Placed[], library: Library): boolean {
  const slots = placed.reduce((sum, one) => sum + one.library.slots, OWN_SLOTS + library.slots);
  if (placed.some((one) => one.library.path === library.path)) return false;
  return slots <= MAX_SLOTS && slots * (placed.length + 1) <= MAX_COPIED_SLOTS;
}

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
 * `moveTo` and `enter` put them back, so a run starts from its checkpoint, whatever the last one did.
 */
export class Machine<Kernel = unknown> {
  readonly snapshot: Snapshot;
  readonly memory: GuestMemory;
  /** The operating system of the calls since `enter`. There is none while memory is exactly a checkpoint's. */
  kernel: Kernel | undefined;
  /** The checkpoint that it was last at. */
  at: Checkpoint;
  libraries: readonly Placed[];
  #instance!: Instance;
  /** Whether all that has run since then had the write barrier. */
  #marked = true;
  readonly #instances = new Map<WebAssembly.Module, Instance>();
  readonly #imports: Imports;

  constructor(snapshot: Snapshot, at: Checkpoint, maxBytes: number, bind: (machine: Machine<Kernel>) => Imports) {
    this.snapshot = snapshot;
    this.at = at;
    this.libraries = at.libraries;
    this.memory = new GuestMemory(at, snapshot.layout.cards, maxBytes);
    this.#imports = bind(this);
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

  /** Neither memory nor the call table can shrink, so a machine serves only checkpoints that have the same of both. */
  canMoveTo({ size, libraries }: Checkpoint): boolean {
    const isOurs = ({ library, base, cells }: Placed, index: number): boolean => {
      const ours = this.libraries[index] as Placed;
      return ours.library === library && ours.base === base && ours.cells === cells;
    };
    if (size !== this.memory.size || libraries.length !== this.libraries.length) return false;
    return libraries === this.libraries || libraries.every(isOurs);
  }

  /** Makes every byte of memory a checkpoint's, by copying the parts that can differ. */
  moveTo(checkpoint: Checkpoint): void {
    if (this.at === checkpoint && !this.kernel) return;
    if (!this.canMoveTo(checkpoint)) throw new Error("The machine cannot move to this checkpoint.");
    for (const step of between(this.at, checkpoint)) this.memory.mark(step);
    this.memory.restore(checkpoint, this.#takeWritten());
    this.#arriveAt(checkpoint);
  }

  /** Whether `capture` would be quick, since the write barrier has found the changes. */
  get knowsChanges(): boolean {
    return this.#marked && !this.memory.marksAreForged;
  }

  /**
   * Makes a checkpoint of the interpreter, between two calls. It lies over the one that the machine was at, or over the
   * ancestor of that which `parentFor` chooses.
   */
  capture(parentFor?: (changedBytes: number) => Checkpoint): Checkpoint & { bytes: Uint8Array<ArrayBuffer> } {
    // Much that the barrier marks is as it was, such as a count of references that went up and down again.
    const changedBytes = this.memory.markDifferences(this.at, this.#takeWritten());
    const parent = parentFor?.(changedBytes) ?? this.at;
    for (const step of between(this.at, parent)) this.memory.mark(step);
    const bounds = this.memory.takeMarked();
    const ranges = packRanges(bounds);
    const bytes = new Uint8Array(ownBytes({ ranges }));
    this.memory.gather(bounds, bytes);
    const checkpoint = {
      parent,
      size: this.memory.size,
      ranges,
      bytes,
      read: readFrom(bytes),
      libraries: this.libraries,
    };
    this.#arriveAt(checkpoint);
    return checkpoint;
  }

  /** The starts and ends of what may have been written. */
  #takeWritten(): number[] {
    const bounds = this.knowsChanges ? this.memory.takeMarked() : this.memory.takeAll();
    // The marks are gone. If the host runs out of memory before the machine arrives, all must be restored.
    this.#marked = false;
    return bounds;
  }

  #arriveAt(checkpoint: Checkpoint): void {
    this.at = checkpoint;
    this.kernel = undefined;
    this.#marked = true;
  }

  /** Readies the interpreter, as it is, for calls into `build` that see `kernel`. */
  enter(build: Build, kernel: Kernel): void {
    this.kernel = kernel;
    this.#instance = this.instantiate(build);
    this.snapshot.globals.forEach((value, index) => {
      (this.globals[index] as WebAssembly.Global).value = value;
    });
    this.#marked &&= build.tracked;
  }

  instantiate(build: Build): Instance {
    const { module } = build;
    let instance = this.#instances.get(module);
    if (!instance) {
      const { exports } = new WebAssembly.Instance(module, { host: { ...this.#imports, memory: this.memory.wasm } });
      const globals = Object.values(exports).filter((value) => value instanceof WebAssembly.Global);
      instance = { build, guest: exports as Guest, globals, table: exports.table as WebAssembly.Table };
      this.#link(instance, this.libraries, build);
      this.#instances.set(module, instance);
    }
    return instance;
  }

  /** Puts a library's functions at the end of the call table, if it is new and there is room. None of its code runs. */
  add(placed: Placed): boolean {
    if (!fitsTable(this.libraries, placed.library)) return false;
    this.libraries = [...this.libraries, placed];
    // No run waits for a library to be given the barrier. It goes without, and the instance is then not used again.
    const { build } = this.#instance;
    const isUniform = !build.tracked || placed.library.hasBarrier;
    this.#instances.clear();
    if (isUniform) this.#instances.set(build.module, this.#instance);
    this.#marked &&= isUniform;
    this.#link(this.#instance, [placed], isUniform ? build : undefined);
    return true;
  }

  #link({ guest, table }: Instance, libraries: readonly Placed[], build: Build | undefined): void {
    if (libraries.length === 0) return;
    let slot = table.grow(libraries.reduce((slots, { library }) => slots + library.slots, 0));
    const shared = { ...guest, memory: this.memory.wasm, watch: this.#imports.watch as Imports[string] };
    for (const { library, base, cells } of libraries) {
      new WebAssembly.Instance(library.moduleFor(build), { host: { ...shared, base, cells, slot } });
      slot += library.slots;
    }
  }

  /**
   * Fills the heap's holes, so that a run's objects lie side by side and fewer cards need restoring. It also leaves
   * `slack` bytes free above the heap, for a run that needs more has to grow memory. Gives the end of the heap.
   */
  compactHeap(slack: number, maxBytes: number): number {
    const heapEnd = (): number => Math.min(this.guest.sbrk(0) >>> 0, this.memory.size);
    const oldEnd = heapEnd();
    for (const size of [4096, 8]) {
      for (let left = oldEnd / size; left > 0 && (this.guest.memalign(8, size) - 1) >>> 0 < oldEnd - 1; left--);
    }
    this.memory.grow(heapEnd() + slack, Math.min(maxBytes, heapEnd() + slack + PAGE_BYTES));
    return heapEnd();
  }

  /** Calls the guest's dispatcher with a message, and returns the address of the object that it answers with. */
  send(message: Uint8Array): number {
    const bytes = this.guest.PyBytes_FromStringAndSize(0, message.length);
    if (bytes === 0) return 0;
    this.memory.write(this.guest.PyBytes_AsString(bytes), message);
    const answer = this.guest.PyObject_CallOneArg(this.snapshot.dispatch, bytes);
    this.guest.Py_DecRef(bytes);
    return answer;
  }

  /**
   * Like `send`, from wherever the guest has got to: in a system call it has let go of its lock. It gives a copy of the
   * start of the bytes that the guest answers with, or nothing if the guest raised an exception.
   */
  interject(message: Uint8Array): Uint8Array | undefined {
    const lock = this.guest.PyGILState_Ensure();
    // This stands for C code, which a script's profiler or debugger would not see.
    const thread = this.guest.PyThreadState_Get();
    this.guest.PyThreadState_EnterTracing(thread);
    const object = this.send(message);
    this.guest.PyThreadState_LeaveTracing(thread);
    const answer = object === 0 ? undefined : this.bytesOf(object).slice(0, 1000);
    this.guest.Py_DecRef(object);
    this.guest.PyGILState_Release(lock);
    return answer;
  }

  /** A view of the content of a `bytes` object. */
  bytesOf(object: number): Uint8Array {
    return this.memory.read(this.guest.PyBytes_AsString(object), this.guest.PyBytes_Size(object));
  }
}
