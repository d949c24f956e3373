/**
 * Fifty callers with sessions on two replicas, of which one is killed on the way and started again. It throws if an
 * answered step is lost, a caller sees another's data, or memory grows. `LOAD_SECONDS` sets its length.
 */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { cliPath, summarise, type Table } from "../harness.ts";

const CALLERS = 50;
const SECONDS = Number(process.env.LOAD_SECONDS ?? 600);
/** The mean time that a caller waits between calls. */
const PAUSE_MS = 500;
/** Heaps and caches fill at first, so a shorter run cannot tell whether memory is level. */
const LEVEL_SECONDS = 240;
const MAX_GROWTH = 1.2;

interface Replica {
  child: ChildProcess;
  url: string;
}

interface Answer {
  ok: boolean;
  value?: string;
  session?: string;
  savedIn?: string;
  error?: { code: string; message: string };
}

interface Caller {
  name: string;
  token: string;
  /** It is in the caller's variables and files, and must be in nobody else's. */
  secret: string;
  session?: string | undefined;
  /** Numbers the steps, whether they were answered or not. */
  sent: number;
  answered: number[];
}

async function startReplica(folder: string): Promise<Replica> {
  const flags = ["--tokens", "tokens.json", "--workspace", "work", "--state-dir", "state", "--port", "0"];
  const child = spawn(process.execPath, [cliPath, "mcp", ...flags], {
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe"],
  });
  for await (const line of createInterface(child.stderr)) {
    if (!line.includes("listening on")) continue;
    child.stderr.pipe(process.stderr);
    return { child, url: line.split(" ").at(-1) as string };
  }
  throw new Error("A replica did not start.");
}

/** Nothing if the replica went away before it had answered. */
async function runPython({ url }: Replica, { token }: Caller, input: object): Promise<Answer | undefined> {
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "run_python", arguments: input } };
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const body = await fetch(url, { method: "POST", headers, body: JSON.stringify(request) })
    .then((response) => response.text())
    .catch(() => undefined);
  if (body === undefined) return undefined;
  const answer = JSON.parse(/^data: (.*)$/m.exec(body)?.[1] ?? body).result?.structuredContent;
  if (answer) return answer;
  throw new Error(`A call got ${body}`);
}

function check(isTrue: unknown, what: string, answer: unknown): void {
  if (!isTrue) throw new Error(`${what}: ${JSON.stringify(answer)}`);
}

/** One step of a caller's session. It makes and frees a little memory, and looks for the steps before it. */
async function step(replica: Replica, caller: Caller): Promise<boolean> {
  const { secret, session, answered } = caller;
  const number = ++caller.sent;
  const first = `import os\nsecret, steps, table = open("secret.txt").read(), [], list(range(20_000))\n`;
  const code = `${session ? "" : first}steps.append(${number})
table[${number} % len(table)] = sum(bytes(100_000))
open("last.txt", "w").write(secret + " ${number}")
secret, sorted(os.listdir()), len(steps) - len(set(steps)), [n for n in ${JSON.stringify(answered.slice(-10))} if n not in steps]`;
  const answer = await runPython(replica, caller, { code, session, overwrite: true });
  if (!answer) return false;
  const expected = `('${secret}', ['last.txt', 'secret.txt'], 0, [])`;
  check(answer.value === expected, `${caller.name} lost or repeated a step, or saw what is not its own`, answer);
  check(answer.savedIn === ".", `${caller.name}'s file was not saved`, answer);
  caller.session = answer.session;
  answered.push(number);
  return true;
}

const residentMiB = ({ child }: Replica): number =>
  Number(execFileSync("ps", ["-o", "rss=", "-p", `${child.pid}`]).toString()) / 1024;

export async function measure(): Promise<Table[]> {
  if (!(SECONDS > 0)) throw new Error("LOAD_SECONDS must be a number of seconds.");
  const folder = mkdtempSync(join(tmpdir(), "skillcell-load-"));
  const callers = Array.from({ length: CALLERS }, (_, index): Caller => {
    const [name, token, secret] = [`caller${index}`, randomBytes(16).toString("hex"), randomBytes(8).toString("hex")];
    mkdirSync(join(folder, "work", name), { recursive: true });
    writeFileSync(join(folder, "work", name, "secret.txt"), secret);
    return { name, token, secret, sent: 0, answered: [] };
  });
  const tokens = callers.map(({ name, token }) => [name, `sha256:${hash("sha256", token)}`]);
  writeFileSync(join(folder, "tokens.json"), JSON.stringify(Object.fromEntries(tokens)));
  const replicas = (await Promise.all([startReplica(folder), startReplica(folder)])) as [Replica, Replica];
  const stop = new AbortController();
  try {
    return [await applyLoad(folder, callers, replicas, stop.signal)];
  } finally {
    stop.abort();
    await Promise.all(replicas.map(({ child }) => child.kill("SIGKILL") && once(child, "exit")));
    rmSync(folder, { recursive: true, force: true });
  }
}

async function applyLoad(
  folder: string,
  callers: Caller[],
  replicas: [Replica, Replica],
  signal: AbortSignal,
): Promise<Table> {
  const pick = <T>(items: readonly T[]): T => items[Math.floor(Math.random() * items.length)] as T;
  const endMs = performance.now() + 1000 * SECONDS;
  const isOn = (): boolean => performance.now() < endMs && !signal.aborted;
  const times: number[] = [];
  const memory: number[] = [];
  const counts = { unanswered: 0, oneOff: 0, foreign: 0 };

  async function converse(caller: Caller): Promise<void> {
    while (isOn()) {
      await sleep(2 * PAUSE_MS * Math.random());
      const [replica, other, dice, startMs] = [pick(replicas), pick(callers), Math.random(), performance.now()];
      if (dice < 0.05 && other !== caller && other.session) {
        const answer = await runPython(replica, caller, { code: "secret", session: other.session });
        check(!answer || answer.error?.code === "not_found", `${caller.name} opened another's session`, answer);
        counts.foreign += answer ? 1 : 0;
      } else if (dice < 0.15) {
        const answer = await runPython(replica, caller, { code: "'secret' in dir(), open('secret.txt').read()" });
        check(!answer || answer.value === `(False, '${caller.secret}')`, "A new session was not fresh", answer);
        counts.oneOff += answer ? 1 : 0;
      } else if (await step(replica, caller)) times.push(performance.now() - startMs);
      else counts.unanswered++;
    }
    // This checks the last answered step too.
    check(await step(replicas[0], caller), "The replica that was never killed did not answer", caller.name);
  }
  async function killOne(): Promise<void> {
    await sleep((1000 * SECONDS) / 3, undefined, { signal });
    replicas[1].child.kill("SIGKILL");
    replicas[1] = await startReplica(folder);
    if (signal.aborted) replicas[1].child.kill("SIGKILL");
  }
  async function watchMemory(): Promise<void> {
    for (; isOn(); await sleep(1000)) memory.push(residentMiB(replicas[0]));
  }
  await Promise.all([...callers.map(converse), killOne(), watchMemory()]);

  const quarters = [0, 1, 2, 3].map((at) => {
    const [start, end] = [at, at + 1].map((edge) => Math.floor((edge * memory.length) / 4));
    return Math.round(summarise(memory.slice(start, end)).p50);
  });
  const isLevel = (quarters[3] as number) <= MAX_GROWTH * (quarters[1] as number);
  check(isLevel || SECONDS < LEVEL_SECONDS, "Memory grew, in MiB by quarter", quarters);
  const { p50, p99 } = summarise(times);
  return {
    title: "Fifty callers on two replicas",
    method:
      `For ${SECONDS} seconds each caller continues a session, on a replica chosen at random for each call, with ` +
      `pauses of ${PAUSE_MS} ms on average. After a third of the time one replica gets SIGKILL, and is started again. ` +
      "The run fails if an answered step is lost or repeated, or a caller sees another's data. From " +
      `${LEVEL_SECONDS} seconds on, it also fails if memory grows by a fifth from the second quarter to the last.`,
    columns: ["", "measured"],
    rows: [
      ["steps answered, and found again", `${times.length}`],
      ["steps that got no answer while a replica was down", `${counts.unanswered}`],
      ["calls without a session", `${counts.oneOff}`],
      ["calls on another's session, all refused", `${counts.foreign}`],
      ["a step, median and 99th percentile", `${p50.toFixed(1)} ms, ${p99.toFixed(1)} ms`],
      ["memory of the replica that stays, by quarter", `${quarters.join(", ")} MiB`],
    ],
  };
}
