/** Packages that expect Pyodide's JavaScript on this platform. */

import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { barrier, granting, serve } from "../policy/support.ts";
import { scratchFolder, useRunner, writeTree } from "../support.ts";
import { sideModule } from "./side-modules.ts";
import { wheel } from "./support.ts";

const packages = process.env.SKILLCELL_TEST_WHEELS;
const has = (name: string) => Boolean(packages) && readdirSync(packages).some((file) => file.startsWith(`${name}-`));
const limits = { timeoutMs: 600_000, maxTimeoutMs: 600_000 };

describe("the bridge", () => {
  const folder = writeTree(scratchFolder(), {
    ...wheel("browser_only", { files: { "browser_only.py": "from pyodide.ffi import to_js" } }),
    ...wheel("pyodide_unix_timezones", { files: { "unix_timezones/__init__.py": "import js" } }),
  });
  const { run } = useRunner({ packages: folder });

  test.for([
    ["import js", "js"],
    ["import browser_only", "pyodide"],
  ])("is named as what `%s` lacks, and not as a package to add", async ([code, name]) => {
    const { error } = await run({ code });
    expect(error?.message).toContain(`needs Pyodide's bridge to JavaScript, for "${name}", which the sandbox does not`);
    expect(error?.message).not.toContain("packages add");
  });

  test("may be looked for", async () => {
    const result = await run({ code: "try: import js\nexcept ImportError: print('native')" });
    expect(result).toMatchObject({ ok: true, stdout: "native\n", refused: [] });
  });

  test("is not needed for the module that pyarrow imports", async () => {
    expect(await run({ code: "import unix_timezones" })).toMatchObject({ ok: true, stderr: "" });
  });
});

const poolFolder = scratchFolder();
test.skipIf(!has("threadpoolctl"))("threadpoolctl finds a library that is loaded, and does not warn", async () => {
  const file = readdirSync(packages).find((name) => name.startsWith("threadpoolctl-"));
  const library = sideModule('(func (export "omp_get_max_threads") (result i32) (i32.const 1))');
  const folder = writeTree(poolFolder, {
    [file]: readFileSync(`${packages}/${file}`),
    ...wheel("omp", { files: { "omp/libomp.so": library } }),
  });
  const source = `import ctypes, threadpoolctl
print(threadpoolctl.threadpool_info())
ctypes.CDLL("/packages/omp/libomp.so")
print([(pool["filepath"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info()])`;
  const { run } = await granting({}, source, { packages: folder });
  expect(await run()).toMatchObject({ ok: true, stdout: "[]\n[('/packages/omp/libomp.so', 1)]\n", stderr: "" });
});

const events = (...all) => all.map((data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`).join("");
const message = { id: "1", role: "assistant", model: "m", usage: { input_tokens: 1, output_tokens: 1 } };
const sdks = {
  openai: {
    client: "OpenAI",
    call: "chat.completions.create(model='m', messages=[]",
    read: ["answer.choices[0].message.content", "part.choices[0].delta.content"],
    whole: { choices: [{ message: { content: "whole" } }] },
    stream: ["a", "b"].map((content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`).join(""),
  },
  anthropic: {
    client: "Anthropic",
    call: "messages.create(model='m', max_tokens=9, messages=[]",
    read: ["answer.content[0].text", "part.delta.text"],
    whole: { ...message, type: "message", content: [{ type: "text", text: "whole" }] },
    stream: events(
      ...["a", "b"].map((text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } })),
    ),
  },
};

for (const [name, { client, call, read, whole, stream }] of Object.entries(sdks)) {
  test.skipIf(!has(name))(
    `${name} works with a secret, and its async calls overlap`,
    { timeout: 600_000 },
    async () => {
      const meet = barrier(2);
      const { origin, seen } = await serve(async ({ body, headers }, response) => {
        if (JSON.parse(body).stream) return response.setHeader("Content-Type", "text/event-stream").end(stream);
        if (headers["user-agent"].startsWith("Async")) await meet();
        response.setHeader("Content-Type", "application/json").end(JSON.stringify(whole));
      });
      const source = `import asyncio, os, ${name}
client = ${name}.${client}(base_url="${origin}")
answer = client.${call})
print(${read[0]}, [${read[1]} for part in client.${call}, stream=True)])
async def main():
    async with ${name}.Async${client}(base_url="${origin}") as client:
        for answer in await asyncio.gather(client.${call}), client.${call})):
            print(${read[0]})
        print([${read[1]} async for part in await client.${call}, stream=True)])
asyncio.run(main())
print("the-real-key" in client.api_key)`;
      process.env.SKILLCELL_TEST_KEY = "the-real-key";
      const secrets = { [`${name.toUpperCase()}_API_KEY`]: { fromEnv: "SKILLCELL_TEST_KEY", hosts: [origin] } };
      const { run } = await granting({ network: [origin], secrets }, source, { packages, limits });
      const stdout = "whole ['a', 'b']\nwhole\nwhole\n['a', 'b']\nFalse\n";
      expect(await run()).toMatchObject({ stderr: "", stdout, ok: true, refused: [] });
      expect(seen.map(({ headers }) => headers.authorization)).toEqual(Array(5).fill("Bearer the-real-key"));
    },
  );
}
