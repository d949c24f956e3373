import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { folder } from "../backends/process/support.ts";
import { serve } from "../catalog/harness.ts";
import { setUp, sha256 } from "./index-server.ts";
import { wheel } from "./support.ts";

const A = "a-1.0-py3-none-any.whl";
const bytesOfA = wheel("a")[A] as Uint8Array;

/** A server with these bodies, by path. */
const site = (pages: Record<string, string | Uint8Array>) =>
  serve(({ url = "" }, response) => (url in pages ? response.end(pages[url]) : response.writeHead(404).end()));

test.for([
  ["sha512", "sha512"],
  ["md5", "md5"],
  ["sha3_256", "sha3-256"],
  ["blake2b", "blake2b512"],
])("a %s hash is checked, and a file is named as the index says", async ([name = "", algorithm = ""], context) => {
  const { packages, held } = await setUp(context, {});
  const digest = createHash(algorithm).update(bytesOfA).digest("hex");
  const { url } = await site({
    "/bad/a/": `<a href="/${A}#${name}=${"0".repeat(digest.length)}">`,
    "/good/a/": JSON.stringify({ files: [{ filename: A, url: "/blob/7", hashes: { [name]: digest } }] }),
    "/blob/7": bytesOfA,
    [`/${A}`]: bytesOfA,
  });
  expect((await packages("add", "a", "-i", `${url}/bad`)).stderr).toContain(`its ${name} is ${digest}`);
  await packages("add", "a", "-i", `${url}/good`);
  expect(held()).toEqual(["a-1.0"]);
});

test("of releases that are passed over only the metadata is fetched, and the wheel's own has the last word", async (context) => {
  const { packages, held } = await setUp(context, wheel("lib"));
  const [old, needy] = [wheel("a", { requires: ["lib"] })[A] as Uint8Array, "Name: a\nRequires-Dist: lib>5\n"];
  const { url, requests } = await site({
    "/a/": `<a href="/${A}" data-dist-info-metadata="true">
      <a href="/a-2.0-py3-none-any.whl" data-core-metadata="sha256=${sha256(Buffer.from(needy))}">`,
    "/a-2.0-py3-none-any.whl.metadata": needy,
    [`/${A}.metadata`]: "Name: a\n",
    [`/${A}`]: old,
  });
  await packages("add", "a", "--extra-index-url", url);
  expect(held()).toEqual(["a-1.0", "lib-1.0"]);
  expect(requests.filter((path) => path.endsWith(".whl"))).toEqual([`/${A}`]);
});

test("a walk back through releases that all need what is not there ends with that cause", async (context) => {
  const releases = Array.from({ length: 40 }, (_, at) => wheel("a", { version: `${at}`, requires: [`lib==2.${at}`] }));
  const { packages, requests } = await setUp(context, Object.assign(wheel("lib"), ...releases));
  expect((await packages("add", "a")).stderr).toMatch(/no wheel for the sandbox of lib==2\.\d+, which a \d+ needs/);
  expect(requests).not.toContain("/files/a-0-py3-none-any.whl");
}, 60_000);

test("an index may be a folder of pages", async (context) => {
  const { packages, held } = await setUp(context, {});
  const root = folder({ "simple/a/index.html": `<a href="../../${A}">`, [A]: bytesOfA });
  await packages("add", "a", "-i", pathToFileURL(join(root, "simple")).href);
  expect(held()).toEqual(["a-1.0"]);
});

test.for([
  (url: string) => ({ PIP_INDEX_URL: `${url.replace("//", "//me:100%sure%@")}/simple` }),
  (url: string) => ({
    UV_DEFAULT_INDEX: `our-index=${url}/simple`,
    UV_INDEX_OUR_INDEX_USERNAME: "me",
    UV_INDEX_OUR_INDEX_PASSWORD: "100%sure%",
  }),
])("a login with % in it is sent as it is, and not recorded (%#)", async (settings, context) => {
  const { packages, held, hooks, env, url, dir } = await setUp(context, wheel("a"));
  hooks.login = "me:100%sure%";
  Object.assign(env, settings(url));
  const { stderr } = await packages("add", "a");
  expect(held()).toEqual(["a-1.0"]);
  expect(stderr + readFileSync(join(dir, "pylock.toml"), "utf8")).not.toContain("sure");
});

test.skipIf(process.platform === "win32")("the authorities of the system's folder are trusted", async (context) => {
  const { packages, held, env } = await setUp(context, {});
  const [key, cert] = [join(folder(), "key"), join(folder(), "0123abcd.0")];
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ url }, response) =>
    response.end(url === "/a/" ? `<a href="/${A}">` : bytesOfA),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const index = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  expect((await packages("add", "a", "-i", index)).stderr).toMatch(/self.signed/);
  env.SSL_CERT_DIR = join(cert, "..");
  await packages("add", "a", "-i", index);
  expect(held()).toEqual(["a-1.0"]);
});

test("an extra index that hides Pyodide's distribution is named, with a remedy that works", async (context) => {
  const mirror = await setUp(context, wheel("lxml", { tag: "cp314-cp314-win_amd64" }));
  const { packages, env, requests } = await setUp(context, {});
  env.UV_INDEX = `${mirror.url}/simple`;
  expect((await packages("add", "lxml")).stderr).toMatch(/distribution has a wheel of lxml.* UV_DEFAULT_INDEX/);
  expect(requests).toEqual([]);
  env.UV_DEFAULT_INDEX = env.UV_INDEX;
  await packages("add", "lxml");
  expect(requests).toEqual([expect.stringMatching(/^\/pyodide\/lxml-/)]);
});

test("opencv-python serves opencv-python-headless, also as a dependency", async (context) => {
  const { packages, held } = await setUp(context, {
    ...wheel("a", { requires: ["opencv-python-headless>=9"] }),
    ...wheel("opencv_python", { version: "9.0", files: { "cv2.py": "" } }),
  });
  await packages("add", "a", "opencv-python-headless");
  await packages("remove", "a");
  expect(held()).toEqual(["opencv_python-9.0"]);
  await packages("remove", "opencv-python-headless");
  expect(held()).toEqual([]);
});

test("add works in a folder that was taken to a host with no cache and no index", async (context) => {
  const { packages, held, env } = await setUp(context, wheel("a"));
  await packages("add", "a");
  env.XDG_CACHE_HOME = folder();
  expect((await packages("add", "b", "--no-index", "-f", folder(wheel("b")))).code).toBe(0);
  expect(held()).toEqual(["a-1.0", "b-1.0"]);
}, 60_000);

test("of a universal lock, only what its markers choose for the sandbox is restored", async (context) => {
  const wheels = { ...wheel("a"), ...wheel("a", { version: "2.0" }), ...wheel("colours") };
  const { packages, held, dir, url } = await setUp(context, wheels);
  const markers = ["python_full_version < '3.11'", "python_full_version >= '3.11'", "sys_platform == 'win32'"];
  const entries = Object.entries(wheels).map(
    ([file, bytes], at) => `[[packages]]\nname = "${file.split("-")[0]}"\nmarker = "${markers[at]}"
      wheels = [{ url = "${url}/files/${file}", hashes = { sha256 = "${sha256(bytes)}" } }]`,
  );
  mkdirSync(dir);
  writeFileSync(join(dir, "pylock.toml"), ['lock-version = "1.0"', ...entries].join("\n"));
  expect([(await packages("add")).code, held()]).toEqual([0, ["a-2.0"]]);
  for (const [file, bytes] of Object.entries(wheel("colours"))) writeFileSync(join(dir, file), bytes);
  expect((await packages("list")).stdout).toBe("a        2.0\ncolours  1.0\n");
});

test("httpx2 gets the dependencies that it has on Linux, and another package those for Emscripten", async (context) => {
  const requires = (name: string) => [
    `${name}; sys_platform != 'emscripten'`,
    `${name}js; sys_platform == 'emscripten'`,
  ];
  const others = ["core", "corejs", "lib", "libjs"].map((name) => wheel(name));
  const wheels = Object.assign(
    wheel("httpx2", { requires: requires("core") }),
    wheel("a", { requires: requires("lib") }),
    ...others,
  );
  const { packages, held } = await setUp(context, wheels);
  await packages("add", "httpx2", "a");
  expect(held()).toEqual(["a-1.0", "core-1.0", "httpx2-1.0", "libjs-1.0"]);
});
