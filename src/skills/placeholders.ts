/** What stands for a folder or an argument in a skill's text. */

export interface Folders {
  baseDir: string;
  projectDir?: string;
  pluginDir?: string;
  pluginDataDir?: string;
}

export interface Arguments {
  given: string | readonly string[];
  /** From the front matter: the names of the arguments, and whether it speaks of arguments at all. */
  names: readonly string[];
  declared: boolean;
}

export const BASE_DIR = /\$?\{baseDir\}|\$\{CLAUDE_SKILL_DIR\}/g;
const FOLDER = new RegExp(`${BASE_DIR.source}|\\$\\{CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA)\\}`, "g");
/** One digit, and nothing around it that makes a price or a cell: `$1,000`, `$0.50`, `$5k`, `$1-5`, `US$5`, `$B$6`. */
const SHORTHAND = /(?<![A-Z])\$(\d)(?![\p{L}\p{N}]|[.,–-]\d| [mb]illion)/gu;
/** Whatever may be a placeholder. A single backslash before an argument's makes it text. */
const CANDIDATE = new RegExp(
  `(${FOLDER.source})|(?<!\\\\)(\\\\{0,2})\\$(ARGUMENTS\\[\\d+\\]|\\d|[A-Za-z_][\\w-]*)`,
  "g",
);

/** A folder that the host does not have keeps its placeholder. */
function folderFor(placeholder: string, { baseDir, projectDir, pluginDir, pluginDataDir }: Folders): string {
  if (placeholder.includes("DATA")) return pluginDataDir ?? placeholder;
  if (placeholder.includes("PROJECT")) return projectDir ?? placeholder;
  return placeholder.includes("PLUGIN") ? (pluginDir ?? placeholder) : baseDir;
}

export const fillFolders = (text: string, folders: Folders): string =>
  text.replace(FOLDER, (placeholder) => folderFor(placeholder, folders));

/** Arguments are prose as often as not, so an apostrophe or a lone quote is an ordinary character. */
function splitWords(text: string): string[] {
  return Array.from(text.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g), (word) => word[1] ?? word[2] ?? word[0]);
}

/** Where `$N` means an argument. In a body with neither `$0` nor `$1`, a `$5` is money. */
function shorthands(body: string, declared: boolean): Set<number> {
  const found = [...body.matchAll(SHORTHAND)];
  return new Set(declared || found.some(([, digit]) => Number(digit) < 2) ? found.map(({ index }) => index) : []);
}

/** One pass, so that a placeholder inside the arguments stays text. */
export function fillBody(body: string, folders: Folders, { given, names, declared }: Arguments): string {
  const words = typeof given === "string" ? splitWords(given) : given;
  const whole = typeof given === "string" ? given.trim() : given.join(" ");
  const positions = shorthands(body, declared);
  const unused = new Set(words.keys());
  const take = (index: number): string | undefined => {
    unused.delete(index);
    return words[index];
  };

  const filled = body.replace(CANDIDATE, (text, folder: string, slashes: string, token: string, at: number) => {
    if (folder) return folderFor(folder, folders);
    // `$name-old.txt` is `$name` and more, unless the hyphen is part of a declared name.
    const name = names.includes(token) ? token : (token.split("-", 1)[0] ?? "");
    const isAll = /^ARGUMENTS(?:\[|$)/.test(name);
    const isDigit = /^\d$/.test(name);
    if (!isAll && !isDigit && !names.includes(name)) return text;
    if (slashes.length === 1) return text.slice(1);
    const put = (value = ""): string => slashes + value + token.slice(name.length);
    if (isAll) {
      unused.clear();
      return put(name === "ARGUMENTS" ? whole : words[Number(name.slice("ARGUMENTS[".length, -1))]);
    }
    if (!isDigit) return put(take(names.indexOf(name)));
    const word = positions.has(at + slashes.length) ? take(Number(name)) : undefined;
    return word === undefined ? text : put(word);
  });
  return unused.size === 0 || whole === "" ? filled : `${filled}\n\nARGUMENTS: ${whole}`;
}
