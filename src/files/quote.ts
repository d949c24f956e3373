const MAX_NAMED = 10;

/** Paths for a message. A script chose these names, so they are quoted. */
export function quoted(paths: readonly string[]): string {
  const shown = paths.slice(0, MAX_NAMED).map((path) => JSON.stringify(path.slice(0, 300)));
  return shown.join(", ") + (paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "");
}
