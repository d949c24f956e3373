/** Where the fonts of a package folder and of its wheels appear under `/usr/share/fonts`. */

import { joinPath } from "./source.ts";
import type { WheelFolder } from "./wheel-tree.ts";
import type { WheelSource } from "./wheels.ts";

/** The folder of `/packages` that shows the package folder's `fonts`. No module can have this name. */
export const OWN_FONTS = ".fonts";

export const isFontFile = (name: string): boolean => /^[^.].*\.(?:ttf|otf|ttc|otc)$/i.test(name);

/** Scripts name these by the paths that they have on Debian and Ubuntu. */
const USUAL_FOLDERS: [name: RegExp, folder: string][] = [
  [/^DejaVu/, "truetype/dejavu"],
  [/^Liberation/, "truetype/liberation"],
  [/^Noto.*CJK/, "opentype/noto"],
  [/^Noto/, "truetype/noto"],
  [/^Free(?:Sans|Serif|Mono)/, "truetype/freefont"],
  [/^wqy-/, "truetype/wqy"],
];
const usualFolder = (name: string): string | undefined => USUAL_FOLDERS.find(([pattern]) => pattern.test(name))?.[1];

/** The paths of the fonts in a folder of a wheel. */
export function fontsIn(folder: WheelFolder, path = ""): string[] {
  return [...folder].flatMap(([name, child]) =>
    child instanceof Map ? fontsIn(child, joinPath(path, name)) : isFontFile(name) ? [joinPath(path, name)] : [],
  );
}

/** By its path under `/usr/share/fonts`, each font's path in `source`. The package folder's own win over a wheel's. */
export function placeFonts(source: WheelSource): Map<string, string> {
  const places = new Map<string, string>();
  for (const wheel of source.packages.wheels) {
    for (const path of source.fontsOf(wheel)) {
      const name = path.slice(path.lastIndexOf("/") + 1);
      places.set(`${usualFolder(name) ?? `truetype/${wheel.name}`}/${name}`, path);
    }
  }
  for (const { file } of source.packages.fonts ?? []) {
    places.set(file.includes("/") ? file : joinPath(usualFolder(file) ?? "", file), `${OWN_FONTS}/${file}`);
  }
  return places;
}
