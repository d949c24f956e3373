import { afterAll } from "vitest";
import { createRegistry, createRunner } from "../../src/index.ts";
import { createSession, type SessionOptions } from "../../src/tools/index.ts";
import { scratchFolder, writeTree } from "../support.ts";

const options = { skillDirs: [`${import.meta.dirname}/fixtures`], workers: 1 };
export const runner = await createRunner(options);
afterAll(() => runner.close());

/** A session in which the `text` skill is active. */
export function open(more: Partial<SessionOptions> = {}) {
  const session = createSession({ runner, registry: createRegistry(options), ...more });
  session.activate("text");
  return Object.assign(session, {
    text: async (name: string, input: unknown) => (await session.call(name, input)).text,
    bash: (command: string) => session.call("Bash", { command }),
    files: () =>
      Object.fromEntries([...session.workspace.files].map(([path, bytes]) => [path, String(Buffer.from(bytes))])),
  });
}

const scratch = scratchFolder();
let count = 0;

/** A folder of skills, from each one's name and further front matter. Each has a secret and a module that names it. */
export function skills(all: Record<string, string>) {
  const root = `${scratch}/${++count}`;
  for (const [name, more] of Object.entries(all)) {
    writeTree(`${root}/${name}`, {
      "SKILL.md": `---\nname: ${name}\ndescription: A skill.\n${more}\n---\nBody.`,
      ".env": "KEY=1",
      "scripts/util.py": `NAME = '${name}'`,
    });
  }
  return root;
}
