import { parse } from "smol-toml";
import * as z from "zod/mini";
import { normalName } from "../contract/packages.ts";
import { findIn, joinPath, type Source } from "../files/source.ts";
import { readRequirementsFile } from "./requirements-file.ts";

/** What one of a skill's files says that its scripts need. */
export interface Declaration {
  /** Relative to the skill. */
  file: string;
  kind: "requirements" | "script" | "project";
  /** PEP 508 requirements; in a requirements file, also bare URLs and paths. Optional extras are left out. */
  dependencies: string[];
  /** Limits on versions, which ask for nothing by themselves. */
  constraints: string[];
  /** A version specifier that the interpreter must meet. */
  python?: string;
  /** The file's own places to get packages from, each of which may hold any name. */
  places: Place[];
  /** Why the file cannot be read. It then declares nothing. */
  problem?: string;
}

export interface Place {
  /** An index, a folder or page of wheels, one archive, or something that has to be built. */
  kind: "index" | "extra-index" | "links" | "archive" | "project";
  location: string;
  /** The one distribution that comes from here, by `[tool.uv.sources]`. */
  name?: string;
  /** That entry and its index, as they are written. */
  uv?: { source: object; index?: object };
}

const text = z.optional(z.string());
const metadataSchema = z.object({ dependencies: z.optional(z.array(z.string())), "requires-python": text });
const sourceSchema = z.looseObject({ index: text, url: text, path: text, git: text });
const uvSchema = z.object({
  sources: z.optional(z.record(z.string(), z.union([sourceSchema, z.array(sourceSchema)]))),
  index: z.optional(
    z.array(
      z.looseObject({
        name: text,
        url: z.string(),
        explicit: z.optional(z.boolean()),
        default: z.optional(z.boolean()),
      }),
    ),
  ),
  "index-url": text,
  "extra-index-url": z.optional(z.array(z.string())),
  "find-links": z.optional(z.array(z.string())),
});

type Declared = Omit<Declaration, "file" | "kind" | "problem">;
type Toml = { project?: unknown; tool?: { uv?: unknown } };

/** Reads a skill's requirements files, `pyproject.toml` and PEP 723 blocks: at its top, and under `scripts/`. */
export function readDeclarations(skill: Source): Declaration[] {
  return [...filesIn(skill, "", false), ...filesIn(skill, "scripts", true)].flatMap((file) => {
    const kind = kindOf(file);
    if (!kind) return [];
    try {
      const declared = readers[kind](skill, file);
      return declared ? [{ file, kind, ...declared }] : [];
    } catch (error) {
      const problem = `${kind === "script" ? 'bad "# /// script" block: ' : ""}${(error as Error).message}`;
      return [{ file, kind, dependencies: [], constraints: [], places: [], problem }];
    }
  });
}

function kindOf(file: string): Declaration["kind"] | undefined {
  if (/^(?:scripts\/)?requirements\.txt$/i.test(file)) return "requirements";
  if (/^(?:scripts\/)?pyproject\.toml$/i.test(file)) return "project";
  // Names that start with a dot are not scripts: macOS leaves binary ._name.py files in archives.
  return /(?:^|\/)[^./][^/]*\.py$/i.test(file) ? "script" : undefined;
}

const readers: Record<Declaration["kind"], (skill: Source, file: string) => Declared | undefined> = {
  requirements: (skill, file) => readRequirementsFile(file, (path) => readText(skill, path)),
  script(skill, file) {
    const toml = scriptMetadata(readText(skill, file));
    return toml && fromToml(toml, toml);
  },
  project(skill, file) {
    const toml: Toml = parse(readText(skill, file));
    return toml.project ? fromToml(toml.project, toml) : undefined;
  },
};

function readText(skill: Source, path: string): string {
  const found = findIn(skill, path);
  if (found?.kind !== "file") throw new Error(`the skill has no file ${path}`);
  const bytes = skill.read(found.path);
  // Windows PowerShell saves `pip freeze > requirements.txt` as UTF-16.
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}

function filesIn(skill: Source, folder: string, deep: boolean): string[] {
  const found = findIn(skill, folder);
  const entries = found?.kind === "folder" ? skill.list(found.path) : undefined;
  if (!entries || (deep && entries.has("pyvenv.cfg"))) return [];
  return [...entries.keys()].sort().flatMap((name) => {
    const path = joinPath(folder, name);
    if (entries.get(name)?.kind === "folder") return deep ? filesIn(skill, path, true) : [];
    return findIn(skill, path)?.kind === "file" ? [path] : [];
  });
}

/** Reads PEP 723 inline metadata. The block ends at the last `# ///` of its run of comment lines. */
export function scriptMetadata(source: string): Toml | undefined {
  const lines = source.split(/\r\n?|\n/).map((line) => line.trimEnd());
  const start = lines.indexOf("# /// script");
  if (start < 0) return undefined;
  if (lines.includes("# /// script", start + 1)) throw new Error("the script has two, and PEP 723 allows one");
  const rest = [...lines.slice(start + 1), ""];
  const comments = rest.slice(
    0,
    rest.findIndex((line) => line !== "#" && !line.startsWith("# ")),
  );
  const end = comments.lastIndexOf("# ///");
  if (end < 0) throw new Error('it has no closing "# ///" line');
  const toml = comments.slice(0, end).map((line) => line.slice(2));
  return parse(toml.join("\n"));
}

function fromToml(table: unknown, { tool }: Toml): Declared {
  const metadata = metadataSchema.safeParse(table).data;
  if (!metadata) throw new Error("dependencies must be a list of strings, and requires-python a string");
  const uv = uvSchema.safeParse(tool?.uv ?? {}).data;
  if (!uv) throw new Error("[tool.uv] has a source or an index of the wrong shape");
  const { index = [], sources = {} } = uv;
  const all = (kind: Place["kind"], locations: (string | undefined)[] = []): Place[] =>
    locations.flatMap((location) => (location ? [{ kind, location }] : []));
  const pinned = Object.entries(sources).flatMap(([given, choices]) =>
    [choices].flat().map((source): Place => {
      const name = normalName(given);
      const location = source.url ?? source.path ?? source.git ?? "the workspace";
      if (source.index === undefined)
        return { kind: location.endsWith(".whl") ? "archive" : "project", location, name, uv: { source } };
      const named = index.find((candidate) => candidate.name === source.index);
      if (!named)
        throw new Error(`${given} comes from the index "${source.index}", which no [[tool.uv.index]] defines`);
      return { kind: "index", location: named.url, name, uv: { source, index: named } };
    }),
  );
  return {
    dependencies: metadata.dependencies ?? [],
    constraints: [],
    python: metadata["requires-python"] || undefined,
    places: [
      ...pinned,
      ...index.flatMap((entry) => (entry.explicit ? [] : all(entry.default ? "index" : "extra-index", [entry.url]))),
      ...all("index", [uv["index-url"]]),
      ...all("extra-index", uv["extra-index-url"]),
      ...all("links", uv["find-links"]),
    ],
  };
}
