/** A confined process: a job in a cell of its own, with its limits watched. */

import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism, constants } from "node:os";
import { basename, dirname, join } from "node:path";
import { type Ending, skillPath } from "../../../contract/job.ts";
import type { Limits } from "../../../contract/limits.ts";
import { PACKAGES_PATH } from "../../../contract/packages.ts";
import { homeFolder, packagePath } from "../../../paths.ts";
import type { Network } from "../../../policy/guard.ts";
import type { HostRule } from "../../../policy/hosts.ts";
import { shellWord } from "../command.ts";
import { roomFor } from "../files.ts";
import type { Interpreters } from "../interpreters.ts";
import { ownStdin } from "../own-stdin.ts";
import type { Command, Place, Places, ProcessJob, Script } from "../place.ts";
import { FD, findBubblewrap, folderBytes, PIPE } from "./bubblewrap.ts";
import type { Cell, CellOptions } from "./cell.ts";
import { realPath } from "./installs.ts";
import {
  ACCOUNTS,
  CONTROL,
  HOME,
  type Mount,
  mountArguments,
  publicParts,
  SYSTEM_PATH,
  type View,
  visibleParts,
  WRITABLE,
} from "./mounts.ts";
import { PACKAGE_COMMANDS, UnpackedPackages } from "./packages.ts";
import type { ProxyLimit, RunProxy } from "./proxy.ts";
import { type PythonRuntime, Runtimes, VENV, variablesForMoved, writeVenv } from "./runtime.ts";
import { Shells } from "./shells.ts";
import { Spares } from "./spares.ts";
import { type WatchedLimit, Watcher } from "./watch.ts";
import { hasNativeWheels } from "./wheels.ts";

export interface ConfinementOptions {
  limits: Limits;
  /** Folders of skills. Those that lie inside a system folder are covered up. */
  hidden?: readonly string[];
  /** What the proxy's guard takes from the machine. */
  network?: Network;
}

const LAUNCHER = "/opt/skillcell";
const PROXY_PORT = 3128;
const MAX_SPARES = 4;

export function confinedPlaces(
  interpreters: Interpreters,
  { limits, hidden = [], network }: ConfinementOptions,
): Places {
  const runtimes = new Runtimes(interpreters);
  const spares = new Spares(limits, MAX_SPARES);
  const shells = new Shells();
  const unpacked = new UnpackedPackages();
  const { node } = runtimes;
  const layouts = new Map<string, string[]>();

  function cellOptions(job: ProcessJob, view: View, lasts = false): CellOptions {
    const viewKey = JSON.stringify(view);
    if (layouts.size > 100) layouts.clear();
    const mounts = layouts.get(viewKey) ?? mountArguments(view);
    layouts.set(viewKey, mounts);
    const listens = Boolean(job.confinement?.network.length);
    const sharesStdin = job.stdin === ownStdin && ownStdin.isPipe();
    // Only a process inside can make a socket on the cell's loopback. It hands that to the host, and is gone.
    const listen = `const s = net.createServer().listen(${PROXY_PORT}, "127.0.0.1", () => process.send(0, s, () => process.exit()))`;
    const prelude = [
      listens ? `NODE_CHANNEL_FD=${FD.channel} ${shellWord(node.path)} -e ${shellWord(listen)} || exit` : "",
      sharesStdin ? `exec ${PIPE.stdin}<&${FD.hostStdin}` : "",
    ].join("\n");
    const inputEntries = roomFor({ fileBytes: 0, fileEntries: 0 }, job.files, job.tmpFiles).fileEntries;
    return { mounts, prelude, listens, sharesStdin, lasts, folderBytes: folderBytes(limits, inputEntries) };
  }

  async function open(job: ProcessJob, script: Script): Promise<Place> {
    findBubblewrap();
    const skill = skillPath(job.skill as string);
    const python = await runtimes.python(script, skill);
    const packages = await unpacked.mounts(job.packages, python);
    const hasWheels = packages.some(({ to }) => to === PACKAGES_PATH);
    // As code in the sandbox can, a line's Python can import its skill's modules.
    const importable = script.isLine && job.skill ? [skill, `${skill}/scripts`] : [];
    const hasVenv = python !== undefined && (python.venv !== undefined || hasWheels || importable.length > 0);
    const program = interpreters.program(
      script,
      hasVenv ? `${VENV}/bin/python3` : python?.base,
      SYSTEM_PATH,
      node.path,
    );
    const view: View = {
      interpreters: [...(python?.mounts ?? []), ...node.mounts],
      own: [
        ...(script.isLine
          ? publicParts(job.mounts)
          : [{ from: script.root, to: skill, clutter: job.mounts[skill]?.clutter }]),
        ...(script.plugin ? visibleParts(script.plugin, script.plugin.without) : []),
        { from: packagePath("src/backends/process/launcher"), to: LAUNCHER },
        ...packages,
      ],
      hidden: [...hidden, homeFolder()],
      alias: python?.venv?.dir.startsWith(`${skill}/`) ? [VENV, python.venv.builtAt] : undefined,
    };
    const options = cellOptions(job, view, script.isLine);
    const key = JSON.stringify([options, view.own.map(stampOf)]);
    const rules = job.confinement?.network ?? [];
    const serveProxy = options.listens ? (await import("./proxy.ts")).serveProxy : undefined;

    const take = (): Promise<Cell> => spares.take(key, options);
    const shell = script.isLine ? await shells.take(job.workspace, key, take) : undefined;
    const cell = shell?.cell ?? (await take());
    let proxy: RunProxy | undefined;
    let seen: Iterable<string> = [];
    const dispose = (): void => {
      proxy?.close();
      if (shell) shells.release(job.workspace, shell);
      else cell.dispose();
    };
    try {
      if (!shell) cell.openFolders();
      const reach = (path: string): string => cell.folders.run + path.slice(WRITABLE.run.length);
      for (const folder of [CONTROL, HOME]) mkdirSync(reach(folder));
      for (const [name, text] of Object.entries(ACCOUNTS)) writeFileSync(join(reach(CONTROL), name), text);
      if (hasVenv) writeVenv(reach(VENV), python, hasWheels, hasNativeWheels(job.packages, python), importable);
      return {
        paths: { work: cell.folders.work, tmp: cell.folders.tmp, control: reach(CONTROL) },
        seen: {
          work: WRITABLE.work,
          tmp: WRITABLE.tmp,
          control: CONTROL,
          home: HOME,
          skill,
          launcher: LAUNCHER,
        },
        mirrors: shell,
        program,
        env: { ...environment(python, hasVenv, node.path), ...(cell.listener && proxyVariables(rules)) },
        async start(command, stop) {
          writeFileSync(join(reach(CONTROL), "start"), startScript(command));
          const stdin = options.sharesStdin ? null : cell.pipe("stdin");
          const [stdout, stderr] = [cell.pipe("stdout"), cell.pipe("stderr")];
          const onPassed = (limit: WatchedLimit | ProxyLimit): void => stop({ kind: "limit", limit });
          if (cell.listener) proxy = serveProxy?.(cell.listener, { rules, network, limits, onPassed });
          const watcher = new Watcher(cell.folders, limits, onPassed);
          seen = watcher.programs;
          if (!shell) setImmediate(() => spares.refill(key, options));
          const exited = cell.go().then(async (code): Promise<Ending> => {
            const limit = await watcher.finish();
            if (limit) return { kind: "limit", limit };
            return shell && code !== null ? { kind: "exit", code } : endingOf(cell, code);
          });
          return { stdin, stdout, stderr, exited, kill: () => cell.kill() };
        },
        used() {
          // The interpreter is on record already, by the name that it was started with.
          const own = script.interpreter === "python" ? python?.base : realPath(program);
          const programs = [...seen].filter((name) => name !== basename(own ?? program));
          return { programs, hosts: [...(proxy?.reached ?? [])], requests: proxy?.requests.list() };
        },
        refused: () =>
          [...(proxy?.refused ?? []), ...(cell.triedNetwork() ? [""] : [])].map((target) => ({
            kind: "network",
            target,
          })),
        dispose,
      };
    } catch (error) {
      dispose();
      throw error;
    }
  }

  return {
    open,
    close() {
      spares.close();
      shells.close();
      return unpacked.close();
    },
  };
}

/** A spare cell holds on to what it mounted. Beside clutter that is each file, and replacing one changes its folder. */
const stampOf = ({ from, clutter = [] }: Mount): number[] => [
  statSync(from).ino,
  ...clutter.map((path) => statSync(dirname(join(from, path))).ctimeMs),
];

function environment(python: PythonRuntime | undefined, hasVenv: boolean, node: string): Record<string, string> {
  const first = [
    hasVenv && `${VENV}/bin`,
    python?.venv && `${python.venv.dir}/bin`,
    python && dirname(python.base),
    dirname(node),
  ];
  const own = first.filter((folder) => folder && !SYSTEM_PATH.includes(folder));
  return {
    PATH: [...new Set([...own, ...SYSTEM_PATH, ...PACKAGE_COMMANDS])].join(":"),
    ...(python && variablesForMoved(python)),
    USER: "skill",
    // onnxruntime would report its use over the network, and that refusal would fail the run.
    ORT_DISABLE_TELEMETRY: "1",
    // So would npm and npx, to look for a newer npm.
    npm_config_update_notifier: "false",
    NODE_PATH: join(node, "../../lib/node_modules"),
    // It sets memory aside for a thread on each core.
    OPENBLAS_NUM_THREADS: `${Math.min(availableParallelism(), 8)}`,
  };
}

function proxyVariables(rules: readonly HostRule[]): Record<string, string> {
  const url = `http://127.0.0.1:${PROXY_PORT}`;
  // A script may talk to a server of its own, unless the policy means the host's loopback.
  const grantsLoopback = rules.some(({ host }) => /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(host));
  const variables = { http_proxy: url, https_proxy: url, no_proxy: grantsLoopback ? "" : "localhost,127.0.0.1,::1" };
  const upper = Object.entries(variables).map(([name, value]) => [name.toUpperCase(), value]);
  return { ...variables, ...Object.fromEntries(upper), NODE_USE_ENV_PROXY: "1" };
}

/** In a file, where the host's other users cannot read a variable's value, as they could on a command line. */
function startScript({ file, args, cwd, env }: Command): string {
  const variables = Object.entries(env).filter(([name]) => /^[a-z_]\w*$/i.test(name));
  const exports = variables.map(([name, value]) => `command export ${name}=${shellWord(value)}\n`);
  return `umask 022\ncd ${shellWord(cwd)} || exit\nunset OLDPWD\n${exports.join("")}exec ${[file, ...args].map(shellWord).join(" ")}\n`;
}

/** A shell gives 128 plus the signal's number for a killed child, and says so. A script can exit with that code too. */
function endingOf(cell: Cell, code: number | null): Ending {
  if (code !== null && (code <= 128 || cell.said === "")) return { kind: "exit", code };
  const signal = Object.entries(constants.signals).find(([, number]) => number + 128 === code)?.[0];
  return { kind: "crashed", cause: "process_signal", detail: signal ?? "a signal" };
}
