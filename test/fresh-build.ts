import { existsSync, readFileSync } from "node:fs";
import { sourceKey } from "../src/build/source-key.ts";
import { packagePath } from "../src/paths.ts";

/** Workers, the command line and the runtime image come from the build, so an old one would be tested in silence. */
export default function requireFreshBuild() {
  const stamp = packagePath("dist/source.key");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== sourceKey()) {
    throw new Error("dist/ was not built from the source as it is now. Run: npm run build");
  }
}
