import { posix } from "node:path";
import type { SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import { DiskSource } from "../files/disk.ts";
import type { Tool } from "../tools/tool.ts";
import type { Recorder } from "./events.ts";
import { skillsExtension } from "./extension.ts";
import type { Host } from "./hosts.ts";
import { createJournalStore, type JournalStore } from "./journals.ts";
import { createOutputStore, type OutputStore, readOutputTool } from "./outputs.ts";
import { codeTool, runTool } from "./run-tool.ts";
import type { Service } from "./service.ts";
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
  readonly skills: SkillsExtension;
  /** How to cancel each call that a client of 2025 has under way over HTTP. */
  readonly cancellations = new Map<string, () => void>();
  /** By the size of a result, then by name. */
  readonly #tools = new Map<number, Map<string, Tool>>();

  constructor(service: Service, name: string | undefined, workspace: string | undefined) {
    const { runner, registry, hasGrants, scriptsReachOut, warn } = service;
    const options = { ...runner.options, ...service.options };
    this.service = service;
    this.name = name;
    this.workspace =
      workspace === undefined
        ? undefined
        : openWorkspace(workspace, options, runner.limits, hasGrants || scriptsReachOut);
    this.outputs = createOutputStore(runner.limits);
    this.journals = createJournalStore(runner.limits);
    this.skills = skillsExtension(registry, warn, this.record);
  }

  /** Logs what the caller did. */
  readonly record: Recorder = (action) => {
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
    const { runner, registry, options, hasGrants, scriptsReachOut, code } = this.service;
    const { name, outputs, journals, workspace, record } = this;
    const skillAt = (folder: string): DiskSource | undefined => {
      const found = registry.locate(posix.basename(folder));
      return found && new DiskSource(found.dir);
    };
    const shared = { runner, caller: name, outputs, journals, workspace, skillAt, maxBytes };
    return [
      activateTool(registry, options.maxChars, maxBytes, record),
      readSkillFileTool(registry, maxBytes, record),
      runTool({ ...shared, hasGrants, reachesOut: scriptsReachOut }),
      ...(code ? [codeTool({ ...shared, hasGrants: false, reachesOut: code.reachesOut })] : []),
      readOutputTool(outputs, maxBytes),
    ];
  }
}
