/** Tells which of a skill's files are scripts, and of what kind. */

import { isSkillFile } from "../files/skill-layout.ts";
import { listSkillFiles, readSkillFile } from "../skills/files.ts";

/** skillcell does not run a `foreign` one. */
export type ScriptKind = "python" | "shell" | "javascript" | "foreign";

const BY_EXTENSION: [RegExp, ScriptKind][] = [
  [/\.pyw?$/i, "python"],
  [/\.sh$/i, "shell"],
  [/\.[cm]?js$/i, "javascript"],
  [/\.(?:bash|zsh|ps1|bat|ts|rb|pl|r)$/i, "foreign"],
];
/** What JavaScript for a web page does not have. */
const FOR_NODE = /\bprocess\.(?:argv|env|exit|std)|\bmodule\.exports\b|["'](?:node:\w+|fs|path|child_process)["']/;
const RUN_BY = /\b(?:python3?|uv run|bash|sh|node|bun|tsx|ruby|perl|Rscript|pwsh) +["']?([^\s"'`]+)/g;

function textOf(dir: string, path: string): string {
  try {
    return new TextDecoder().decode(readSkillFile(dir, path));
  } catch {
    // It is too large to be a script. One that is a script by its name is reported when it is audited.
    return "";
  }
}

/** The folders below a skill or a plugin that are skills themselves, each with its final slash. */
export const innerSkills = (paths: readonly string[]): string[] =>
  paths.flatMap((path) => /^(?!scripts\/|references\/|assets\/)(.+\/)skill\.md$/i.exec(path)?.[1] ?? []);

/** Skills inside this one are audited by themselves. Assets are templates, unless the instructions run one. */
export function findScripts(dir: string, paths = listSkillFiles(dir)): Map<string, ScriptKind> {
  const inner = innerSkills(paths);
  const instructions = paths.filter(isSkillFile).map((path) => textOf(dir, path));
  const commanded = Array.from(instructions.join("\n").matchAll(RUN_BY), ([, word]) => `/${word}`);

  function kindOf(path: string): ScriptKind | undefined {
    const isCommanded = commanded.some((word) => word.endsWith(`/${path}`));
    if (/(?:^|\/)__init__\.py$/.test(path) || (path.startsWith("assets/") && !isCommanded)) return undefined;
    if (!/\.[^/]*$/.test(path)) {
      // A script without an extension is run as Python, whatever its first line says.
      const [shebang] = /^#!.*/.exec(textOf(dir, path)) ?? [];
      return shebang === undefined ? undefined : /python|uv run/.test(shebang) ? "python" : "foreign";
    }
    const kind = BY_EXTENSION.find(([extension]) => extension.test(path))?.[1];
    const isInPlace = path.startsWith("scripts/") || !path.includes("/");
    if (!kind || kind === "python" || kind === "shell" || isInPlace || isCommanded) return kind;
    const text = textOf(dir, path);
    return text.startsWith("#!") || (kind === "javascript" && FOR_NODE.test(text)) ? kind : undefined;
  }

  const scripts = new Map<string, ScriptKind>();
  for (const path of paths) {
    const kind = inner.some((skill) => path.startsWith(skill)) ? undefined : kindOf(path);
    if (kind) scripts.set(path, kind);
  }
  return scripts;
}
