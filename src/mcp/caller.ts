import { posix } from "node:path";
import type { SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import { DiskSource } from "../files/disk.ts";
import { HOME, type Home } from "../states/state.ts";
import type { Tool } from "../tools/tool.ts";
import type { Recorder } from "./events.ts";
import { skillsExtension } from "./extension.ts";
import type { Host } from "./hosts.ts";
import { createJournalStore, type JournalStore } from "./journals.ts";
import { createOutputStore, type OutputStore, readOutputTool } from "./outputs.ts";
import { runTool } from "./run-tool.ts";
import type { Service } from "./service.ts";
import { commandTool } from "./sessions/command-tool.ts";
import { pythonTool } from "./sessions/python-tool.ts";
import { Sessions } from "./sessions/sessions.ts";
import { activateTool, readSkillFileTool } from "./skill-tools.ts";
import { openWorkspace, type ServedWorkspace } from "./workspace.ts";

/**
 * Everything that belongs to one caller. A request reaches stored things only through its caller, so an id of
 * another's is simply unknown, and no tool has to check who owns what.
 */
export class Caller {
  readonly service: Service;
  /** Absent on a server that has only one. */
  readonly name: string | undefined;
  readonly workspace: ServedWorkspace | undefined;
  readonly outputs: OutputStore;
  readonly journals: JournalStore;
  readonly sessions: Sessions;
  readonly skills: SkillsExtension;
  /** How to cancel each call that a client of 2025 has under way over HTTP. */
  readonly cancellations = new Map<string, () => void>();
  /** When each skill was last activated, the latest last. An activation comes before there is a session to name. */
  readonly #activations = new Map<string, number>();
  /** By the size of a result, then by name. */
  readonly #tools = new Map<number, Map<string, Tool>>();

  constructor(service: Service, name: string | undefined, workspace: string | undefined) {
    const { runner, registry, hasGrants, scriptsReachOut, warn } = service;
    const options = { ...runner.options, ...service.options };
    const maxBytes = name === undefined ? undefined : runner.limits.workspaceBytes;
    service.checkUnshared(workspace, name === undefined);
    this.service = service;
    this.name = name;
    this.workspace =
      workspace === undefined
        ? undefined
        : openWorkspace(workspace, options, runner.limits, hasGrants || scriptsReachOut, maxBytes);
    this.outputs = createOutputStore(runner.limits);
    this.journals = createJournalStore(runner.limits);
    const { sessionIdleMs: idleMs, stateFolder } = service;
    const home = Reflect.get(runner, HOME) as Home;
    this.sessions = new Sessions({ caller: name, home, limits: runner.limits, idleMs, stateFolder, warn });
    this.skills = skillsExtension(registry, warn, this.record);
  }

  /** Logs what the caller did. */
  readonly record: Recorder = (action) => {
    if (action.event === "activation") {
      this.#activations.delete(action.skill);
      this.#activations.set(action.skill, Date.now());
    }
    try {
      this.service.options.onEvent?.({ ...action, caller: this.name });
    } catch (error) {
      this.service.warn(`onEvent threw: ${error}`);
    }
  };

  toolsFor(host: Host): ReadonlyMap<string, Tool> {
    const size = this.service.options.maxResultBytes ?? host.resultBytes;
    const tools = this.#tools.get(size) ?? new Map(this.#makeTools(size).map((tool) => [tool.definition.name, tool]));
    this.#tools.set(size, tools);
    return tools;
  }

  #makeTools(maxBytes: number): Tool[] {
    const { runner, registry, options, hasGrants, scriptsReachOut, code, sessionIdleMs, mirrors, lines } = this.service;
    const { name, outputs, journals, sessions, workspace, record } = this;
    const skillAt = (folder: string): DiskSource | undefined => {
      const found = registry.locate(posix.basename(folder));
      return found && new DiskSource(found.dir);
    };
    const shared = { runner, caller: name, outputs, journals, workspace, skillAt, maxBytes };
    const isDeterministic = runner.options.deterministic === true;
    const lasting = { ...shared, sessions, registry, idleMs: sessionIdleMs, isDeterministic };
    const inSessions = (reachesOut: boolean): Tool[] => [
      pythonTool({ ...lasting, hasGrants: false, reachesOut }),
      commandTool({
        ...lasting,
        hasGrants,
        reachesOut: reachesOut || scriptsReachOut,
        activations: this.#activations,
        mirrors,
        lines,
      }),
    ];
    return [
      activateTool(registry, options.maxChars, maxBytes, record, code !== undefined),
      readSkillFileTool(registry, maxBytes, record),
      runTool({ ...shared, hasGrants, reachesOut: scriptsReachOut }),
      ...(code ? inSessions(code.reachesOut) : []),
      readOutputTool(outputs, maxBytes),
    ];
  }
}
