import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import {
  bundledSkills,
  cliPath,
  elapsed,
  ms,
  smallRequest,
  succeeded,
  summarise,
  type Table,
  time,
  withFolder,
  withRunner,
} from "../harness.ts";

const [ROUNDS, WARM_UP_ROUNDS, CALLS] = [15, 10, 200];
const bundled = ["--skill-dir", bundledSkills];
const revisions = { "2026-07-28": { pin: "2026-07-28" }, "2025-11-25": "legacy" } as const;

type Ways = Record<string, (index: number) => Promise<unknown>>;

export const overStdio = (flags: string[]): Transport =>
  new StdioClientTransport({ command: process.execPath, args: [cliPath, "mcp", ...flags] });
/** The client gives all its requests one signal, on which Node 20 warns of a leak after some thousands. */
const overHttp = (url: URL): Transport =>
  new StreamableHTTPClientTransport(url, { fetch: (to, init) => fetch(to, { ...init, signal: null }) });

export async function connect(transport: Transport, mode: "legacy" | { pin: string }): Promise<Client> {
  const client = new Client({ name: "bench", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  await client.listTools();
  return client;
}

async function call(client: Client, index: number): Promise<void> {
  const { isError, content } = await client.callTool({
    name: "run_skill_script",
    arguments: { ...smallRequest(index) },
  });
  if (isError) throw new Error(JSON.stringify(content));
}

/** The ways take turns, so that a change in the machine's load does not show as a difference between them. */
async function compare(ways: Ways): Promise<string[][]> {
  const entries = Object.entries(ways).map(([label, way]) => ({ label, way, times: [] as number[] }));
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    for (const { way, times } of entries) {
      for (let index = 0; index < CALLS; index++) times.push(await elapsed(() => way(times.length)));
    }
  }
  const timings = entries.map(({ label, times }) => ({ label, ...summarise(times.slice(WARM_UP_ROUNDS * CALLS)) }));
  const base = timings[0]?.p50 ?? 0;
  return timings.map(({ label, p50, p99 }, row) => [label, ms(p50), ms(p99), row > 0 ? ms(p50 - base) : ""]);
}

export async function withHttpServer<T>(
  flags: string[],
  use: (transport: () => Transport, url: URL) => Promise<T>,
): Promise<T> {
  const server = spawn(process.execPath, [cliPath, "mcp", ...flags, "--http", "--port", "0"]);
  try {
    const [line]: string[] = await once(createInterface(server.stderr), "line");
    const url = new URL(line?.split(" ").at(-1) ?? "");
    return await use(() => overHttp(url), url);
  } finally {
    server.kill();
  }
}

async function warmRows(http: () => Transport): Promise<string[][]> {
  const clients: Client[] = [];
  try {
    const ways: Ways = {};
    for (const [name, open] of Object.entries({ stdio: () => overStdio(bundled), HTTP: http })) {
      for (const [revision, mode] of Object.entries(revisions)) {
        const client = await connect(open(), mode);
        clients.push(client);
        ways[`${name}, ${revision}`] = (index) => call(client, index);
      }
    }
    return await withRunner({ skillDirs: [bundledSkills] }, (runner) =>
      compare({ "`run()`": async (index) => succeeded(await runner.run(smallRequest(index))), ...ways }),
    );
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}

/** The median times of an upload and of a download, for two sizes. */
function transferRows(): Promise<string[][]> {
  const token = randomBytes(16).toString("hex");
  return withFolder((folder) => {
    const [tokens, headers] = [join(folder, "tokens.json"), { authorization: `Bearer ${token}` }];
    writeFileSync(tokens, JSON.stringify({ bench: `sha256:${createHash("sha256").update(token).digest("hex")}` }));
    return withHttpServer([...bundled, "--tokens", tokens, "--workspace", folder], async (_, url) => {
      const [file, rows] = [new URL("/files/data.bin", url), [] as string[][]];
      for (const megabytes of [2, 20]) {
        const body = randomBytes(megabytes * 1e6);
        const up = await time(7, 2, async () => (await fetch(file, { method: "PUT", headers, body })).text());
        const down = await time(7, 2, async () => {
          const { byteLength } = await (await fetch(file, { headers })).arrayBuffer();
          if (byteLength !== body.length) throw new Error("The file came back with another size.");
        });
        rows.push([`${megabytes} MB`, ms(up.p50), ms(down.p50)]);
      }
      return rows;
    });
  });
}

export async function measure(): Promise<Table[]> {
  const rows = await withHttpServer(bundled, warmRows);
  const cold = await time(7, 1, async () => {
    const client = await connect(overStdio(bundled), "legacy");
    await call(client, 0).finally(() => client.close());
  });
  const method =
    "`run_skill_script` on the lead scorer, through the SDK's client, whose own time is included: " +
    `${ROUNDS * CALLS} calls each after ${WARM_UP_ROUNDS * CALLS}, in turns of ${CALLS}. ` +
    `Starting a stdio server, listing its tools, one call and its exit take ${ms(cold.p50)}.`;
  return [
    { title: "MCP", method, columns: ["interface", "median", "99th percentile", "median above `run()`"], rows },
    {
      title: "Transfers",
      method: "Medians of 7 at `/files/`, on loopback.",
      columns: ["", "`PUT`", "`GET`"],
      rows: await transferRows(),
    },
  ];
}
