import { findIn, joinPath, type Source } from "./source.ts";

export interface Found {
  kind: "file" | "folder";
  /** Its real path in the source. */
  path: string;
  /** The path that led to it, from where the walk began. */
  place: string;
}

/**
 * What is at `from` and below it, shallowest first. A link to a file counts as that file, and one to a folder is left
 * out, since it may lead round in a circle. `skip` is asked about everything but the start.
 */
export function* walk(source: Source, from: string, skip?: (found: Found) => boolean): Generator<Found> {
  const start = findIn(source, from);
  if (!start) return;
  const folders: Found[] = start.kind === "folder" ? [{ ...start, place: "" }] : [];
  yield { ...start, place: "" };
  for (const { path, place } of folders) {
    for (const [name, entry] of source.list(path)) {
      const real = entry.kind === "link" ? findIn(source, entry.target) : { ...entry, path: joinPath(path, name) };
      if (!real || (entry.kind === "link" && real.kind === "folder")) continue;
      const found = { ...real, place: joinPath(place, name) };
      if (skip?.(found)) continue;
      if (found.kind === "folder") folders.push(found);
      yield found;
    }
  }
}
