/** The inputs that a process is not given. Its outcome leaves them as they were. */

import type { Outcome } from "../../contract/backend.ts";
import { dataOf, type InputFile, type InputFiles } from "../../contract/job.ts";
import { foldersOf, TMP, WORK } from "../../files/paths.ts";
import { FIXED_TIME_MS } from "../../files/times.ts";
import { givenAttributes } from "./files.ts";
import type { ProcessJob } from "./place.ts";

/** In a home folder: where programs look for code, or for settings that can name code, and what they cache there. */
const OF_PROGRAMS = new RegExp(
  `^(?:${[
    "\\.(?:gitconfig|curlrc|wgetrc|ssh|gnupg|node_modules|node_libraries|npm|npmrc|pip|pydistutils\\.cfg|java|m2|gradle)",
    "\\.(?:bashrc|bash_profile|bash_login|profile|zshenv|zshrc|Rprofile|Renviron|latexmkrc|texlive\\d*|sqliterc|jq)",
    "\\.(?:pandoc|magick|fonts\\.conf|dbus|pki)|\\.local/(?:lib|share/pandoc)",
    "\\.config/(?:git|curlrc|pip|uv|libreoffice|ImageMagick|fontconfig|matplotlib|dconf)",
    "\\.cache/(?:fontconfig|dconf|matplotlib|pip|uv)",
  ].join("|")})(?:/|$)`,
);
/** A link in place of one of these would lead round the list. */
const ON_THE_WAY = /^\.(?:config|cache|local|local\/share)$/;

interface Rule {
  /** `path` is absolute. */
  withholds(path: string, file: InputFile): boolean;
  /** What the process leaves at such a path is thrown away. */
  drops?(path: string): boolean;
}

function ruleFor({ entry, home, confinement, workspace }: ProcessJob): Rule | undefined {
  if (entry.kind === "code" && entry.bash?.hidden.length) {
    const hidden = new Set(entry.bash.hidden);
    return { withholds: (path) => hidden.has(path) };
  }
  // On the host's disk, a link that a model made could lead to any file of the host.
  if (!confinement && workspace !== undefined) return { withholds: (_, file) => "link" in file };
  if (!home) return undefined;
  const inHome = (path: string): string => (path.startsWith(`${home}/`) ? path.slice(home.length + 1) : "");
  const drops = (path: string): boolean => OF_PROGRAMS.test(inHome(path));
  const leadsRound = (path: string): boolean => ON_THE_WAY.test(inHome(path)) || `${home}/`.startsWith(`${path}/`);
  return { withholds: (path, file) => drops(path) || ("link" in file && leadsRound(path)), drops };
}

/** Runs a job without those inputs. */
export async function withholding(job: ProcessJob, run: (job: ProcessJob) => Promise<Outcome>): Promise<Outcome> {
  const rule = ruleFor(job);
  if (!rule) return run(job);
  const given = (top: string, inputs: InputFiles): InputFiles =>
    new Map([...inputs].filter(([path, file]) => !rule.withholds(`${top}/${path}`, file)));
  const tmpFiles = given(TMP, job.tmpFiles);
  const outcome = await run({ ...job, files: given(WORK, job.files), tmpFiles });
  const kept = <T>(top: string, items: [string, T][] = []): [string, T][] =>
    items.filter(([path]) => !rule.drops?.(`${top}/${path}`));
  const left = {
    tmpFiles: kept(TMP, outcome.tmpFiles),
    tmpAttributes: kept(TMP, outcome.tmpAttributes),
    tmpLinks: kept(TMP, outcome.tmpLinks),
  };
  // An outcome lists all of /tmp, so what it lacks would count as removed.
  const listed = new Set([...left.tmpFiles, ...left.tmpLinks].map(([path]) => path));
  const standing = new Set(left.tmpAttributes.map(([path]) => path));
  const implied = foldersOf(listed);
  for (const [path, file] of job.tmpFiles) {
    if (listed.has(path) || implied.has(path) || (tmpFiles.has(path) && !standing.has(path))) continue;
    if ("link" in file) left.tmpLinks.push([path, file.link]);
    else left.tmpFiles.push([path, dataOf(file) as Uint8Array]);
    if ("link" in file || standing.has(path)) continue;
    left.tmpAttributes.push([path, givenAttributes(job.tmpFiles, path, job.inputTimeMs ?? FIXED_TIME_MS)]);
  }
  return { ...outcome, ...left, files: kept(WORK, outcome.files), attributes: kept(WORK, outcome.attributes) };
}
