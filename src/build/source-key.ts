import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { sep } from "node:path";
import { packagePath } from "../paths.ts";

/** A hash of all of `src/`. The build leaves it in `dist/`, so that the tests can refuse a build of other source. */
export function sourceKey(): string {
  const hash = createHash("sha256");
  const names = readdirSync(packagePath("src"), { recursive: true, encoding: "utf8" });
  for (const name of names.map((name) => name.replaceAll(sep, "/")).sort()) {
    const path = packagePath(`src/${name}`);
    if (!name.includes("__pycache__") && statSync(path).isFile()) hash.update(`${name}\0`).update(readFileSync(path));
  }
  return hash.digest("hex");
}
