import { writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { isSessionPath, resolvePath, TMP, WORK } from "../../files/paths.ts";
import type { Command, Place, ProcessJob, Script } from "./place.ts";

/** Variables that make a program load other code, or other settings that can name code. */
const LOADER = new RegExp(
  `^(?:${[
    "LD_.*|DYLD_.*|GCONV_PATH|GLIBC_TUNABLES|LOCPATH|OPENSSL_.*|PATH|HOME|XDG_.*|CURL_HOME|WGETRC",
    "PYTHON(?:PATH|HOME|STARTUP|USERBASE|NOUSERSITE|PLATLIBDIR|PYCACHEPREFIX|BREAKPOINT|WARNINGS|INSPECT|EXECUTABLE)",
    "NODE_(?:OPTIONS|PATH|COMPILE_CACHE|CHANNEL_FD)|PERL.*|RUBY(?:OPT|LIB)|.*JAVA.*_OPTIONS|CLASSPATH",
    "ENV|BASH.*|SHELLOPTS|PS4|IFS|CDPATH|ZDOTDIR",
    "GIT_(?:CONFIG.*|EXEC_PATH|TEMPLATE_DIR|SSH.*|ASKPASS|PROXY_COMMAND|EXTERNAL_DIFF|.*EDITOR|PAGER|DIR|COMMON_DIR)",
    "SHELL|EDITOR|VISUAL|BROWSER|(?:MAN)?PAGER|LESS(?:OPEN|CLOSE)|(?:SSH|SUDO)_ASKPASS|RSYNC_(?:RSH|CONNECT_PROG)",
    "TAR_OPTIONS|ZIPOPT|RIPGREP_CONFIG_PATH|AWK(?:LIB)?PATH|MAKEFILES|SYSTEM_WGETRC|PYTEST_(?:ADDOPTS|PLUGINS)",
    "LUA_(?:INIT|C?PATH).*|R_(?:PROFILE|ENVIRON|LIBS).*|GEM_(?:HOME|PATH)|PHPRC|PHP_INI_SCAN_DIR|URE_BOOTSTRAP",
    "MAGICK_(?:HOME|.*_PATH)|GS_(?:OPTIONS|LIB)|TEXMFCNF",
  ].join("|")})$`,
);
/** npm reads its settings in any case, and with either separator. */
const NPM_LOADER = /^npm_config_(?:script.shell|node.options|shell|git|userconfig|globalconfig|prefix)$/i;
/** Windows has these for `HOME` and the shell, and to find programs. */
const WINDOWS_LOADER = /^(?:USERPROFILE|HOMEDRIVE|HOMEPATH|COMSPEC|PATHEXT)$/;
const PROXY = /_proxy$/i;
/** Well under every system's limit, even after quoting or as UTF-8: Windows allows 32,767 characters in all. */
const COMMAND_LINE_CHARACTERS = 8000;

/** On Windows, names that differ only in case are one variable. */
const canonical = (name: string): string => (process.platform === "win32" ? name.toUpperCase() : name);

export const namesCode = (name: string): boolean =>
  LOADER.test(canonical(name)) ||
  NPM_LOADER.test(name) ||
  (process.platform === "win32" && WINDOWS_LOADER.test(canonical(name)));

export const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** The last to set a variable wins. */
function merged(...layers: Readonly<Record<string, string>>[]): Record<string, string> {
  const pairs = layers.flatMap((layer) => Object.entries(layer));
  return Object.fromEntries(new Map(pairs.map((pair) => [canonical(pair[0]), pair])).values());
}

/**
 * How to start a job. Python finds the launcher as its `sitecustomize`, which sets the arguments and the request's variables
 * once the interpreter is up: so they can be of any size, and cannot make it load other code. A shell or Node has
 * them from its start, so there the loader's variables are dropped. In confinement they always are, and so are the
 * proxy's.
 */
export function commandFor(job: ProcessJob, script: Script, place: Place): Command {
  const { seen, program } = place;
  const isPython = script.interpreter === "python";
  const given = job.timeZone ? { TZ: job.timeZone, ...job.env } : job.env;
  const cwd = startingFolder(job.cwd ?? WORK, place);
  const isDropped = (name: string): boolean =>
    job.confinement ? namesCode(name) || PROXY.test(name) : !isPython && namesCode(name);
  const plugin = job.confinement ? script.plugin?.to : script.plugin?.from;
  const asked = Object.entries(given)
    .filter(([name]) => !isDropped(name))
    // A plain process has the request's /tmp in another place.
    .map(([name, value]) => [name, isSessionPath(value) ? join(seen.tmp, value.slice(TMP.length)) : value]);
  const wanted = merged(Object.fromEntries(asked), job.grantedEnv ?? {}, plugin ? { CLAUDE_PLUGIN_ROOT: plugin } : {});
  const env = cleanEnvironment(place);
  if (job.home) env.HOME = job.home;
  // Windows misreads an IANA name in `TZ`, and without the variable it uses the system's zone.
  if (process.platform === "win32" && wanted.TZ && wanted.TZ === new Intl.DateTimeFormat().resolvedOptions().timeZone) {
    for (const all of [wanted, env]) delete all.TZ;
  }
  const variables = Object.entries(wanted);
  const path = join(script.inPlugin && plugin ? plugin : seen.skill, script.path);
  const fields = [seen.skill, `${job.argv.length}`, ...job.argv, ...variables.map((pair) => pair.join("="))];
  if (fields.some((field) => field.includes("\0"))) throw new Error("an argument or variable holds a NUL character");

  if (!isPython) {
    return {
      file: program,
      cwd,
      args: [...script.options, path, ...job.argv],
      env: merged(env, Object.fromEntries(variables)),
    };
  }
  writeFileSync(join(place.paths.control, "launch"), fields.join("\0"));
  const fits = job.argv.reduce((sum, arg) => sum + arg.length + 3, 0) <= COMMAND_LINE_CHARACTERS;
  const args = [...(job.entry.kind === "module" ? ["-m", job.entry.name] : [path]), ...(fits ? job.argv : [])];
  return { file: program, args, cwd, env: { ...env, PYTHONPATH: seen.launcher, SKILLCELL_CONTROL: seen.control } };
}

/** A session names its current folder as the sandbox would. */
function startingFolder(folder: string, { seen }: Place): string {
  const [, top, ...names] = resolvePath(folder, WORK).split("/");
  // On Windows a name such as `..\..` would lead out of its folder.
  if (names.every((name) => !name.includes(sep))) {
    if (top === "skills") return join(seen.skill, ...names.slice(1));
    if (top === "work" || top === "tmp") return join(seen[top], ...names);
  }
  throw new Error(`the script in ${folder}. Change to a folder in ${WORK}`);
}

export function cleanEnvironment({ seen: { home, tmp }, env }: Place): Record<string, string> {
  return {
    HOME: home,
    TMPDIR: tmp,
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    TZ: "UTC0",
    PYTHONUTF8: "1",
    PYTHONHASHSEED: "0",
    PYTHONDONTWRITEBYTECODE: "1",
    // HOME may hold the request's files, which must not be taken for installed packages.
    PYTHONNOUSERSITE: "1",
    // What a script printed before it was killed is part of the result.
    PYTHONUNBUFFERED: "1",
    ...(process.platform === "win32" && { USERPROFILE: home, TEMP: tmp, TMP: tmp, PATHEXT: ".COM;.EXE;.BAT;.CMD" }),
    ...env,
  };
}
