import * as z from "zod";
import { resolvePath } from "../files/paths.ts";
import { Matcher } from "./matcher.ts";
import { clip, defineTool, READ_ONLY, type Tool } from "./tool.ts";
import { display, type FileView, toLines } from "./view.ts";

const MAX_RESULTS = 500;
const MAX_LINE_LENGTH = 500;
const BATCH_BYTES = 1024 * 1024;

const pattern = z.string().min(1).max(2000);
const path = z.string().optional().describe("Where to search: a path in /work (the default) or in a loaded skill.");

/** `glob` is relative to `root`, unless it is absolute. */
function matchFiles(view: FileView, root: string, glob: string, signal: AbortSignal | undefined): Promise<string[]> {
  const whole = resolvePath(glob, root);
  const base = whole.startsWith(`${root}/`) ? root : "";
  const matcher = Matcher.glob(whole.slice(base.length + 1), signal, { dot: true });
  return matcher.filter(view.filesAt(base || "/"), (file) => file.slice(base.length + 1));
}

function report(results: string[], limit: number, nothing: string): string {
  if (results.length === 0) return nothing;
  const more = results.length > limit ? [`[Only the first ${limit} are shown. Narrow the search.]`] : [];
  return clip([...results.slice(0, limit), ...more].join("\n"), "Narrow the search.");
}

export function globTool(view: FileView): Tool {
  return defineTool({
    name: "Glob",
    hints: READ_ONLY,
    description: "Lists the files whose path matches a glob, in the workspace or in a loaded skill's folder.",
    input: z.strictObject({ pattern: pattern.describe('Such as "**/*.{csv,json}".'), path }),
    async run(input, signal) {
      const root = view.locate(input.path ?? ".");
      const files = await matchFiles(view, root, input.pattern, signal);
      return report(files.map(display), MAX_RESULTS, `No file matches in ${root}. ${view.describe()}`);
    },
  });
}

interface Searched {
  file: string;
  lines: string[];
  matched: Uint8Array;
}

/** Small files are matched together, and no more than a batch is held as text. */
async function* search(view: FileView, files: readonly string[], matcher: Matcher): AsyncGenerator<Searched> {
  let batch: Omit<Searched, "matched">[] = [];
  let size = 0;
  for (const [index, file] of files.entries()) {
    const bytes = view.read(file);
    batch.push({ file: display(file), lines: (await toLines(bytes)) ?? [] });
    size += bytes.length;
    if (size < BATCH_BYTES && index < files.length - 1) continue;
    const matched = await matcher.test(([] as string[]).concat(...batch.map(({ lines }) => lines)));
    let at = 0;
    for (const item of batch) {
      yield { ...item, matched: matched.subarray(at, at + item.lines.length) };
      at += item.lines.length;
    }
    [batch, size] = [[], 0];
  }
}

/** As grep prints them: `file:line:text` for a match, `file-line-text` for its context. */
function* matchingLines({ file, lines, matched }: Searched, context: number): Generator<string> {
  let shown = 0;
  for (let hit = matched.indexOf(1); hit >= 0; hit = matched.indexOf(1, hit + 1)) {
    for (shown = Math.max(shown, hit - context); shown <= hit + context && shown < lines.length; shown++) {
      const line = lines[shown] ?? "";
      const text = line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH).replace(/\p{Cs}$/u, "")}…` : line;
      yield [file, shown + 1, text].join(matched[shown] ? ":" : "-");
    }
  }
}

export function grepTool(view: FileView): Tool {
  return defineTool({
    name: "Grep",
    hints: READ_ONLY,
    description: "Finds the lines that match a regular expression, in the workspace or in a loaded skill's folder.",
    input: z.strictObject({
      pattern: pattern.describe("A JavaScript regular expression."),
      path,
      glob: pattern.optional().describe('Searches only the files that match, such as "*.py".'),
      output_mode: z.enum(["content", "files_with_matches", "count"]).optional().describe("Default: content."),
      ignore_case: z.boolean().optional(),
      context: z.int().min(0).max(100).optional().describe("Lines to show before and after each match."),
      head_limit: z.int().min(1).max(MAX_RESULTS).optional().describe("The most lines to return."),
    }),
    async run({ glob, output_mode = "content", context = 0, head_limit = MAX_RESULTS, ...input }, signal) {
      const expression = new RegExp(
        input.pattern,
        (input.ignore_case ? "i" : "") + (/\\[pP]\{/.test(input.pattern) ? "u" : ""),
      );
      const root = view.locate(input.path ?? ".");
      let files = view.filesAt(root);
      if (glob) {
        const matcher = Matcher.glob(glob.includes("/") ? glob : `**/${glob}`, signal, { dot: true });
        files = await matcher.filter(files, (file) => file.slice(root.length + 1) || file.slice(1));
      }
      if (files.length === 0) throw new Error(`There are no files to search at ${root}. ${view.describe()}`);
      const results: string[] = [];
      for await (const found of search(view, files, new Matcher((line) => expression.test(line), signal))) {
        if (!found.matched.includes(1)) continue;
        if (output_mode === "files_with_matches") results.push(found.file);
        else if (output_mode === "count") results.push(`${found.file}:${found.matched.reduce((a, b) => a + b)}`);
        else for (const line of matchingLines(found, context)) if (results.push(line) > head_limit) break;
        if (results.length > head_limit) break;
      }
      return report(results, head_limit, `No line matches in ${root}.`);
    },
  });
}
