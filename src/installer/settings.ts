/** Where packages come from: the command's flags, then uv's and pip's variables, then their files. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { homeFolder } from "../paths.ts";

export interface IndexFlags {
  indexUrl?: string;
  extraIndexUrl?: string[];
  findLinks?: string[];
  /** `false` for `--no-index`. */
  index?: boolean;
}

export interface Settings {
  /**
   * The first that knows a name is the only one asked for it, so no public package stands in for a private one. The last
   * is the main index, which is PyPI or a mirror of it.
   */
  indexes: string[];
  findLinks: string[];
  proxy?: string;
  /** A file of certificate authorities. */
  cert?: string;
}

export const PYPI = "https://pypi.org/simple";

type Env = NodeJS.ProcessEnv;
const words = (text: string | undefined): string[] => text?.split(/\s+/).filter(Boolean) ?? [];
const read = (path: string): string => (existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "");

export function readSettings(flags: IndexFlags, env: Env = process.env): Settings {
  const file = pipConfig(env);
  const pip = (key: string): string | undefined =>
    env[`PIP_${key.toUpperCase().replaceAll("-", "_")}`] || file.get(key);
  const uv = uvConfig(env);
  // uv's variables may give an index a name: `name=https://…`.
  const unnamed = (text: string | undefined): string[] =>
    words(text).map((index) => {
      const [, name, url = ""] = /^(?:([\w.-]+)=)?(.*)/.exec(index) ?? [];
      return withLogin({ name, url }, env);
    });
  const main =
    flags.indexUrl ?? unnamed(env.UV_DEFAULT_INDEX || env.UV_INDEX_URL)[0] ?? pip("index-url") ?? uv.main ?? PYPI;
  const extras = [
    ...(flags.extraIndexUrl ?? []),
    ...unnamed(env.UV_INDEX),
    ...words(env.UV_EXTRA_INDEX_URL),
    ...words(pip("extra-index-url")),
    ...uv.extras,
  ];
  const offline = flags.index === false || (!flags.indexUrl && /^(?:1|true|yes|on)$/i.test(pip("no-index") ?? ""));
  const standing = [...words(pip("find-links")), ...(env.UV_FIND_LINKS?.split(",") ?? [])];
  return {
    indexes: offline ? [] : [...new Set(extras), main],
    // pip passes over a folder in its settings that is not there.
    findLinks: [...(flags.findLinks ?? []), ...standing.filter((place) => place.includes("://") || existsSync(place))],
    proxy: pip("proxy"),
    cert: pip("cert") || env.SSL_CERT_FILE || env.REQUESTS_CA_BUNDLE || undefined,
  };
}

/** uv takes the login of an index that has a name from `UV_INDEX_<NAME>_USERNAME` and `_PASSWORD`. */
function withLogin({ name, url }: { name?: string; url: string }, env: Env): string {
  const prefix = `UV_INDEX_${name?.toUpperCase().replace(/[^A-Z\d]/g, "_")}`;
  const [username = "", password = ""] = [env[`${prefix}_USERNAME`], env[`${prefix}_PASSWORD`]];
  if (!name || !(username || password) || !URL.canParse(url)) return url;
  const login = { username: encodeURIComponent(username), password: encodeURIComponent(password) };
  return Object.assign(new URL(url), login).href;
}

const configHome = (env: Env): string =>
  env.XDG_CONFIG_HOME || (process.platform === "win32" && env.APPDATA) || join(homeFolder(), ".config");

/** The `[global]` and `[install]` keys of pip's files. A later file wins, and `[install]` over `[global]`. */
function pipConfig(env: Env): Map<string, string> {
  const name = process.platform === "win32" ? "pip.ini" : "pip.conf";
  const system = ["/etc/xdg/pip", "/etc", "/Library/Application Support/pip", join(env.PROGRAMDATA ?? "/etc", "pip")];
  const user = [".pip", "Library/Application Support/pip"].map((folder) => join(homeFolder(), folder));
  const own = env.PIP_CONFIG_FILE;
  const folders = own && existsSync(own) ? system : [...system, ...user, join(configHome(env), "pip")];
  const paths = own === "/dev/null" ? [] : [...folders.map((folder) => join(folder, name)), own ?? ""];
  const sections: Record<string, [string, string][]> = { "[global]": [], "[install]": [] };
  for (const path of paths) {
    let section: [string, string][] | undefined;
    // An indented line goes on with the value above it.
    const lines = read(path)
      .replace(/^\s*[#;].*/gm, "")
      .replace(/\s*\n[ \t]+/g, " ")
      .split("\n");
    for (const line of lines) {
      const [, key, value = ""] = /^([\w-]+)\s*[=:](.*)/.exec(line) ?? [];
      if (line.startsWith("[")) section = sections[line.trim()];
      else if (key) section?.push([key.toLowerCase().replaceAll("_", "-"), value.trim()]);
    }
  }
  return new Map(Object.values(sections).flat());
}

interface UvIndexes {
  "index-url"?: string;
  "extra-index-url"?: string[];
  index?: { name?: string; url: string; default?: boolean; explicit?: boolean }[];
}

/** The user's and the system's `uv.toml`. One in the working directory may have come with a skill, and is not read. */
function uvConfig(env: Env): { main: string | undefined; extras: string[] } {
  const paths = env.UV_CONFIG_FILE ? [env.UV_CONFIG_FILE] : [join(configHome(env), "uv/uv.toml"), "/etc/uv/uv.toml"];
  const tables = (env.UV_NO_CONFIG ? [] : paths).flatMap((path) => {
    const config = parse(read(path)) as UvIndexes & { pip?: UvIndexes };
    return [config.pip ?? {}, config];
  });
  const indexes = tables
    .flatMap(({ index = [] }) => index.filter(({ explicit }) => !explicit))
    .map((index) => ({ ...index, url: withLogin(index, env) }));
  return {
    main: indexes.find((index) => index.default)?.url ?? tables.find((table) => table["index-url"])?.["index-url"],
    extras: [
      ...indexes.flatMap((index) => (index.default ? [] : [index.url])),
      ...tables.flatMap((table) => table["extra-index-url"] ?? []),
    ],
  };
}
