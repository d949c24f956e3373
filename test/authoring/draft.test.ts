import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadPolicy } from "../../src/policy/file.ts";
import { cli, scratchFolder, writeSkill } from "../support.ts";

const root = scratchFolder();

test("audit drafts an entry for each script, and says what it cannot tell", () => {
  const dir = writeSkill(root, "demo", {
    "scripts/pure.py": 'print("https://docs.vendor.test")',
    "scripts/lib/__init__.py": 'BASE = "https://API.vendor.test/v1"',
    "scripts/api.py": `"""See https://docs.vendor.test for more."""
import os, requests, lib
NAMESPACE = "http://www.w3.org/2005/Atom"
requests.get(f"http://localhost:8080/{1}", headers={"Referer": "https://me.test", "K": os.environ["VENDOR_API_KEY"]})`,
    "scripts/any.py": "import sys, urllib.request\nurllib.request.urlopen(sys.argv[1])",
    "scripts/git.py": 'import subprocess\nsubprocess.run("git")',
    "scripts/call.py": "from skillcell import host as h\nh.lookup(id=1)",
    "scripts/tool.sh": "ls",
  });
  const { code, stdout, stderr } = cli(["audit", dir, "--draft-policy"]);
  writeFileSync(join(root, "policy.json"), stdout);
  const hosts = ["api.vendor.test", "http://localhost:8080"];
  expect(loadPolicy(join(root, "policy.json")).policy.skills).toEqual({
    "demo/scripts/api.py": {
      network: hosts,
      secrets: { VENDOR_API_KEY: { fromEnv: "VENDOR_API_KEY", hosts: [hosts[0]] } },
    },
    "demo/scripts/pure.py": {},
    "demo/scripts/any.py": { network: ["*"] },
    "demo/scripts/git.py": { process: "confined" },
    "demo/scripts/call.py": { functions: ["lookup"] },
    "demo/scripts/tool.sh": { process: "confined" },
  });
  expect(stderr).toMatch(/any.py names no host.*\n.*would send VENDOR_API_KEY/);
  expect(code).toBe(0);
});

const draftOf = (...words: string[]) => {
  const { stdout, stderr } = cli(["audit", ...words, "--draft-policy"]);
  return { ...JSON.parse(stdout), stderr };
};
const save = (name: string, policy: object) => {
  writeFileSync(join(root, name), JSON.stringify(policy));
  return join(root, name);
};
const GET = 'import os, urllib.request\ndef get(): urllib.request.urlopen("https://api.vendor.test/v1")\n';

test("a server on loopback is granted no host", () => {
  const dir = writeSkill(root, "serves", {
    "scripts/serve.py": 'import http.server\nhttp.server.HTTPServer(("127.0.0.1", 8000), None)',
    "scripts/self.py": `import socketserver, urllib.request
port = socketserver.TCPServer(("", 0), None).server_address[1]
urllib.request.urlopen(f"http://127.0.0.1:{port}/")`,
    "scripts/unix.py": "import socket\nsocket.socket(socket.AF_UNIX)",
    "scripts/serve.js": 'require("node:http").createServer().listen(0, "127.0.0.1")',
  });
  expect(Object.values(draftOf(dir).skills)).toEqual(Array(4).fill({ process: "confined" }));
});

test.for([
  ['os.environ["VENDOR_KEY"]', true],
  ['key = os.getenv("VENDOR_KEY")\nif not key:\n  raise SystemExit("no key")', true],
  ['if os.environ.get("VENDOR_KEY") is None:\n  os._exit(1)', true],
  ['key = os.environ.get("VENDOR_KEY", "")\nif key:\n  print("faster")\nif not os.sep:\n  raise OSError', false],
  ['key = os.getenv("VENDOR_KEY")\nif not key:\n  print("Set VENDOR_KEY for a higher rate")', false],
  ['os.environ["ANTHROPIC_API_KEY"]', false],
] as const)("with %j the draft has a secret: %s", ([source, hasSecret]) => {
  const { skills, stderr } = draftOf(writeSkill(root, "keys", { "scripts/a.py": GET + source }));
  expect(["secrets" in skills["keys/scripts/a.py"], stderr]).toEqual([hasSecret, expect.stringContaining("_KEY")]);
});

test("of two keys that stand for each other, the draft demands only the first", () => {
  const source =
    'key = os.getenv("VENDOR_KEY") or os.getenv("VENDOR_TOKEN")\nif not key:\n  raise SystemExit("no key")';
  const { skills } = draftOf(writeSkill(root, "either", { "scripts/a.py": GET + source }));
  expect(Object.keys(skills["either/scripts/a.py"].secrets)).toEqual(["VENDOR_KEY"]);
});

test("HTTP is found behind a helper, in any language and any folder", () => {
  mkdirSync(join(root, "plugin/.claude-plugin"), { recursive: true });
  writeFileSync(join(root, "plugin/.claude-plugin/plugin.json"), "{}");
  writeFileSync(join(root, "plugin/shared.py"), GET);
  writeSkill(join(root, "plugin/skills"), "far", {
    "lib/api.py": GET,
    "lib/api.js": `exports.get = (id) => fetch(\`https://api.vendor.test/\${id}\`)`,
    "lib/api.sh": `echo https://docs.vendor.test\nget() { curl "\${BASE:-https://api.vendor.test}"; }`,
    "tools/a.py": "from lib import api",
    "tools/b.js": 'require("../lib/api"); process.exit()',
    "tools/c.sh": 'source "$(dirname "$0")/../lib/api.sh"',
    "tools/d.sh": 'python3 "$HERE/a.py"',
    "tools/e.py": 'import subprocess\ncommand = ["curl", "https://api.vendor.test"]\nsubprocess.run(command)',
    "tools/f.py": "import shared",
    "tools/g.mjs": 'const get = globalThis.fetch; await get("https://api.vendor.test"); process.exit()',
    "templates/page.js": "document.title = 1",
  });
  const [inSandbox, confined] = [
    { network: ["api.vendor.test"] },
    { process: "confined", network: ["api.vendor.test"] },
  ];
  const { skills } = draftOf(join(root, "plugin"));
  expect(Object.fromEntries(Object.entries(skills).filter(([key]) => !key.includes("/lib/")))).toEqual({
    "far/tools/a.py": inSandbox,
    "far/tools/b.js": confined,
    "far/tools/c.sh": confined,
    "far/tools/d.sh": confined,
    "far/tools/e.py": confined,
    "far/tools/f.py": inSandbox,
    "far/tools/g.mjs": confined,
  });
  expect([skills["far/lib/api.py"], skills["far/lib/api.sh"]]).toEqual([{}, {}]);
});

test("the draft serves when the unlisted are refused, and --check holds a policy against the scripts", () => {
  const folder = join(root, "set");
  writeSkill(folder, "prose", {});
  writeSkill(folder, "mixed", {
    "scripts/plain.py": 'print("ran")',
    "bin/tool": '#!/usr/bin/env python3\nprint("ran")',
    "scripts/get.py": `${GET}os.getenv("VENDOR_KEY")\nprint("ran")`,
    "hooks/list.sh": "ls",
  });
  const { skills } = draftOf(folder);
  const strict = (entries: object) => save("strict.json", { version: 1, unlisted: "refuse", skills: entries });
  for (const script of ["plain.py", "bin/tool", "get.py"])
    expect(cli(["run", "--skill-dir", folder, "--policy", strict(skills), "mixed", script]).stdout).toBe("ran\n");

  const check = (entries: object) => cli(["audit", folder, "--check", "--policy", strict(entries)]);
  expect([cli(["audit", folder, "--check"]).code, check(skills).code]).toEqual([1, 0]);
  for (const [key, entry, problem] of [
    ["mixed/scripts/get.py", { network: ["other.test"] }, 'get.py needs "network", for api.vendor.test'],
    ["mixed/hooks/list.sh", {}, 'list.sh needs "process": "confined"'],
    ["mixed/scripts/plain.py", undefined, "does not list scripts/plain.py"],
    ["mixed", { digest: `sha256:${"0".repeat(64)}` }, "not those that the policy pins"],
  ] as const)
    expect(check({ ...skills, [key]: entry })).toMatchObject({ code: 1, stdout: expect.stringContaining(problem) });
}, 60_000);
