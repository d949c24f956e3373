import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { addPackages } from "../../src/installer/add.ts";
import { Supply } from "../../src/installer/supply.ts";
import { folder } from "../backends/process/support.ts";
import { setUp, sha256 } from "./index-server.ts";
import { wheel } from "./support.ts";

const WASM = "cp314-cp314-pyemscripten_2026_0_wasm32";

test.for([true, false])(
  "add resolves markers, extras and versions, and locks them (JSON index: %s)",
  async (json, context) => {
    const requires = [
      "lib<3",
      'wasm; sys_platform == "emscripten"',
      'host; sys_platform == "linux"',
      'more; extra == "x"',
    ];
    const { packages, held, hooks, dir, url } = await setUp(
      context,
      {
        ...wheel("app", { requires }),
        ...wheel("app", { version: "2.0b1" }),
        ...wheel("app", { version: "3.0", tag: "cp314-cp314-manylinux_2_28_x86_64" }),
        ...Object.assign({}, ...["1.9", "1.10", "2.0", "3.0"].map((version) => wheel("lib", { version }))),
        ...wheel("wasm", { tag: WASM }),
        ...wheel("more"),
      },
      json,
    );
    hooks.yanked = "lib-2.0-py3-none-any.whl";
    expect(await packages("add", "App[x]")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("Downloading app-1.0"),
    });
    expect(held()).toEqual(["app-1.0", "lib-1.10", "more-1.0", "wasm-1.0"]);
    expect(readFileSync(join(dir, "pylock.toml"), "utf8")).toContain(`url = "${url}/files/app-1.0-py3-none-any.whl"`);
    expect((await packages("list")).stdout).toBe("app   1.0\nlib   1.10\nmore  1.0\nwasm  1.0\n");
  },
);

test("add alone restores the lock's wheels, and refuses other bytes", async (context) => {
  const wheels = { ...wheel("a"), ...wheel("b") };
  const { packages, content, dir } = await setUp(context, wheels);
  const [a = "", b = ""] = Object.keys(wheels);
  await packages("add", "a", "b");
  const whole = content();
  rmSync(join(dir, a));
  writeFileSync(join(dir, b), "damaged");
  expect([(await packages("add")).code, content()]).toEqual([0, whole]);
  rmSync(join(dir, a));
  Object.assign(wheels, wheel("a", { files: { "a.py": "swapped" } }));
  expect(await packages("add")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${a} does not match its hash`),
  });
  expect(content()[a]).toBeUndefined();
});

test("a wheel that was put there by hand is taken in by the command that the refusal gives", async (context) => {
  const { packages, held, dir } = await setUp(context, { ...wheel("a"), ...wheel("lib") });
  await packages("add", "a");
  for (const [file, bytes] of Object.entries(wheel("own", { requires: ["lib"] })))
    writeFileSync(join(dir, file), bytes);
  const path = /trust it: skillcell packages add (\S+)/.exec((await packages("list")).stderr)?.[1] as string;
  expect((await packages("add", path)).code).toBe(0);
  expect([held(), (await packages("list")).code]).toEqual([["a-1.0", "lib-1.0", "own-1.0"], 0]);
});

test("the proxy of the environment is used", async (context) => {
  const { packages, held, env, url } = await setUp(context, wheel("a"));
  const asked: string[] = [];
  const proxy = createServer().on("connect", (request, socket) => {
    asked.push(request.url ?? "");
    const target = connect(Number(new URL(url).port), "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    pipeline(socket, target, socket, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  env.HTTP_PROXY = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  await packages("add", "a");
  expect([held(), asked[0]]).toEqual([["a-1.0"], new URL(url).host]);
});

test("a folder can mirror Pyodide's distribution", async (context) => {
  const { packages } = await setUp(context, {});
  const mirror = folder();
  const { stderr } = await packages("add", "numpy", "--pyodide-url", pathToFileURL(mirror).href);
  expect(stderr).toContain(`There is no file ${mirror}`);
  expect(stderr).toContain("--find-links");
});

test.for(["SIGINT", "SIGKILL"] as const)(
  "%s during a download leaves the folder as it was",
  async (signal, context) => {
    const { packages, start, content, hooks, env } = await setUp(context, {
      ...wheel("a"),
      ...wheel("b", { requires: ["c"] }),
      ...wheel("c"),
    });
    await packages("add", "a");
    const before = content();
    env.TMPDIR = folder();
    const child = start("add", "b");
    Object.assign(hooks, { stalled: "c-1.0-py3-none-any.whl", stall: () => child.kill(signal) });
    await once(child, "close");
    expect(content()).toEqual(before);
    if (signal === "SIGINT") expect(readdirSync(env.TMPDIR)).toEqual([]);
  },
);

test("a change that was cut off is not seen, and the next one clears it away", async (context) => {
  const { packages, content, dir } = await setUp(context, wheel("a"));
  await packages("add", "a");
  const before = content();
  const [[file, bytes]] = Object.entries(wheel("b")) as [[string, Uint8Array]];
  writeFileSync(
    join(dir, ".changing"),
    JSON.stringify({ pid: 2 ** 30, coming: [file], going: ["a-1.0-py3-none-any.whl"] }),
  );
  writeFileSync(join(dir, file), bytes);
  expect((await packages("list")).stdout).toBe("a  1.0\n");
  await packages("add");
  expect(content()).toEqual(before);
});

test("an index's password, from pip's file, is sent but never recorded", async (context) => {
  const { packages, held, hooks, env, url, dir } = await setUp(context, wheel("a"));
  hooks.login = "me:p@ss";
  const config = `[global]\r\nindex-url =\r\n  ${url.replace("//", "//me:p%40ss@")}/simple\r\n`;
  Object.assign(env, { PIP_INDEX_URL: "", PIP_CONFIG_FILE: join(folder({ "pip.conf": config }), "pip.conf") });
  const { stdout, stderr } = await packages("add", "a");
  expect(held()).toEqual(["a-1.0"]);
  expect(stdout + stderr + readFileSync(join(dir, "pylock.toml"), "utf8")).not.toContain("me:p");
});

test("--find-links with --no-index asks no server", async (context) => {
  const { packages, held, requests } = await setUp(context, {});
  await packages("add", "a", "--no-index", "-f", folder({ ...wheel("a", { requires: ["b"] }), ...wheel("b") }));
  expect([held(), requests]).toEqual([["a-1.0", "b-1.0"], []]);
});

test("a compiled wheel comes from Pyodide's distribution, checked against its lock", async (context) => {
  const wheels = { ...wheel("fast", { tag: WASM }), ...wheel("helper") };
  const { url, dir, held } = await setUp(context, wheel("helper"));
  const mirror = await setUp(context, wheels);
  const [[file_name, bytes]] = Object.entries(wheels) as [[string, Uint8Array]];
  const add = (hash: string) => {
    const packages = {
      fast: { file_name, sha256: hash, depends: ["helper"], imports: [] },
      helper: { file_name: "helper-0.1-py3-none-any.whl", sha256: "", depends: [], imports: [] },
    };
    const quiet = { say() {}, downloaded() {} };
    const supply = new Supply(
      { indexes: [`${url}/simple`], findLinks: [] },
      { url: `${mirror.url}/files/`, packages },
      quiet,
    );
    onTestFinished(() => supply.close());
    return addPackages({ dir, requirements: ["fast"], skills: [], supply, confirm: async () => false, skip() {} });
  };
  await expect(add("0".repeat(64))).rejects.toThrow(`${file_name} does not match its hash`);
  await add(sha256(bytes));
  expect(held()).toEqual(["fast-1.0", "helper-1.0"]);
});
