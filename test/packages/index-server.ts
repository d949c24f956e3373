import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { folder } from "../backends/process/support.ts";
import { serve } from "../catalog/harness.ts";
import { cli } from "../support.ts";

export const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

/** The first add anywhere fetches the resolver's libraries, from the index that this machine is set up for. */
let offline: string | undefined;
beforeAll(() => {
  const { stderr } = cli(["packages", "add", "not a requirement"]);
  if (stderr.includes("first add needs")) offline = stderr;
  if (offline && process.env.CI === "true") throw new Error(offline);
});

/** A package index on loopback, and the command line set up to use it and a new folder. */
export async function setUp(context: { skip(note: string): never }, wheels: Record<string, Uint8Array>, json = false) {
  if (offline) context.skip("no package index can be reached");
  const hooks = { yanked: "", stall: () => {}, stalled: "", login: "" };
  const { url, requests } = await serve((request, response) => {
    const [, kind, name = ""] = (request.url ?? "").split("/");
    if (hooks.login && request.headers.authorization !== `Basic ${btoa(hooks.login)}`)
      return response.writeHead(401).end();
    if (name === hooks.stalled) return hooks.stall();
    if (kind === "files" && wheels[name]) return response.end(wheels[name]);
    const files = Object.keys(wheels)
      .filter((file) => kind === "simple" && file.split("-")[0]?.replaceAll("_", "-") === name)
      .map((file) => ({ url: `../../files/${file}`, hashes: { sha256: hashes[file] }, yanked: file === hooks.yanked }));
    if (files.length === 0) return response.writeHead(404).end();
    const links = files.map(
      ({ url, hashes, yanked }) => `<a href="${url}#sha256=${hashes.sha256}"${yanked ? " data-yanked" : ""}>x</a>`,
    );
    return response.end(json ? JSON.stringify({ files }) : links.join("<br>"));
  });
  const hashes = Object.fromEntries(Object.entries(wheels).map(([file, bytes]) => [file, sha256(bytes)]));
  const dir = join(folder(), "packages");
  const inherited = Object.entries(process.env).filter(([name]) => !/^(PIP_|UV_)|_proxy$/i.test(name));
  const env: Record<string, string> = {
    ...Object.fromEntries(inherited),
    PIP_CONFIG_FILE: "/dev/null",
    UV_NO_CONFIG: "1",
    PIP_INDEX_URL: `${url}/simple`,
    SKILLCELL_PYODIDE_URL: `${url}/pyodide`,
  };
  const start = (...args: string[]) =>
    spawn(process.execPath, [packagePath("dist/cli.js"), "packages", ...args, "--packages", dir], { env });
  const packages = async (...args: string[]) => {
    const child = start(...args);
    const [stdout, stderr] = [child.stdout, child.stderr].map(async (stream) => (await stream.toArray()).join(""));
    return { code: (await once(child, "close"))[0], stdout: await stdout, stderr: await stderr };
  };
  const content = () =>
    existsSync(dir)
      ? Object.fromEntries(
          readdirSync(dir)
            .filter((file) => ![".resolver", "native", "npm"].includes(file))
            .map((file) => [file, sha256(readFileSync(join(dir, file)))]),
        )
      : {};
  const held = () => Object.keys(content()).flatMap((file) => /^(.*?-.*?)-.*\.whl$/.exec(file)?.[1] ?? []);
  return { url, requests, hooks, dir, env, start, packages, content, held };
}
