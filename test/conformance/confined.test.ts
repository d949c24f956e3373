import { createRunner } from "../../src/index.ts";
import { needConfinement } from "../backends/process/confined/support.ts";
import { scratchFolder, writeSkill } from "../support.ts";
import { conformance } from "./suite.ts";

needConfinement();
const root = scratchFolder();
let count = 0;

conformance("confined", async (files, request) => {
  const skill = `skill-${++count}`;
  const folder = writeSkill(root, skill, files);
  const runner = await createRunner({
    skillDirs: [folder],
    policy: { version: 1, skills: { [folder]: { process: "confined" } } },
  });
  return runner.run({ skill, ...request }).finally(() => runner.close());
});
