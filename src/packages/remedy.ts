import { resolve } from "node:path";
import { defaultPackagesDir } from "./folder.ts";
import { shellWord } from "./shell-word.ts";

/** A `skillcell packages` command for a folder, ready to paste. */
export function packagesCommand(words: string, dir: string): string {
  const isDefault = !process.env.SKILLCELL_PACKAGES && dir === resolve(defaultPackagesDir());
  return `skillcell packages ${words}${isDefault ? "" : ` --packages ${shellWord(dir)}`}`;
}
