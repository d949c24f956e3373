import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod/mini";

/** What a skill's scripts need installed. They share one venv, so this is the sum of all that they declare. */
export interface Requirements {
  /** Requirements files, relative to the skill. */
  files: string[];
  dependencies: string[];
  /** Version specifiers that the interpreter must all meet. */
  python: string[];
}

const metadataSchema = z.object({
  dependencies: z.optional(z.array(z.string())),
  "requires-python": z.optional(z.string()),
});
type ScriptMetadata = z.infer<typeof metadataSchema>;

export function readRequirements(skillDir: string): Requirements {
  const scripts = join(skillDir, "scripts");
  const metadata = [...pythonFiles(skillDir, false), ...(existsSync(scripts) ? pythonFiles(scripts, true) : [])].map(
    (path) => {
      try {
        return scriptMetadata(new TextDecoder().decode(readFileSync(path)));
      } catch (error) {
        throw new Error(`${path}: bad "# /// script" block: ${(error as Error).message}`);
      }
    },
  );
  return {
    files: [".", "scripts"].flatMap((folder) =>
      (existsSync(join(skillDir, folder)) ? readdirSync(join(skillDir, folder)) : [])
        .filter((name) => name.toLowerCase() === "requirements.txt")
        .map((name) => join(folder, name)),
    ),
    dependencies: [...new Set(metadata.flatMap((script) => script.dependencies ?? []))],
    python: [...new Set(metadata.flatMap((script) => script["requires-python"] || []))],
  };
}

/** Reads PEP 723 inline metadata. The block ends at the last `# ///` of its run of comment lines. */
export function scriptMetadata(source: string): ScriptMetadata {
  const lines = source.split("\n").map((line) => line.trimEnd());
  const start = lines.indexOf("# /// script");
  if (start < 0) return {};
  const rest = [...lines.slice(start + 1), ""];
  const comments = rest.slice(
    0,
    rest.findIndex((line) => line !== "#" && !line.startsWith("# ")),
  );
  const end = comments.lastIndexOf("# ///");
  if (end < 0) throw new Error('it has no closing "# ///" line');
  const toml = comments.slice(0, end).map((line) => line.slice(2));
  const checked = metadataSchema.safeParse(parse(toml.join("\n")));
  if (!checked.success) throw new Error("dependencies must be a list of strings, and requires-python a string");
  return checked.data;
}

function pythonFiles(dir: string, deep: boolean): string[] {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) return deep && !existsSync(join(path, "pyvenv.cfg")) ? pythonFiles(path, true) : [];
    // Names that start with a dot are not scripts: macOS leaves binary ._name.py files in archives.
    return /^[^.].*\.py$/i.test(entry.name) && existsSync(path) ? [path] : [];
  });
}
