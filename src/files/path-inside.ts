import { isAbsolute, relative, resolve, sep } from "node:path";

/** `path` relative to `folder`, with `/` separators, or `undefined` if it is not inside. Links are not followed. */
export function pathInside(folder: string, path: string): string | undefined {
  const inside = relative(folder, resolve(folder, path));
  const names = inside.split(sep);
  return names[0] === ".." || isAbsolute(inside) ? undefined : names.join("/");
}
