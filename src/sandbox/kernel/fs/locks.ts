/** Advisory locks, which hold between a script and the Python that it starts. */

const MAX_LOCKS = 1000;

export interface Lock {
  /** A record lock belongs to a process's table of descriptors, and a `flock` to an open description. */
  owner: object;
  /** As on Linux, the two families never conflict with each other. */
  family: "record" | "flock";
  exclusive: boolean;
  start: number;
  end: number;
}

type Locked = { locks: readonly Lock[] | undefined };

export function conflictWith({ locks }: Locked, wanted: Lock): Lock | undefined {
  return locks?.find(
    (held) =>
      held.owner !== wanted.owner &&
      held.family === wanted.family &&
      held.start < wanted.end &&
      wanted.start < held.end &&
      (held.exclusive || wanted.exclusive),
  );
}

/** Releases a range of what an owner holds, and then takes it if `take` is set. Returns false if there is no room. */
export function changeLock(node: Locked, lock: Lock, take: boolean): boolean {
  const kept = (node.locks ?? []).flatMap((held) => {
    if (held.owner !== lock.owner || held.family !== lock.family) return held;
    const before = { ...held, end: Math.min(held.end, lock.start) };
    const after = { ...held, start: Math.max(held.start, lock.end) };
    return [before, after].filter(({ start, end }) => start < end);
  });
  if (kept.length >= MAX_LOCKS) return false;
  node.locks = take ? [...kept, lock] : kept;
  return true;
}

export function releaseLocks(node: Locked, owner: object): void {
  node.locks &&= node.locks.filter((held) => held.owner !== owner);
}
