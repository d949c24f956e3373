import { zipSync } from "fflate";

type Files = Record<string, string | Uint8Array>;

export const zip = (files: Files, level: 0 | 6 = 6) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([path, data]) => [path, new Uint8Array(Buffer.from(data))])), {
    level,
    mtime: "2020-01-01",
  });

/** A wheel by its file name. Without `files` it has one module, which knows its version. */
export function wheel(
  name: string,
  { version = "1.0", tag = "py3-none-any", requires = [] as string[], files = undefined as Files | undefined } = {},
) {
  const info = `${name}-${version}.dist-info`;
  const needs = requires.map((requirement) => `Requires-Dist: ${requirement}\n`).join("");
  const content = zip({
    ...(files ?? { [`${name}.py`]: `version = "${version}"` }),
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n${needs}`,
    [`${info}/WHEEL`]: `Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: ${tag}\n`,
    [`${info}/RECORD`]: "",
  });
  return { [`${name}-${version}-${tag}.whl`]: content };
}
