import { expect, test } from "vitest";
import { useServer, writeLab } from "../mcp/support.ts";
import { cluster } from "../queue/support.ts";
import { scratchFolder, writeTree } from "../support.ts";
import { wheel } from "./support.ts";

const packages = writeTree(scratchFolder(), wheel("My_Lib", { files: { "lib.py": "word = 'here'" } }));
const code = "import lib\nprint(lib.word)";
const server = useServer(["--skill-dir", writeLab(scratchFolder()), "--packages", packages]);

test("an MCP server's scripts import from its folder", async () => {
  expect((await server.python(code)).text).toBe("here");
});

test("a queue's worker imports from its folder, and the client can list that", async (context) => {
  const { worker, client } = await cluster(context, { "main.py": code });
  await worker("--packages", packages);
  const remote = await client();
  expect((await remote.run({ skill: "demo", script: "main.py" })).stdout).toBe("here\n");
  expect(await remote.packages()).toEqual([{ name: "my-lib", version: "1.0" }]);
});
