/** The Python that confined processes get, as far as choosing its wheels goes. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { findSystemPython } from "../backends/process/python.ts";
import { nativeTarget } from "../packages/tags.ts";
import type { Offer } from "./links.ts";

export interface HostPython {
  /** Such as `python3.12-x64`. */
  target: string;
  /** The values of PEP 508's markers. */
  environment: Record<string, string>;
  /** The wheels among these that it can install, the best fit first. */
  takes(offers: readonly Offer[]): Offer[];
}

const PROBE = `import json, sys
sys.path.insert(0, sys.argv[1])
from packaging import markers, tags
release = "python3.%d%s" % (sys.version_info[1], "t" * ("t" in sys.abiflags))
print(json.dumps([release, markers.default_environment(), [str(tag) for tag in tags.sys_tags()]]))`;

/** `packaging` is the path of that library's wheel, whose hash the resolver has checked. */
export async function findHostPython(packaging: string): Promise<HostPython> {
  const { path } = await findSystemPython();
  const { stdout } = await promisify(execFile)(path, ["-I", "-S", "-c", PROBE, packaging], { cwd: "/" });
  const [release, environment, tags] = JSON.parse(stdout) as [string, Record<string, string>, string[]];
  const ranks = new Map(tags.map((tag, rank) => [tag, rank]));
  /** A wheel's tag can stand for several, as `py2.py3-none-any` does. */
  const rankOf = ({ tag = "" }: Offer): number => {
    const [pythons = [], abis = [], platforms = []] = tag.split("-").map((part) => part.toLowerCase().split("."));
    const all = pythons.flatMap((python) => abis.flatMap((abi) => platforms.map((one) => `${python}-${abi}-${one}`)));
    return Math.min(...all.map((one) => ranks.get(one) ?? Infinity));
  };
  const takes = (offers: readonly Offer[]): Offer[] =>
    offers.filter((offer) => rankOf(offer) < Infinity).sort((a, b) => rankOf(a) - rankOf(b));
  return { target: nativeTarget(release), environment, takes };
}
