const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `listener` when a signal fires, or now if it has. The result takes the listener off again. However many runs
 * wait on one signal, it has one listener of ours, so Node has no leak to warn of.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  if (!signal || signal.aborted) return () => {};
  let listeners = waiting.get(signal);
  if (!listeners) {
    listeners = new Set();
    waiting.set(signal, listeners);
    signal.addEventListener("abort", callAll);
  }
  listeners.add(listener);
  return () => {
    if (!listeners.delete(listener) || listeners.size > 0) return;
    waiting.delete(signal);
    signal.removeEventListener("abort", callAll);
  };
}

function callAll(this: AbortSignal): void {
  for (const listener of waiting.get(this) ?? []) listener();
}
