import { normalName } from "../contract/packages.ts";

/** The sandbox's platform, by PEP 783. */
export const PLATFORM = "pyemscripten_2026_0_wasm32";
const PYTHON_MINOR = 14;
/** Packages that are published for an earlier platform only, and whose wheels for it are tested here. */
const EARLIER: ReadonlyMap<string | undefined, string> = new Map([["pymupdf", "pyemscripten_2025_0_wasm32"]]);

/** Whether the sandbox can run a wheel with this tag, such as `py2.py3-none-any`. */
export function fitsSandbox(tag: string, name?: string): boolean {
  const [pythons = [], abis = [], platforms = []] = tag.split("-").map((part) => part.toLowerCase().split("."));
  const compiled = platforms.some((platform) => platform === PLATFORM || platform === EARLIER.get(name));
  if (!compiled && !platforms.includes("any")) return false;
  return pythons.some((python) => {
    const [, kind, minor = "0"] = /^(py|cp)3(\d+)?$/.exec(python) ?? [];
    if (!kind || Number(minor) > PYTHON_MINOR) return false;
    if (kind === "py") return abis.includes("none");
    const exact = Number(minor) === PYTHON_MINOR;
    return abis.some((abi) => (abi === "none" ? exact : compiled && (abi === "abi3" || (exact && abi === python))));
  });
}

/** Names the host's Python that native wheels are for. `release` is such as `python3.12`. */
export const nativeTarget = (release: string): string => `${release}-${process.arch}`;

/** A source release's name may have dashes, as those from before PEP 625 do. */
export function parseSourceName(file: string): { name: string; version: string } | undefined {
  const [, name, version] = /^(\w[\w.-]*)-(\d[\w.!+]*)\.(?:tar\.gz|zip)$/.exec(file) ?? [];
  return name && version ? { name: normalName(name), version } : undefined;
}

export function parseWheelName(file: string): { name: string; version: string; tag: string } | undefined {
  const [, name, version, tag] = /^(\w[\w.]*)-([\w.!+]+)(?:-\d[\w.]*)?-([\w.]+-[\w.]+-[\w.]+)\.whl$/i.exec(file) ?? [];
  return name && version && tag ? { name: normalName(name), version, tag } : undefined;
}
