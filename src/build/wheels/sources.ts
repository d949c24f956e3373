/** Released sources, unpacked in the cache folder. Builds happen in them, so a retry goes on where it stopped. */

import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { versionOf } from "./platform.ts";
import { cachePath, emptyFolder, once, run, write } from "./steps.ts";
import { PIP } from "./toolchain.ts";

/** A source distribution from PyPI. `pip download` would build the package, only to learn its metadata. */
export function pypiSource(name: string): string {
  const version = versionOf(name);
  const folder = cachePath("sources", name);
  once(`source-${name}`, version, () => {
    const downloads = emptyFolder(cachePath("downloads", name));
    const index = process.env.PIP_INDEX_URL ? ["--index-url", process.env.PIP_INDEX_URL] : [];
    run(["unearth", ...index, "--no-binary", `${name}==${version}`, "--download", downloads]);
    const archive = join(downloads, readdirSync(downloads)[0] as string);
    run(["tar", "-xf", archive, "--no-same-owner", "--strip-components=1", "-C", emptyFolder(folder)]);
  });
  return folder;
}

/** A wheel from PyPI that needs no building. */
export function pureWheel(name: string): string {
  const downloads = emptyFolder(cachePath("downloads", name));
  const pure = ["--only-binary=:all:", "--platform=any"];
  run([...PIP, "download", "--no-deps", ...pure, "--dest", downloads, `${name}==${versionOf(name)}`]);
  return join(downloads, readdirSync(downloads)[0] as string);
}

const KEYRING = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]";
const DEBIAN_SOURCES = `deb-src ${KEYRING} http://deb.debian.org/debian bookworm main
deb-src ${KEYRING} http://deb.debian.org/debian-security bookworm-security main
`;

/** apt with lists of its own, so that it needs no root and leaves the machine's settings alone. */
const APT = [
  "apt-get",
  "-qq",
  `-oDir::Etc::SourceList=${cachePath("apt/sources.list")}`,
  "-oDir::Etc::SourceParts=/dev/null",
  `-oDir::State::Lists=${cachePath("apt/lists")}`,
  `-oDir::Cache=${cachePath("apt")}`,
];
let listsAreFresh = false;

/** A Debian source package, with Debian's security fixes applied. */
export function debianSource(name: string): string {
  const parent = cachePath("sources", name);
  once(`source-${name}`, DEBIAN_SOURCES, () => {
    if (!listsAreFresh) {
      write(cachePath("apt/sources.list"), DEBIAN_SOURCES);
      mkdirSync(cachePath("apt/lists/partial"), { recursive: true });
      run([...APT, "update", "--error-on=any"]);
      listsAreFresh = true;
    }
    run([...APT, "source", "--only-source", name], { cwd: emptyFolder(parent) });
  });
  const unpacked = readdirSync(parent, { withFileTypes: true }).find((entry) => entry.isDirectory());
  if (!unpacked) throw new Error(`apt-get unpacked nothing in ${parent}`);
  return join(parent, unpacked.name);
}
