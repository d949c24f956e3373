/**
 * Keeps what was slow to make beyond a worker's life. Whatever is put here was made with no request in sight, and
 * depends on its key alone. A store may forget anything, but never gives other bytes than it was given.
 */
export interface Store {
  get(key: string): Uint8Array | undefined;
  put(key: string, bytes: Uint8Array): void;
}

export function remember(store: Store | undefined, key: string, make: () => Uint8Array): Uint8Array {
  const known = store?.get(key);
  const bytes = known ?? make();
  if (!known) store?.put(key, bytes);
  return bytes;
}
