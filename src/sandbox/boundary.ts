/**
 * The boundary: every function that the guest can call. The linker removes all other imports from the module.
 *
 * `channel.ts` lists the requests that it can make through one of them.
 *
 * The guest controls every argument and all of its memory. So these functions exchange numbers and bytes only,
 * reach memory only through `GuestMemory`, and act only on the run's own `Kernel`.
 */

import { E, Errno, fail } from "../contract/errno.ts";
import type { Denial } from "../contract/types.ts";
import * as channel from "./channel.ts";
import * as io from "./kernel/calls/io.ts";
import * as metadata from "./kernel/calls/metadata.ts";
import * as native from "./kernel/calls/native.ts";
import * as paths from "./kernel/calls/paths.ts";
import * as time from "./kernel/calls/time.ts";
import type { Node } from "./kernel/fs/nodes.ts";
import { type Kernel, UNWIND } from "./kernel/kernel.ts";
import type { Imports } from "./machine/machine.ts";

type Int = number;
type Long = bigint;
/** Returning nothing means 0. */
type HostFunction = (k: Kernel, ...args: never[]) => unknown;

const { AT_FDCWD: CWD, AT_SYMLINK_NOFOLLOW: NOFOLLOW, nodeAt } = paths;
const opened = (k: Kernel, fd: Int): Node => k.process.descriptors.get(fd).node;
const checkOpen = (k: Kernel, fd: Int): void => void opened(k, fd);
const answer = (value: unknown) => (): unknown => value;

/** Records the attempt, and gives the guest `result`. If it is `named`, the first argument points to its target. */
function refuse(kind: Denial, result: number, named = false): HostFunction {
  return (k, target: Int) => {
    k.run.refuse(kind, named && target !== 0 ? k.memory.string(target) : "");
    return result;
  };
}

function growMemory(k: Kernel, wanted: Int): number {
  const grown = k.memory.grow(wanted >>> 0, k.memoryBytes);
  k.starved ||= !grown;
  return Number(grown);
}

const noSocket = refuse("network", -E.NOTSOCK);

/** These report an error as a negative number. */
const systemCalls = {
  // Paths
  __syscall_openat: paths.open,
  __syscall_faccessat: paths.access,
  __syscall_mkdirat: paths.makeFolder,
  __syscall_mknodat: () => fail(E.PERM),
  __syscall_symlinkat: paths.makeLink,
  __syscall_readlinkat: paths.readLink,
  __syscall_renameat: paths.rename,
  __syscall_unlinkat: paths.remove,
  __syscall_rmdir: (k, path: Int) => paths.remove(k, CWD, path, paths.AT_REMOVEDIR),
  __syscall_chdir: (k, path: Int) => paths.changeFolder(k, nodeAt(k, CWD, path)),
  __syscall_fchdir: (k, fd: Int) => paths.changeFolder(k, opened(k, fd)),
  __syscall_getcwd: paths.currentFolder,
  __syscall_umask_js: paths.setUmask,

  // Metadata
  __syscall_stat64: (k, path: Int, out: Int) => metadata.stat(k, nodeAt(k, CWD, path), out),
  __syscall_lstat64: (k, path: Int, out: Int) => metadata.stat(k, nodeAt(k, CWD, path, NOFOLLOW), out),
  __syscall_fstat64: (k, fd: Int, out: Int) => metadata.stat(k, opened(k, fd), out),
  __syscall_newfstatat: (k, at: Int, path: Int, out: Int, how: Int) => metadata.stat(k, nodeAt(k, at, path, how), out),
  __syscall_statfs64: (k, path: Int, _: Int, out: Int) => metadata.statFileSystem(k, nodeAt(k, CWD, path), out),
  __syscall_fstatfs64: (k, fd: Int, _: Int, out: Int) => metadata.statFileSystem(k, opened(k, fd), out),
  __syscall_chmod: (k, path: Int, mode: Int) => metadata.changeMode(k, nodeAt(k, CWD, path), mode),
  __syscall_fchmod: (k, fd: Int, mode: Int) => metadata.changeMode(k, opened(k, fd), mode),
  __syscall_fchmodat2: (k, at: Int, path: Int, mode: Int, how: Int) =>
    metadata.changeMode(k, nodeAt(k, at, path, how), mode),
  __syscall_fchown32: (k, fd: Int, user: Int, group: Int) => metadata.changeOwner(k, opened(k, fd), user, group),
  __syscall_fchownat: (k, at: Int, path: Int, user: Int, group: Int, how: Int) =>
    metadata.changeOwner(k, nodeAt(k, at, path, how), user, group),
  __syscall_utimensat: (k, at: Int, path: Int, times: Int, how: Int) =>
    metadata.changeTimes(k, path === 0 ? opened(k, at) : nodeAt(k, at, path, how), times),
  __syscall_truncate64: (k, path: Int, length: Long) => metadata.truncate(k, nodeAt(k, CWD, path), length),
  __syscall_ftruncate64: metadata.truncateOpen,
  __syscall_getdents64: metadata.listFolder,

  // Descriptors
  __syscall_dup: (k, fd: Int) => io.duplicate(k, fd, k.process.descriptors.free(), 0),
  __syscall_dup3: io.duplicate,
  __syscall_fcntl64: io.control,
  __syscall_ioctl: io.controlDevice,
  __syscall_pipe: io.pipe,
  __syscall_poll: io.poll,
  __syscall_fdatasync: checkOpen,
  __syscall_fadvise64: checkOpen,
  __syscall_fallocate: () => fail(E.NOSYS),
  _mmap_js: io.map,
  _msync_js: (k, pointer: Int) => io.flushMapping(k, pointer, false),
  _munmap_js: (k, pointer: Int) => io.flushMapping(k, pointer, true),
  // Pyodide asks these first, in case the descriptor is one of its sockets.
  _try_fcntl64: answer(0),
  _maybe_poll_async: answer(null),

  // Time
  _Py_CheckEmscriptenSignals_Helper: time.tick,
  watch: time.watch,
  _PyParkingLot_Park: (k, _address: Int, _expected: Int, _size: Int, timeout: Long) => time.park(k, timeout),
  emscripten_date_now: (k) => Number(k.process.clock.read().wall / 1000n) / 1000,
  emscripten_get_now: (k) => Number(k.process.clock.read().monotonic) / 1e6,
  _tzset_js: time.nameUtc,
  _gmtime_js: (k, seconds: Long, out: Int) => void time.convert(k, "gmtime", seconds, out),
  _localtime_js: (k, seconds: Long, out: Int) => void time.convert(k, "localtime", seconds, out),
  _timegm_js: (k, fields: Int) => time.convert(k, "timegm", 0n, fields),
  _mktime_js: (k, fields: Int) => time.convert(k, "mktime", 0n, fields),

  // The process
  emscripten_resize_heap: growMemory,
  emscripten_get_heap_max: (k) => k.run.limits.memoryBytes,
  __syscall_getuid32_js: answer(metadata.USER_ID),
  // Start-up asks for these, and does without.
  __hiwire_deduplicate_new: answer(null),
  emscripten_log_impl_js: answer(0),
  _emscripten_get_progname: answer(0),
  _Py_emscripten_runtime: answer(0),
  _emscripten_runtime_keepalive_clear: answer(0),
  exit: (k, code: Int) => k.stop({ kind: "exit", code: code & 255 }),
  proc_exit: (k, code: Int) => k.stop({ kind: "exit", code: code & 255 }),
  _abort_js: (k) => k.stop({ kind: "crashed", cause: "abort" }),

  // Code that is in the sandbox already, or in a wheel
  _dlopen_js: native.inGuest("dlopen", 0),
  _dlsym_js: native.inGuest("dlsym", 0),
  ffi_call_js: native.callFunction,
  ffi_closure_alloc_js: native.allocateClosure,
  ffi_closure_free_js: (k, closure: Int) => k.memory.setInt(closure, 0),
  ffi_prep_closure_loc_js: native.inGuest("closure", 1),

  // Refused
  __syscall_socket: refuse("network", -E.ACCES),
  __syscall_accept4: noSocket,
  __syscall_bind: noSocket,
  __syscall_connect: noSocket,
  __syscall_getpeername: noSocket,
  __syscall_getsockname: noSocket,
  __syscall_getsockopt: noSocket,
  __syscall_listen: noSocket,
  __syscall_recvfrom: noSocket,
  __syscall_recvmsg: noSocket,
  __syscall_sendmsg: noSocket,
  __syscall_sendto: noSocket,
  _emscripten_lookup_name: refuse("network", 0, true),
  getaddrinfo: refuse("network", -2, true),
  getnameinfo: refuse("network", -2),
  getprotobyname: answer(0),
  _emscripten_system: answer(-E.NOSYS),
} satisfies Record<string, HostFunction>;

/** These report an error as a positive number. */
const wasiCalls = {
  fd_read: (k, fd: Int, vectors: Int, count: Int, out: Int) =>
    fd === channel.DOOR ? channel.collect(k, vectors, out) : io.transfer(k, "read", fd, vectors, count, out),
  fd_write: (k, fd: Int, vectors: Int, count: Int, out: Int) =>
    fd === channel.DOOR ? channel.request(k, vectors, out) : io.transfer(k, "write", fd, vectors, count, out),
  fd_pread: (k, fd: Int, vectors: Int, count: Int, offset: Long, out: Int) =>
    io.transfer(k, "read", fd, vectors, count, out, offset),
  fd_pwrite: (k, fd: Int, vectors: Int, count: Int, offset: Long, out: Int) =>
    io.transfer(k, "write", fd, vectors, count, out, offset),
  fd_seek: io.seek,
  fd_fdstat_get: io.describe,
  fd_sync: checkOpen,
  fd_close: (k, fd: Int) => k.process.descriptors.close(fd),
  clock_time_get: (k, id: Int, _precision: Long, out: Int) => k.memory.setLong(out, time.readClock(k, id)),
  clock_res_get: (k, _id: Int, out: Int) => k.memory.setLong(out, 1n),
  clock_nanosleep: time.sleep,
  random_get: (k, buffer: Int, length: Int) => void k.run.entropy.fill(k.memory.writable(buffer, length)),
  // The C library then starts with no variables. `image/boot.ts` sets them.
  environ_sizes_get: () => fail(E.NOSYS),
} satisfies Record<string, HostFunction>;

export const hostFunctionNames = (): string[] => Object.keys({ ...systemCalls, ...wasiCalls });

/** Binds the boundary to whichever kernel `machine` has at the time of each call. */
export function createImports(machine: { readonly kernel: Kernel | undefined }): Imports {
  const bind = (calls: Record<string, HostFunction>, sign: 1 | -1): [string, Imports[string]][] =>
    Object.entries(calls).map(([name, call]) => [
      name,
      (...args) => {
        const { kernel } = machine;
        if (!kernel || kernel.stopped) throw UNWIND;
        if (kernel.fault) throw kernel.fault;
        try {
          kernel.run.host.admit(kernel, name);
          const result = call(kernel, ...(args as never[]));
          return result === undefined ? 0 : result;
        } catch (error) {
          if (error instanceof Errno) return sign * error.code;
          kernel.fault = error;
          throw error;
        }
      },
    ]);
  return Object.fromEntries([...bind(systemCalls, -1), ...bind(wasiCalls, 1)]);
}
