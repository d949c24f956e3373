import type { Runner } from "../contract/types.ts";

const MAX_LISTED = 60;

/** For a tool's description. Some hosts cut one at 2,048 characters. */
export function describePackages(runner: Runner): string {
  const packages = runner.knownPackages;
  if (!packages) return "It is Python 3.14. importlib.metadata lists its packages.";
  if (packages.length === 0) return "It is Python 3.14 with the standard library, and no other package.";
  const listed = packages.slice(0, MAX_LISTED).map(({ name, version }) => `${name} ${version}`);
  const more =
    packages.length > MAX_LISTED ? `, and ${packages.length - MAX_LISTED} more (see importlib.metadata)` : "";
  return `It is Python 3.14 with the standard library and these packages: ${listed.join(", ")}${more}.`;
}
