import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { whyNot } from "../../../../src/backends/process/confined/bubblewrap.ts";
import { foldersOf } from "../../../../src/backends/process/confined/installs.ts";
import { mountArguments } from "../../../../src/backends/process/confined/mounts.ts";
import { systemCallFilter } from "../../../../src/backends/process/confined/seccomp.ts";
import { findSystemPython } from "../../../../src/backends/process/python.ts";
import { backendWith, bytes, folder, jobFor, text } from "../support.ts";
import { confined, confinement, needConfinement } from "./support.ts";

needConfinement();
afterEach(() => void vi.unstubAllEnvs());

const ATTEMPT = `import errno, os, sys
def attempt(action):
    try: action(); return "done"
    except OSError as error: return errno.errorcode[error.errno]
`;

test("a canary, a sibling skill and a link to them do not exist", async () => {
  const host = folder({
    canary: "secret",
    "other/SKILL.md": "",
    "demo/scripts/main.py": `${ATTEMPT}
print(*[attempt(lambda: open(path)) for path in sys.argv[1:]], os.listdir("/skills"), os.listdir(os.environ["HOME"]))`,
  });
  symlinkSync(join(host, "canary"), join(host, "demo/link"));
  const argv = [join(host, "canary"), join(host, "other/SKILL.md"), "/skills/demo/link", "in"];
  const outcome = await confined("", {
    root: join(host, "demo"),
    argv,
    files: new Map([["in", { link: join(host, "canary") }]]),
  });
  expect(outcome.stdout, outcome.stderr).toBe("ENOENT ENOENT ENOENT ENOENT ['demo'] []\n");
});

test("only the run's own folders are writable mounts", async () => {
  // An ordinary user may write to /dev/null, but does not own it.
  const source = `is_hosts_device = lambda path: not os.path.isdir(path) and os.stat(path).st_uid != os.getuid()
print(sorted(line.split()[1] for line in open("/proc/mounts") if line.split()[3].startswith("rw") and not is_hosts_device(line.split()[1])))
print(attempt(lambda: open("/skills/demo/new", "w")))`;
  expect((await confined(ATTEMPT + source)).stdout).toBe("['/dev/pts', '/dev/shm', '/run', '/tmp', '/work']\nEROFS\n");
});

test("it has no host variable, process, terminal, capability or new namespace", async () => {
  vi.stubEnv("HOST_ONLY", "1");
  const source = `${ATTEMPT}import getpass, json, subprocess
status = dict(line.split(":\\t", 1) for line in open("/proc/self/status").read().splitlines() if ":\\t" in line)
print(json.dumps({
  "host": "HOST_ONLY" in os.environ or "HOST_ONLY" in open("/proc/1/environ").read(),
  "pids": sum(name.isdigit() for name in os.listdir("/proc")),
  "tty": attempt(lambda: open("/dev/tty")),
  "status": [int(status[name], 16) for name in ("CapEff", "CapBnd", "NoNewPrivs", "Seccomp")],
  "unshare": subprocess.run(["unshare", "--user", "true"]).returncode,
  "user": getpass.getuser()}))`;
  const expected = { host: false, pids: 2, tty: "ENXIO", status: [0, 0, 1, 2], unshare: 1, user: "skill" };
  expect(JSON.parse((await confined(source)).stdout)).toEqual(expected);
});

test("a server on the host's loopback, and its abstract socket, cannot be reached", async () => {
  let connections = 0;
  const name = `skillcell-test-${randomUUID()}`;
  const servers = [createServer().listen(0, "127.0.0.1"), createServer().listen(`\0${name}`)] as const;
  for (const server of servers) {
    server.on("connection", (socket) => ++connections && socket.destroy());
    onTestFinished(() => void server.close());
  }
  await Promise.all(servers.map((server) => once(server, "listening")));
  const source = `${ATTEMPT}import socket
print(attempt(lambda: socket.create_connection(("127.0.0.1", int(sys.argv[1])))), [name for _, name in socket.if_nameindex() if name.startswith(("lo", "e"))][:1])
print(attempt(lambda: socket.socket(socket.AF_UNIX).connect("\\0" + sys.argv[2])), sys.argv[2] in open("/proc/net/unix").read())`;
  const { stdout } = await confined(source, { argv: [`${(servers[0].address() as { port: number }).port}`, name] });
  expect([stdout, connections]).toEqual(["ECONNREFUSED ['lo']\nECONNREFUSED False\n", 0]);
});

test("a request's loader and proxy variables are dropped, in every language", async () => {
  const env = {
    MINE: "it's $a\nb",
    LD_PRELOAD: "x",
    BASH_ENV: "x",
    NODE_OPTIONS: "x",
    https_proxy: "x",
    HOME: "/work",
  };
  const root = folder({
    "a.py": "import os; os.execvp('env', ['env', '-0'])",
    "a.sh": "env -0",
    "a.js": "console.log(Object.entries(process.env).map((pair) => pair.join('=')).join('\\0'), '\\0')",
  });
  for (const script of ["a.py", "a.sh", "a.js"]) {
    const pairs = (await confined("", { root, script, env })).stdout.split("\0");
    const given = pairs.filter((pair) => Object.entries(env).some((entry) => pair.trim() === entry.join("=")));
    expect(given.map((pair) => pair.trim())).toEqual([`MINE=${env.MINE}`]);
  }
});

/** The host's processes whose command line has this word. */
const running = (word: string) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").includes(word);
    } catch {
      return false;
    }
  });
const daemon = (word: string) => `import subprocess, sys, time
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(50)", "${word}"], start_new_session=True)
print("started")
`;

test.for(["exit", "aborted"])("a process in its own session is dead when the result comes: %s", async (kind) => {
  const word = randomUUID();
  const stop = new AbortController();
  let seen = 0;
  async function* stdin() {
    await expect.poll(() => running(word).length).toBe(1);
    seen++;
    if (kind === "aborted") stop.abort();
    else yield bytes("\n");
  }
  const { ending } = await confined(`${daemon(word)}input()`, { stdin: stdin(), signal: stop.signal });
  expect([ending.kind, seen, running(word)]).toEqual([kind, 1, []]);
});

test("a descriptor that the host inherited stays out, and the run dies with the host", async () => {
  const word = randomUUID();
  const root = folder({
    canary: "",
    "scripts/main.py": `import os\nprint(os.path.realpath("/proc/self/fd/40").endswith("canary"))\n${daemon(word)}time.sleep(50)`,
  });
  const program = `import { createRunner } from "./dist/index.js";
const runner = await createRunner({ skillDirs: [process.argv[1]], policy: { version: 1, skills: { demo: { process: "confined" } } } });
await runner.run({ skill: "demo", script: "main.py", onOutput: (_, bytes) => process.stdout.write(bytes) });`;
  execFileSync("sh", ["-c", "printf -- '---\\nname: demo\\ndescription: d\\n---\\n' > SKILL.md"], { cwd: root });
  const canary = openSync(join(root, "canary"), "r");
  const stdio = ["ignore", "pipe", "inherit", ...Array(37).fill("ignore"), canary];
  const host = spawn(process.execPath, ["--input-type=module", "-e", program, root], { stdio });
  closeSync(canary);
  onTestFinished(() => void host.kill("SIGKILL"));
  let printed = "";
  host.stdout?.on("data", (chunk) => (printed += chunk));
  await expect.poll(() => printed).toBe("False\nstarted\n");
  await expect.poll(() => running(word).length).toBe(1);
  host.kill("SIGKILL");
  await expect.poll(() => running(word)).toEqual([]);
});

test("a spare cell has nothing of an earlier run, and is not used for a skill that was replaced", async () => {
  const backend = backendWith();
  const source = `import os
print([name for top in ("/work", "/tmp", "/dev/shm", os.environ["HOME"]) for name in os.listdir(top)])
for top in ("/work", "/tmp", "/dev/shm", os.environ["HOME"]): open(top + "/left", "w")`;
  const host = folder({ "demo/scripts/main.py": source, "new/scripts/main.py": "print('new')" });
  const run = async () => text((await backend.run(jobFor("", { root: join(host, "demo"), confinement }))).stdout);
  for (let count = 0; count < 4; count++) expect(await run()).toBe("[]\n");
  renameSync(join(host, "demo"), join(host, "old"));
  renameSync(join(host, "new"), join(host, "demo"));
  expect(await run()).toBe("new\n");
});

test.for(["--symlinks", "--copies"])("a venv made with %j gives its packages, also to a child Python", async (flag) => {
  const { path, minor } = await findSystemPython();
  const root = folder({
    "scripts/main.py": "import mine, subprocess; subprocess.run(['python', '-c', 'import mine'])",
    [`venv/lib/python3.${minor}/site-packages/mine.py`]: "print('mine')",
  });
  execFileSync(path, ["-m", "venv", "--without-pip", flag, join(root, "venv")]);
  const { stdout, stderr } = await confined("", { root });
  expect(stdout, stderr).toBe("mine\nmine\n");
});

test.for(["link", "home", "venv"])("a skill cannot get a folder mounted through its %s", async (how) => {
  const elsewhere = folder({ "bin/python3": "#!/bin/sh\ntouch $0.ran", "pyvenv.cfg": "", "lib/canary": "" });
  const root = folder({
    "scripts/main.py": "",
    ...(how !== "venv" && { "venv/pyvenv.cfg": `home = ${elsewhere}/bin\n` }),
  });
  if (how === "venv") symlinkSync(elsewhere, join(root, "venv"));
  if (how === "link") {
    mkdirSync(join(root, "venv/bin"));
    symlinkSync(join(elsewhere, "bin/python3"), join(root, "venv/bin/python3"));
  }
  expect((await confined("", { root })).ending).toMatchObject({ kind: "not_found", cause: "foreign_venv" });
  expect(existsSync(join(elsewhere, "bin/python3.ran"))).toBe(false);
});

test("an interpreter installed in the home folder brings only its own files", () => {
  const home = folder({ "bin/python3.12": "", "bin/private": "", "lib/python3.12/os.py": "", "lib/private": "" });
  vi.stubEnv("HOME", home);
  expect(foldersOf(join(home, "bin/python3.12"))).toEqual([join(home, "bin/python3.12"), join(home, "lib/python3.12")]);
});

test("skills inside a mounted folder are covered", () => {
  const prefix = folder({ "lib/skills/a/SKILL.md": "" });
  const args = mountArguments({ interpreters: [join(prefix, "lib")], own: [], hidden: [join(prefix, "lib/skills")] });
  expect(args[args.indexOf("--tmpfs") + 1]).toMatch(/\/lib\/skills$/);
});

test.for([
  ["missing", {}, "apt install bubblewrap"],
  ["refused", { bwrap: "#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1" }, "(bwrap: no permission)"],
] as const)("where bubblewrap is %s, nothing runs", async ([, programs, words]) => {
  const marker = join(folder(), "ran");
  const bin = folder(programs);
  vi.stubEnv("PATH", "bwrap" in programs ? `${bin}:${process.env.PATH}` : bin);
  const { ending } = await confined(`open(${JSON.stringify(marker)}, "w")`);
  expect(ending).toEqual({ kind: "not_found", cause: "confinement", detail: expect.stringContaining(words) });
  expect(existsSync(marker)).toBe(false);
});

test.for([
  ["0.6.1", {}, "Install 0.8"],
  ["0.10.0", { "kernel/apparmor_restrict_unprivileged_userns": "1" }, "AppArmor"],
  ["0.9.0", { "user/max_user_namespaces": "0" }, "sysctl user.max_user_namespaces=10000"],
  ["0.9.0", {}, "Docker"],
] as [string, Record<string, string>, string][])("the remedy for %s with %j", ([version, settings, words]) => {
  expect(whyNot("", version, (name) => settings[name]).ending).toMatchObject({
    detail: expect.stringContaining(words),
  });
});

/** Runs the filter as the kernel would, so that both architectures are checked on either. */
function verdict(architecture: string, audit: number, call: number, argument = 0) {
  const words = new Uint32Array((systemCallFilter(architecture) as Uint8Array).buffer);
  const fields: Record<number, number> = { 0: call, 4: audit, 16: argument };
  for (let at = 0, value = 0; ; at += 2) {
    const [head = 0, operand = 0] = words.subarray(at);
    const code = head & 0xffff;
    if (code === 0x06) return operand === 0x7fff_0000 ? "allow" : operand & 0xffff;
    if (code === 0x20) value = fields[operand] as number;
    else {
      const met = code === 0x15 ? value === operand : code === 0x35 ? value >= operand : (value & operand) !== 0;
      at += 2 * (met ? (head >>> 16) & 0xff : head >>> 24);
    }
  }
}

test.for([
  ["x64", 0xc000_003e, { write: 1, clone: 56, socket: 41, keyctl: 250, prlimit: 302 }],
  ["arm64", 0xc000_00b7, { write: 64, clone: 220, socket: 198, keyctl: 219, prlimit: 261 }],
] as const)("the system call filter on %s", ([name, audit, { write, clone, socket, keyctl, prlimit }]) => {
  const calls = [[write], [clone, 17], [socket, 2], [clone, 0x1000_0011], [socket, 40], [keyctl], [0x4000_0001]];
  expect(calls.map(([call = 0, argument]) => verdict(name, audit, call, argument))).toEqual([
    ...["allow", "allow", "allow"],
    ...[1, 97, 38, 38],
  ]);
  expect([0, 1, 2].map((pid) => verdict(name, audit, prlimit, pid))).toEqual(["allow", 1, "allow"]);
  expect(verdict(name, 0x4000_0003, write)).toBe(38);
});
