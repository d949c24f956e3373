/** Installs the package folder's JavaScript packages, where npm's lock puts each. No code of theirs runs. */

import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BadWheel, type NpmPackage } from "../../../contract/packages.ts";
import { diskArchive } from "../../../files/disk-archive.ts";
import { eachInSlices } from "../../../files/slices.ts";
import { readTarball } from "../../../files/tarball.ts";

/** `folder` becomes `node_modules`. */
export async function unpackNodeModules(packages: readonly NpmPackage[], folder: string): Promise<void> {
  const links = new Map<string, string>();
  for (const one of packages) {
    const archive = diskArchive(one);
    const files = await readTarball(archive.read(0, archive.size)).catch((error: Error) => {
      throw new BadWheel(`The package ${one.file} ${error.message}.`);
    });
    const place = one.path.replace("node_modules/", "");
    const commands = Object.entries(one.bin).map(([name, target]) => [name, join("/", target)] as const);
    await eachInSlices(files, ({ path, bytes, executable }) => {
      const names = commands.flatMap(([name, target]) => (target === join("/", path) ? name : []));
      const file = join(folder, place, path);
      mkdirSync(dirname(file), { recursive: true });
      const mode = executable || names.length > 0 ? 0o755 : 0o644;
      writeFileSync(file, names.length > 0 ? withUnixShebang(bytes) : bytes, { mode });
      if (place.includes("/node_modules/")) return;
      for (const name of names) if (/^\w[\w.+-]*$/.test(name)) links.set(name, join("..", place, path));
    });
  }
  mkdirSync(join(folder, ".bin"));
  for (const [name, target] of links) symlinkSync(target, join(folder, ".bin", name));
}

/** npm does the same: the kernel would take a carriage return for part of the interpreter's name. */
function withUnixShebang(script: Buffer): Buffer {
  const [line] = /^#![^\n]*\r(?=\n)/.exec(script.toString("latin1", 0, 256)) ?? [];
  return line ? Buffer.concat([script.subarray(0, line.length - 1), script.subarray(line.length)]) : script;
}
