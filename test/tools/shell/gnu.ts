/** Runs one line in Bash with GNU's tools, and in a session, on the same files. */

import { spawnSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Session } from "../../../src/tools/index.ts";

export type Files = Record<string, string | Uint8Array>;

const env = { PATH: process.env.PATH, LANG: "C.UTF-8", TZ: "UTC", PYTHONDONTWRITEBYTECODE: "1" };
const probe = "ls --version && sed --version && zip -v && unzip -v && python3 -V && [ $(printf é | wc -m) = 1 ]";
export const hasGnu = spawnSync("bash", ["-c", probe], { env }).status === 0;

export interface Outcome {
  stdout: string;
  status: number | null;
  /** Each file's mode and bytes, and each folder's mode. */
  files: Record<string, string>;
}

/** Text where it is text, so that a difference can be read. */
function shown(bytes: Uint8Array = new Uint8Array()): string {
  const text = Buffer.from(bytes).toString();
  return text.includes("\ufffd") ? `bytes ${Buffer.from(bytes).toString("latin1")}` : text;
}

const entry = (mode: number, bytes?: Uint8Array): string => `${(mode & 0o777).toString(8)} ${shown(bytes)}`;

/** The files are 25 minutes old, then 50, 100, and so on. The folders are older than all of them. */
function timesOf(files: Files): [string, Date][] {
  const paths = Object.keys(files);
  const folders = new Set(
    paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))),
  );
  const now = Math.floor(Date.now() / 1000) * 1000;
  return [...paths, ...folders].map((path, index) => [
    path,
    new Date(now - 1500_000 * 2 ** Math.min(index, 15) - 20_000),
  ]);
}

function inBash(line: string, files: Files, times: [string, Date][], scratch: string): Outcome & { stderr: string } {
  const top = mkdtempSync(join(scratch, "w"));
  const cwd = join(top, "work");
  mkdirSync(cwd);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  for (const [path, time] of times) {
    chmodSync(join(cwd, path), path.endsWith("/") ? 0o755 : 0o644);
    utimesSync(join(cwd, path), time, time);
  }
  const script = `umask 022; : | (${line}\n)`;
  const options = { cwd, env: { ...env, HOME: cwd }, timeout: 10_000 };
  const { stdout, stderr, status } = spawnSync("bash", ["--norc", "-c", script], options);
  const left: Outcome["files"] = {};
  const asInSession = (text: string): string => text.replaceAll(cwd, "/work");
  const collect = (folder: string): void => {
    for (const name of readdirSync(join(cwd, folder))) {
      const place = join(cwd, folder, name);
      const info = statSync(place);
      chmodSync(place, 0o700);
      left[folder + name] = asInSession(entry(info.mode, info.isFile() ? readFileSync(place) : undefined));
      if (info.isDirectory()) collect(`${folder}${name}/`);
    }
  };
  chmodSync(cwd, 0o700);
  collect("");
  rmSync(top, { recursive: true });
  return { stdout: asInSession(shown(stdout)), stderr: String(stderr), status, files: left };
}

/** `refusal` is what the session said, if it would not run the line. Bash then does not run it either. */
export async function compare(line: string, files: Files, session: Session, scratch: string) {
  const times = timesOf(files);
  const { workspace } = session;
  workspace.update(Object.fromEntries(times.map(([path, mtime]) => [path, { data: files[path] ?? "", mtime }])));
  const { text, isError } = await session.call("Bash", { command: `(${line}\n) > /tmp/out 2> /tmp/err; echo $?` });
  const left = [...workspace.fileInfo].map(([path, { mode }]) => [
    path.replace(/\/$/, ""),
    entry(mode, workspace.files.get(path)),
  ]);
  const ours: Outcome = {
    stdout: shown(workspace.tmpFiles.get("out")),
    status: Number(text.split("\n").at(-1)),
    files: Object.fromEntries(left),
  };
  if (isError) return { ours, refusal: text };
  const { stderr, ...gnu } = inBash(line, files, times, scratch);
  return { ours, gnu, stderr: { ours: shown(workspace.tmpFiles.get("err")), gnu: stderr } };
}
