/** The suite's scripts, on this thread, with every cache on and with every cache off. */

import { expect, test } from "vitest";
import { memorySource } from "../../src/files/source.ts";
import { InputTree } from "../../src/sandbox/kernel/fs/inputs.ts";
import { localSandbox } from "../sandbox/support.ts";
import { allCases } from "./suite.ts";

const [on, off] = [localSandbox({ tracked: true }), localSandbox({ caching: false })];
const bytesIn = (files = {}) =>
  new Map(
    Object.entries(files).map(([path, file]) => [
      path,
      typeof file === "string" ? Buffer.from(file) : "data" in file ? { ...file, data: Buffer.from(file.data) } : file,
    ]),
  );

// The others end at a limit, or never start.
const cases = allCases.filter(({ expect }) => !expect.error || expect.error === "needs_process");

test.each(cases)("$name", ({ skill, request }) => {
  const { script = "main.py", module, argv = [], args, env = {}, stdin = "" } = request;
  const path = `scripts/${script}` in skill ? `scripts/${script}` : script;
  const files = new InputTree();
  for (const [name, file] of bytesIn(request.files)) files.set(name, file);
  const job = {
    entry: module ? { kind: "module", name: module, path: "" } : { kind: "script", path },
    mounts: { "/skills/local": memorySource(bytesIn(skill)) },
    argv: args === undefined ? argv : [typeof args === "string" ? args : JSON.stringify(args)],
    env,
    stdin: Buffer.from(stdin),
    files,
    timeoutMs: 55_000,
  };
  const shown = ({ run }) => JSON.stringify(run("", undefined, job)).replace(/0x[\da-f]{5,}/g, "an address");
  const expected = shown(off);
  expect(expected).not.toContain("not_found");
  expect([shown(on), shown(on)]).toEqual([expected, expected]);
});
