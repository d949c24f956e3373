import { afterAll } from "vitest";
import { createRegistry, createRunner, type RunnerOptions } from "../../../src/index.ts";
import { createSession, type SessionOptions } from "../../../src/tools/index.ts";
import { type Files, scratchFolder, writeTree } from "../../support.ts";

export const skillFile = (name: string, more = "", body = "Body.") =>
  `---\nname: ${name}\ndescription: For tests.\n${more}\n---\n${body}\n`;

/** Makes sessions on a folder of skills. By default their Bash is real. */
export async function useSessions(skills: Files, more: RunnerOptions = {}) {
  const root = scratchFolder();
  writeTree(root, skills);
  const policy = { version: 1, code: { process: "confined" } } as const;
  const options = { skillDirs: [root], workers: 1, policy, ...more };
  const runner = await createRunner(options);
  afterAll(() => runner.close());
  function open(own: Partial<SessionOptions> = {}, skill?: string) {
    const session = createSession({ runner, registry: createRegistry(options), ...own });
    if (skill) session.activate(skill);
    const sh = async (command: string, timeout?: number) => (await session.call("Bash", { command, timeout })).text;
    const files = () =>
      Object.fromEntries([...session.workspace.files].map(([path, bytes]) => [path, String(Buffer.from(bytes))]));
    return Object.assign(session, { sh, files });
  }
  return { open, runner, root };
}
