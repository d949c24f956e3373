/** `fcntl`'s record locks, which SQLite uses, and `flock`. */

import { E, fail } from "../../../contract/errno.ts";
import { type Description, O } from "../fs/descriptors.ts";
import { changeLock, conflictWith, type Lock } from "../fs/locks.ts";
import type { Kernel } from "../kernel.ts";
import { FLOCK } from "./layouts.ts";

const [F_RDLCK, F_WRLCK, F_UNLCK] = [0, 1, 2];
const [LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN] = [1, 2, 4, 8];

/** Whoever holds the lock is waiting for this process to end, so only a process that ran beside it could wait. */
function apply(k: Kernel, { node }: Description, lock: Lock, take: boolean, wait: boolean): void {
  if (take && conflictWith(node, lock)) {
    if (wait) k.run.refuse(k.parent ? "subprocess" : "threads", "a wait for a file's lock");
    fail(wait ? E.DEADLK : E.AGAIN);
  }
  if (!changeLock(node, lock, take)) fail(E.NOLCK);
}

export function lockRecord(k: Kernel, description: Description, pointer: number, how: "test" | "try" | "wait"): void {
  const given = k.memory.struct(pointer, FLOCK.bytes);
  const [type, whence] = [given.getInt16(FLOCK.type, true), given.getInt16(FLOCK.whence, true)];
  const from = [0, description.position, description.node.size][whence] ?? fail(E.INVAL);
  const first = from + Number(given.getBigInt64(FLOCK.start, true));
  const last = first + (Number(given.getBigInt64(FLOCK.length, true)) || Number.POSITIVE_INFINITY);
  const [start, end] = [Math.min(first, last), Math.max(first, last)];
  if (start < 0 || type >>> 0 > F_UNLCK) fail(E.INVAL);
  const lock: Lock = { owner: k.process.descriptors, family: "record", exclusive: type === F_WRLCK, start, end };
  if (how === "test") {
    const held = conflictWith(description.node, lock);
    const out = k.memory.newStruct(pointer, held ? FLOCK.bytes : 2);
    out.setInt16(FLOCK.type, !held ? F_UNLCK : held.exclusive ? F_WRLCK : F_RDLCK, true);
    if (held) out.setBigInt64(FLOCK.start, BigInt(held.start), true);
    if (held && Number.isFinite(held.end)) out.setBigInt64(FLOCK.length, BigInt(held.end - held.start), true);
    return;
  }
  if (type === F_WRLCK ? !description.writable : type === F_RDLCK && (description.flags & O.ACCMODE) === O.WRONLY)
    fail(E.BADF);
  apply(k, description, lock, type !== F_UNLCK, how === "wait");
}

export function lockFile(k: Kernel, fd: number, operation: number): void {
  const owner = k.process.descriptors.get(fd);
  const kind = operation & ~LOCK_NB;
  if (![LOCK_SH, LOCK_EX, LOCK_UN].includes(kind)) fail(E.INVAL);
  const lock: Lock = { owner, family: "flock", exclusive: kind === LOCK_EX, start: 0, end: 1 };
  apply(k, owner, lock, kind !== LOCK_UN, !(operation & LOCK_NB));
}
