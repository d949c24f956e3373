import { SYSTEM_PATH } from "../../backends/process/confined/mounts.ts";
import { programsNamed } from "../../backends/process/python.ts";
import type { Runner } from "../../contract/types.ts";
import { isWellKnown } from "../../packages/known.ts";

/** Those that skills call, and that a machine may well lack. */
const NOTABLE = (
  "git curl wget jq rg zip unzip make gcc perl sqlite3 pandoc soffice pdftoppm pdftotext qpdf pdftk gs tesseract " +
  "magick convert ffmpeg dot pdflatex java Rscript"
).split(" ");

/** For each list of packages. Some hosts cut a description at 2,048 characters. */
const MAX_LIST_LENGTH = 550;

function listed(names: readonly string[], prefix = ""): string {
  // Little-known packages are mostly parts of others, and scoped ones even more so. They are the first to go.
  const rank = (name: string): number => (isWellKnown(prefix + name) ? 0 : name.startsWith("@") ? 2 : 1);
  const all = names.toSorted((a, b) => rank(a) - rank(b)).join(" ");
  return all.length > MAX_LIST_LENGTH ? `${all.slice(0, all.lastIndexOf(" ", MAX_LIST_LENGTH))}, and more` : all;
}

export function describeConfined({ allows, confinedPackages }: Runner): string {
  const { network = [], narrowed = [] } = allows?.bash ?? {};
  const programs = NOTABLE.filter((name) => !programsNamed(name, SYSTEM_PATH).next().done);
  const sentences = [
    "This is real bash, in a confined Linux process. It starts in /work.",
    "Files in /work, /tmp and HOME, the current folder and exported variables last. Processes end with their call.",
    "Loaded skills are read-only in /skills, and the active one's relative paths work.",
    "A skill's script has its skill's hosts and keys only in a line with no other program than Python and file commands.",
    `Besides the usual tools it has: ${["python3", "node", ...programs].join(" ")}.`,
    confinedPackages?.python.length && `Python has these packages: ${listed(confinedPackages.python)}.`,
    confinedPackages?.npm.length && `Node has: ${listed(confinedPackages.npm, "npm:")}.`,
    network.length > 0
      ? `It can reach over HTTP: ${network.join(", ")}.`
      : "It has no network, so nothing can be installed.",
    narrowed.length > 0 && `It cannot reach ${narrowed.join(", ")}, where the host allows only some requests.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
