import { closeSync, constants, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { type Job, pluginPath, skillFolder } from "../../contract/job.ts";
import { languageOf } from "../../contract/languages.ts";
import { CannotStart, type Script } from "./place.ts";

/** Which file a job runs, and with what. */
export function scriptOf(job: Job): Script {
  const [{ entry }, root] = [job, skillFolder(job)];
  if (entry.kind === "code" && entry.bash)
    return { isLine: true, root: "", path: "", interpreter: "bash", options: [] };
  if (entry.kind === "code" || root === undefined) throw new Error("only a script on disk can run as a process");
  const [to = "", mount] = Object.entries(job.mounts).find(([path]) => path.startsWith(pluginPath(""))) ?? [];
  const from = mount?.kind === "disk" ? mount.root : undefined;
  const plugin = from ? { from, to, without: mount?.without?.map((folder) => `${from}/${folder}`) ?? [] } : undefined;
  const inPlugin = entry.kind === "script" && entry.inPlugin !== undefined;
  const script = { root, plugin, path: entry.path, inPlugin, options: [] };
  const language = languageOf(entry.path);
  if (language !== "shell") return { ...script, interpreter: language === "javascript" ? "node" : "python" };

  const line = firstLine(join(inPlugin && plugin ? plugin.from : root, entry.path));
  // A shell takes both for part of a word, and then fails in ways that do not say so, or goes on.
  if (line.startsWith("\uFEFF") || line.endsWith("\r")) throw new CannotStart({ kind: "crashed", cause: "shell_text" });
  // The line picks among the host's shells by name. It never names the program itself.
  const [, interpreter = "bash", options] =
    /^#!.*?[ /](bash|sh|dash|zsh|ksh)(?: +(-[aefuxCE]+))?(?: |$)/.exec(line) ?? [];
  return { ...script, interpreter, options: options ? [options] : [] };
}

function firstLine(path: string): string {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const start = Buffer.alloc(1024);
    return start.toString("utf8", 0, readSync(fd, start)).split("\n", 1)[0] as string;
  } finally {
    closeSync(fd);
  }
}
