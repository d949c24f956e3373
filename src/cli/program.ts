import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { say } from "./say.ts";

type Load = () => Promise<{ register(command: Command): void }>;

/** Only the command in use is loaded. */
const commands: Record<string, [summary: string, load: Load]> = {
  run: ["Run a skill's script", () => import("./commands/run.ts")],
  exec: ["Run Python code in the sandbox", () => import("./commands/exec.ts")],
  list: ["List the skills", () => import("./commands/list.ts")],
  show: ["Show a skill's fields, files and instructions", () => import("./commands/show.ts")],
  prompt: ["Print the catalog of skills for a model", () => import("./commands/prompt.ts")],
  activate: ["Print a skill's instructions for a model", () => import("./commands/activate.ts")],
  new: ["Create a skill", () => import("./commands/new.ts")],
  validate: ["Check skills against the specification", () => import("./commands/validate.ts")],
  test: ["Run a skill's recorded examples", () => import("./commands/test.ts")],
  audit: ["Tell which scripts fit the sandbox, without running them", () => import("./commands/audit.ts")],
  packages: ["Add, list and remove the packages that scripts can import", () => import("./commands/packages.ts")],
  warm: ["Fill the cache, so that first runs are quick", () => import("./commands/warm.ts")],
  pin: ["Write the digests of skills into a policy", () => import("./commands/pin.ts")],
  setup: ["Build a skill's venv from its requirements", () => import("./commands/setup.ts")],
  doctor: ["Show what works on this machine", () => import("./commands/doctor.ts")],
  mcp: ["Serve skills to agents over the Model Context Protocol", () => import("./commands/mcp.ts")],
  worker: ["Serve runs from a Redis queue", () => import("./commands/worker.ts")],
};

const program = new Command("skillcell").description(manifest.description).version(manifest.version);
const [first, second] = process.argv.slice(2);
for (const [name, [summary, load]] of Object.entries(commands)) {
  const command = program.command(name).description(summary);
  if (name === (first === "help" ? second : first)) (await load()).register(command);
}

process.stdout
  .on("error", () => {})
  .once("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` may go away early. The command goes on, since it may have files to save.
    if (error.code !== "EPIPE") say(`cannot write the output: ${error.message}`);
    process.once("exit", () => {
      process.exitCode = error.code === "EPIPE" ? 141 : process.exitCode || 1;
    });
  });
// Nothing can be said of a failure to say something.
process.stderr.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  say((error as Error).message);
  process.exitCode = 1;
}
