/** Answers written byte by byte, on loopback. */

import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { promisify } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { ResponseReader } from "../../src/policy/broker/response-reader.ts";
import { needPython } from "../backends/process/support.ts";
import { granting } from "./support.ts";

/** `answer` gets each request's head and the socket. */
async function serveRaw(answer) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on("error", () => {}));
    socket.on("data", (bytes) => bytes.includes("\r\n\r\n") && answer(bytes.toString("latin1"), socket));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address();
  return { sockets, port: `${port}`, origin: `http://127.0.0.1:${port}` };
}
const serveEach = (answers: string[]) =>
  serveRaw((head, socket) => socket.end(answers[Number(/\d+/.exec(head)[0])], "latin1"));

/** A fold is one space for RFC 9112, while `http.client` leaves it in. */
const CLIENT = `import http.client, re, sys
for number in range(int(sys.argv[2])):
    line = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    try:
        line.request("GET", f"/{number}")
        got = line.getresponse()
        print(ascii([got.status, got.reason, re.sub(r"\\r?\\n[ \\t]+", " ", got.getheader("x", "")), got.read()]))
    except Exception as error:
        print(type(error).__name__)`;

async function sandboxed(answers: string[]) {
  const { port, origin } = await serveEach(answers);
  const { run } = await granting({ network: [origin] }, CLIENT);
  const argv = [port, `${answers.length}`];
  const { stdout, replay } = await run({ argv });
  expect((await run({ argv, ...JSON.parse(JSON.stringify(replay)) })).stdout).toBe(stdout);
  return { argv, lines: stdout.trim().split("\n") };
}

const OK = "HTTP/1.1 200 OK\r\n";
const END = "Content-Length: 2\r\n\r\nhi";
const CHUNKED = "Transfer-Encoding: chunked\r\n\r\n";
const AS_NATIVE = [
  `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 100 Continue\r\nX: early\r\n\r\n${OK}${END}`,
  `${OK}X: one\r\n two\r\n\t three\r\n${END}`,
  "HTTP/1.1 200 OK\nX: bare\nContent-Length: 2\n\nhi",
  `HTTP/1.1 200\r\n${END}`,
  `HTTP/1.1  404  Not  Here \r\n${END}`,
  `HTTP/1.1 999 d\xe9j\xe0\r\nX: \xc3\xa0\r\n${END}`,
  "HTTP/1.0 200 OK\r\n\r\nto the end",
  `HTTP/1.2 200 OK\r\n${END}`,
  `${OK}X:\r\nX:tight\r\nA/[b]: c\r\n${END}`,
  `${OK} lost\r\nX: a\r\n${END}`,
  `${OK}Content-Length: 2\r\n${END}`,
  `${OK}Content-Length: 2, 2\r\n\r\nhi`,
  `${OK}Content-Length: 002\r\n\r\nhi, and more`,
  `${OK}Content-Length:\r\n\r\nhi`,
  `${OK}Transfer-Encoding: identity\r\n${END}`,
  `${OK}Content-Length: 1\r\n${CHUNKED}2\r\nhi\r\n0\r\n\r\n`,
  `${OK}Transfer-Encoding: CHUNKED\r\n\r\n0A ; a="b"\r\n0123456789\r\n1 \n!\r\n000\r\nX: late\r\n\r\n`,
  `${OK}${CHUNKED}2\r\nhi\r\n0\r\n`,
  `${OK}${CHUNKED}2\r\nhi\r\n5\r\nha`,
  `${OK}X: ${"x".repeat(60_000)}\r\n${END}`,
  `HTTP/1.1 204 No Content\r\n${END}`,
  "HTTP/1.1 304 Not Modified\r\nContent-Length: 50\r\n\r\n",
  `${OK}Content-Length: 5\r\n\r\nhi`,
  "HTTP/1.1 100 Continue\r\n\r\n",
  "",
];

test("http.client sees what it sees natively", async (context) => {
  const native = needPython(context, 14);
  const { argv, lines } = await sandboxed(AS_NATIVE);
  const { stdout } = await promisify(execFile)(native, ["-c", CLIENT, ...argv]);
  expect(lines).toEqual(stdout.trim().split("\n"));
});

const hi = (x = "") => `[200, 'OK', '${x}', b'hi']`;
const BY_THE_RFCS = [
  [`HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nX: hint\r\n\r\n${OK}${END}`, hi()],
  [`\r\n${OK}${END}`, hi()],
  [`${OK}X : a\0b\rc\r\n${END}`, hi("a b c")],
  [`${OK}no field\r\n nor this\r\nX: a\r\n${END}`, hi("a")],
  ["HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\nhi\n0\n\n", hi()],
  [`${OK}Content-Length: 1\r\n${END}`, "OSError"],
  [`${OK}Content-Length: -2\r\n\r\nhi`, "OSError"],
  [`${OK}Transfer-Encoding: chunked, gzip\r\n\r\n2\r\nhi\r\n0\r\n\r\n`, "OSError"],
  [`${OK}${CHUNKED}1\r\nhi\r\n0\r\n\r\n`, "OSError"],
  ["HTTP/1.1 101 Switching Protocols\r\nUpgrade: other\r\n\r\nhi", "OSError"],
  ["SSH-2.0\r\n", "OSError"],
];

test("where http.client strays from the RFCs, they hold", async () => {
  const { lines } = await sandboxed(BY_THE_RFCS.map(([answer]) => answer));
  expect(lines).toEqual(BY_THE_RFCS.map(([, seen]) => seen));
});

test("a body in very small chunks takes no more of the host's memory than one in large chunks", () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const heapUsed = () => collect() ?? process.memoryUsage().heapUsed;
  const reader = new ResponseReader("GET", 2 ** 26);
  reader.feed(Buffer.from(`${OK}Transfer-Encoding: chunked\r\n\r\n`));
  const before = heapUsed();
  reader.feed(Buffer.from("1\r\nx\r\n".repeat(200_000)));
  expect(heapUsed() - before).toBeLessThan(5_000_000);
  expect(`${reader.body}`).toBe("x".repeat(200_000));
});

test("an answer reads the same however it is split", () => {
  const read = (answer: string, size: number) => {
    const [reader, bytes] = [new ResponseReader("GET", 1000), Buffer.from(answer, "latin1")];
    let outcome = "whole";
    try {
      for (let at = 0; !reader.feed(at < bytes.length ? bytes.subarray(at, at + size) : undefined); ) at += size;
    } catch (error) {
      outcome = error.code;
    }
    return [outcome, reader.head, `${reader.body}`];
  };
  for (const answer of [...AS_NATIVE, ...BY_THE_RFCS.map(([one]) => one)]) {
    for (const size of [1, 2, 7]) expect(read(answer, size)).toEqual(read(answer, 1e6));
  }
});

test.for([
  ["interim answers", "", "HTTP/1.1 100 Continue\r\n\r\n", "OSError\n"],
  ["folds", `${OK}X: a\r\n`, " a\r\n", "OSError\n"],
  ["trailers", `${OK}${CHUNKED}0\r\n`, "X: a\r\n", "OSError\n"],
  ["chunk extensions", OK + CHUNKED, `1;${"x".repeat(9000)}\r\na\r\n`, "httpBytes"],
])("endless %s are cut off", async ([, start, repeated, ending]) => {
  const { port, origin } = await serveRaw((_head, socket) => {
    const more = (error) => error || socket.write(repeated.repeat(100), more);
    socket.write(start, more);
  });
  const { run } = await granting({ network: [origin] }, CLIENT, { limits: { httpBytes: 500_000 } });
  const { error, stdout } = await run({ argv: [port, "1"] });
  expect(error?.limit ?? stdout).toBe(ending);
});

test("a secret is taken out of folded headers and chunks, and no interim answer or trailer brings it", async () => {
  const value = "sk-7f3a9c-41d2b8e6";
  const [left, right] = [value.slice(0, 9), value.slice(9)];
  const { port, origin } = await serveEach([
    `HTTP/1.1 103 ${value}\r\nX: ${value}\r\n\r\n${OK}X: ${left}\r\n ${right}\r\n${CHUNKED}9\n${left}\n9\n${right}\n0\nX: ${value}\n\n`,
  ]);
  const { run } = await granting({ network: [origin], secrets: { KEY: { value, hosts: [origin] } } }, CLIENT);
  const result = await run({ argv: [port, "1"] });
  const placeholder = "skillcell-secret-KEY-placeholder";
  expect(result.stdout).toBe(`[200, 'OK', '${placeholder}', b'${placeholder}']\n`);
  expect(JSON.stringify(result.replay.journal)).not.toMatch(/7f3a9c|41d2b8e6/);
});

test.for([
  ["a plain answer", "GET", "None", OK + END, 1],
  ["bytes after the answer", "GET", "None", `${OK}${END}${OK}Content-Length: 2\r\n\r\nno`, 2],
  ["two framings", "GET", "None", `${OK}Content-Length: 1\r\n${CHUNKED}2\r\nhi\r\n0\r\n\r\n`, 2],
  ["HTTP/1.0", "GET", "None", `HTTP/1.0 200 OK\r\n${END}`, 2],
  ["a body that the server may not read", "GET", "b'a'", OK + END, 2],
  ["a POST", "POST", "b'a'", OK + END, 1],
])("a connection is used again only where that is safe: %s", async ([, method, body, answer, connections]) => {
  const { port, origin, sockets } = await serveRaw((_head, socket) => socket.write(answer));
  const source = `import http.client
line = http.client.HTTPConnection("127.0.0.1", ${port})
for _ in range(2):
    line.request("${method}", "/", ${body})
    print(line.getresponse().read())`;
  expect((await (await granting({ network: [origin] }, source)).run()).stdout).toBe("b'hi'\nb'hi'\n");
  expect(sockets).toHaveLength(connections);
});
