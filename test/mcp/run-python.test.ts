import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, writeSkill, writeTree } from "../support.ts";
import { useServer, writeLab } from "./support.ts";

const skills = scratchFolder();
writeLab(skills);
writeSkill(skills, "twin", { "scripts/main.py": "", "data/a.txt": "the skill's" });
const folder = writeTree(scratchFolder(), { "data/a.txt": "mine", ".env": "KEY", ".git/config": "" });
const server = useServer(["--skill-dir", skills, "--workspace", folder]);
const plain = useServer(["--skill-dir", skills, "--limit", "maxTimeoutMs=200000"]);
const python = (code: string, more = {}, options?: object) => server.call("run_python", { code, ...more }, options);

test("without a session, files last from call to call and variables do not", async () => {
  await python("x = 1\nopen('data/b.txt', 'w').write(open('/work/data/a.txt').read() + '!')");
  expect((await python('print(open("data/b.txt").read())')).text).toBe("mine!");
  expect((await python("x")).output.error.exception).toMatchObject({ type: "NameError", line: 1 });
});

test("secrets go in only when a call names them as input", async () => {
  const listing = "import os\nprint(*[name for name in sorted(os.listdir()) if name in ('.env', '.git')])";
  expect((await python(listing)).text).toBe("");
  expect(await server.python(listing, { argv: ["."] })).toMatchObject({
    text: "",
    remark: expect.stringContaining("left out"),
  });
  expect((await server.python(listing, { argv: [".", ".env"] })).text).toBe(".env");
});

test("an argument does not get the skill's folder in place of the user's", async () => {
  const call = { skill: "twin", script: "main.py", argv: ["data/"], inputs: [".env"] };
  expect((await server.call("run_skill_script", call)).text).toContain(
    "something of yours and something of the skill's",
  );
});

test("a swallowed refusal is an error, and a swallowed import is told", async () => {
  const refused = await python("import subprocess\ntry: subprocess.run(['git'])\nexcept OSError: print('no changes')");
  expect(refused).toMatchObject({
    isError: true,
    output: { exitCode: 0, refused: [{ kind: "subprocess", target: "git" }] },
  });
  const without = await python("try: import yaml\nexcept ImportError: pass");
  expect(without).toMatchObject({
    isError: false,
    remark: expect.stringContaining("yaml"),
    output: { missingModules: ["yaml"] },
  });
});

test("a result in /tmp is saved, or else can be read", async () => {
  const code = "open('/tmp/r.txt', 'w').write('result')\nprint('see /tmp/r.txt')";
  expect((await server.python(code)).remark).toBe('Saved "/tmp/r.txt" as "tmp/r.txt" in the workspace.');
  expect(readFileSync(join(folder, "tmp/r.txt"), "utf8")).toBe("result");
  const { remark } = await plain.python(code);
  expect((await plain.call("read_run_output", JSON.parse(/\{.*\}/.exec(remark)[0]))).text).toBe("result");
});

test("output comes as progress while the run goes on", async () => {
  const controller = new AbortController();
  let seen = "";
  const onprogress = ({ message = "" }) => {
    seen += message;
    if (seen.includes("é")) controller.abort();
  };
  await expect(
    python("print('é', flush=True)\nwhile True: pass", {}, { signal: controller.signal, onprogress }),
  ).rejects.toThrow();
  expect(seen).toBe("é\n");
});

test("the time limit is the runner's", async () => {
  const { tools } = await plain.client.listTools();
  const limits = tools.flatMap(({ inputSchema }) => inputSchema.properties.timeout?.description ?? []);
  expect(limits).toEqual([
    ...Array(2).fill("Seconds. Default 30, at most 200."),
    "Seconds for the whole line, at most 200.",
  ]);
});
