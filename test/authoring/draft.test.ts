import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadPolicy } from "../../src/policy/file.ts";
import { cli, scratchFolder, writeSkill } from "../support.ts";

const root = scratchFolder();

test("audit drafts an entry for each script that needs one, and says what it cannot tell", () => {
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
    "demo/scripts/any.py": { network: ["*"] },
    "demo/scripts/git.py": { process: "confined" },
    "demo/scripts/call.py": { functions: ["lookup"] },
    "demo/scripts/tool.sh": { process: "confined" },
  });
  expect(stderr).toMatch(/any.py names no host.*\n.*would send VENDOR_API_KEY/);
  expect(code).toBe(0);
});
