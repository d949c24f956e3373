import { execFile, spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../src/paths.ts";
import { scratchFolder, writeSkill } from "../support.ts";
import { serve } from "./support.ts";

const root = scratchFolder();
const skill = writeSkill(root, "clients", {
  "scripts/clients.py": readFileSync(join(import.meta.dirname, "fixtures/clients.py")),
});
const modules = "requests urllib3 idna certifi charset_normalizer httpx httpcore h11 anyio typing_extensions";
const where = `import sys
assert sys.version_info[:2] == (3, 14)
for name in sys.argv[1:]: print(__import__(name).__file__.removesuffix("/__init__.py"))`;
const found = spawnSync("python3", ["-c", where, ...modules.split(" ")], { encoding: "utf8" });
for (const path of found.status === 0 ? found.stdout.trim().split("\n") : []) {
  const filter = (file) => !/\.so$|__pycache__/.test(file);
  cpSync(path, join(skill, "venv/lib/python3.14/site-packages", basename(path)), { recursive: true, filter });
}
writeFileSync(join(skill, "pyvenv.cfg"), "");
const [key, cert] = [join(root, "key.pem"), join(root, "cert.pem")];
const certificate = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost -addext subjectAltName=DNS:localhost -addext keyUsage=digitalSignature,keyCertSign -keyout ${key} -out ${cert}`;
const ready = found.status === 0 && spawnSync("openssl", certificate.split(" ")).status === 0;
if (!ready) console.warn("Skipped the HTTP clients: they need openssl, and Python 3.14 with requests and httpx.");

function answer({ url, method, headers, body, socket }, response) {
  const routes = {
    text: () => response.setHeader("Content-Type", "text/plain").end(`héllo ${url} ${headers["x-name"]}`),
    missing: () => response.writeHead(404, "Nothing Here").end("no"),
    repeated: () => response.writeHead(200, ["Set-Cookie", "a=1", "X-odd-CASE", "é", "Set-Cookie", "b=2"]).end("x"),
    gzip: () => response.setHeader("Content-Encoding", "gzip").end(gzipSync("squeezed")),
    chunks: () => response.write("one", () => response.end("two")),
    binary: () => response.end(Buffer.from(Array.from({ length: 300_000 }, (_, index) => index * 7))),
    redirect: () => response.writeHead(302, { Location: "/text?moved" }).end(),
    empty: () => response.writeHead(204).end(),
    unframed: () => socket.end("HTTP/1.1 200 OK\r\n\r\nto the end"),
    echo: () => response.setHeader("X-Got", `${method} ${headers.cookie}`).end(body),
    cut: () => socket.end("HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf"),
    hangup: () => socket.end(),
    silent() {},
  };
  routes[/\w+/.exec(url)[0]]();
}

async function both(client, scheme, trusted = true) {
  const secure = (listener) => createServer({ key: readFileSync(key), cert: readFileSync(cert) }, listener);
  const { port } = await serve(answer, scheme === "https" ? secure : undefined);
  const gone = await serve();
  gone.server.close();
  const args = [client, `${scheme}://localhost:${port}`, `${scheme}://127.0.0.1:${gone.port}`];
  const policy = join(root, "policy.json");
  writeFileSync(policy, JSON.stringify({ version: 1, skills: { clients: { network: args.slice(1) } } }));
  const trust = trusted ? { SSL_CERT_FILE: cert, REQUESTS_CA_BUNDLE: cert, NODE_EXTRA_CA_CERTS: cert } : {};
  const run = (...words) =>
    promisify(execFile)(words[0], words.slice(1), { env: { PATH: process.env.PATH, ...trust } });
  const command = [packagePath("dist/cli.js"), "run", "--skill-dir", root, "--policy", policy, "clients", "clients.py"];
  const runs = [
    run("python3", join(skill, "scripts/clients.py"), ...args),
    run(process.execPath, ...command, "--", ...args),
  ];
  return (await Promise.all(runs)).map(({ stdout, stderr }) => `${stdout}${stderr}`.trim().split("\n"));
}

describe.skipIf(!ready)("a client sees what it sees natively", { timeout: 60_000 }, () => {
  test.for([
    ["urllib", "http"],
    ["http_client", "https"],
    ["requests", "https"],
    ["httpx", "https"],
    ["async_httpx", "https"],
  ])("%s over %s", async ([client, scheme]) => {
    const [native, sandboxed] = await both(client, scheme);
    expect(native[0]).toContain('200, "OK"');
    expect(sandboxed).toEqual(native);
  });

  test.for(["urllib", "async_httpx"])("%s, with a certificate that is not trusted", async (client) => {
    const [native, sandboxed] = await both(client, "https", false);
    expect(native[0]).toContain("CERTIFICATE_VERIFY_FAILED");
    expect(sandboxed).toEqual(native);
  });
});
