import type { Runner, SaveOptions } from "../contract/types.ts";
import { resolvePath, WORK } from "../files/paths.ts";
import { quoted } from "../files/quote.ts";
import { eachInSlices } from "../files/slices.ts";
import type { Changes, Workspace, WorkspaceFile } from "../files/workspace.ts";
import { activateSkill, sandboxFolders } from "../skills/activate.ts";
import type { Activation, ActivationOptions, ExecutionContext } from "../skills/activation.ts";
import type { ToolCall } from "../skills/calls.ts";
import type { CatalogOptions } from "../skills/catalog.ts";
import { findDenial } from "../skills/denials.ts";
import { boundsCommands, checkChange, checkToolCall, type Policy } from "../skills/permissions.ts";
import type { SkillRegistry } from "../skills/registry.ts";
import { matchesTool, parseRule } from "../skills/rules.ts";
import type { Skill } from "../skills/types.ts";
import { bashTool } from "./bash-tool.ts";
import { Cells } from "./cells.ts";
import { editTool, readTool, writeTool } from "./file-tools.ts";
import { withTools } from "./grants.ts";
import { sessionPythonTool } from "./run-python.ts";
import { packSession } from "./saved-session.ts";
import { portableSchema } from "./schema.ts";
import { globTool, grepTool } from "./search-tools.ts";
import { guardingSecrets } from "./secrets.ts";
import { ShellState } from "./shell/state.ts";
import { searchResult, skillOrSearchInput, skillToolDefinition, skillToolInput } from "./skill-tool.ts";
import {
  errorResult,
  type OnProgress,
  parseInput,
  type Tool,
  type ToolDefinition,
  type ToolResult,
  wholeText,
} from "./tool.ts";
import { dataDirOf, FileView } from "./view.ts";

export interface SessionOptions {
  /** Both must be made with the same `skillDirs` and `policy`. */
  registry: SkillRegistry;
  runner: Runner;
  /** What the workspace starts with. */
  files?: Readonly<Record<string, WorkspaceFile>>;
  /** The host's own tools. They pass the same permission check as the built-in ones, also where the policy lets code call them. */
  tools?: readonly Tool[];
  /** What the host offers, as `allowed-tools` rules. Default: every tool. */
  hostTools?: readonly string[];
  /** Whether a skill's `allowed-tools` refuses other calls (`"narrow"`, the default) or not (`"approve"`). */
  allowedToolsMode?: Policy["allowedToolsMode"];
  catalog?: CatalogOptions;
}

export interface SessionResult extends ToolResult {
  /** Set when the call activated a skill. `text` is then its instructions. */
  activation?: Activation;
}

/** The tools of one conversation, for a host that has no shell. Nothing that they do touches the host's files. */
export interface Session {
  readonly workspace: Workspace;
  /** The active skill's rules and model. */
  readonly context: ExecutionContext | undefined;
  /** The tools to offer the model, with the catalog as it is now. */
  definitions(): ToolDefinition[];
  /** The same, each with its `call`, for an agent framework. Their calls are the session's. */
  tools(): Tool[];
  /** Checks a model's call and carries it out. Always resolves. Calls run one at a time, in order. */
  call(name: string, input: unknown, signal?: AbortSignal, onProgress?: OnProgress): Promise<SessionResult>;
  /** Activates a skill for the user, as `/name arguments` does. Throws if that is not allowed. */
  activate(name: string, args?: ActivationOptions["arguments"]): Activation;
  /** Lifts the active skill's rules. Call it when the user speaks again. */
  deactivate(): void;
  /** Bytes for `loadSession`, once the calls so far have ended. They hold all of its data, unencrypted. */
  save(options?: SaveOptions): Promise<Uint8Array>;
  /** Frees the variables of `run_python`, once the calls so far have ended. The files stay. */
  close(): Promise<void>;
}

/** The field whose relative path may mean a skill's file. Rules must judge the file that will be read. */
const LOCATED_FIELD: Readonly<Record<string, string>> = { Read: "file_path", Glob: "path", Grep: "path" };

/** A host that has one of these of its own keeps it. */
const REPLACEABLE = ["Edit", "run_python"];

const HOW_TO_LIFT = 'The host can allow what a skill does not list, with allowedToolsMode "approve".';

export const createSession = (options: SessionOptions): Session => openSession(options, new ShellState()).session;

export function openSession(
  { registry, runner, hostTools, ...options }: SessionOptions,
  shell: ShellState,
): { session: Session; cells: Cells } {
  const view = new FileView(runner.limits);
  view.workspace.update(options.files ?? {});
  // Code calls them in the middle of a call, so they do not wait in line.
  const own = (options.tools ?? []).map(({ definition }) => definition.name);
  const builtIn = [
    readTool(view),
    writeTool(view),
    editTool(view),
    globTool(view),
    grepTool(view),
    bashTool(view, guardingSecrets(withTools(runner, own, call), view), {
      checkChanges,
      state: shell,
      isUnderRules: () => boundsCommands(policy()),
    }),
  ];
  const tools = new Map<string, Tool>();
  const cells = new Cells(withTools(runner, own, call), view.workspace, checkChanges);
  if (!runner.allows || runner.allows.code) builtIn.push(sessionPythonTool(runner, view, cells));
  for (const tool of [
    ...builtIn.filter(({ definition: { name } }) => !(REPLACEABLE.includes(name) && own.includes(name))),
    ...(options.tools ?? []),
  ]) {
    const { name } = tool.definition;
    if (name === "Skill" || tools.has(name)) throw new Error(`There is already a tool named "${name}".`);
    tools.set(name, tool);
  }
  const offers = hostTools?.map((text) => {
    const rule = parseRule(text);
    if (rule) return rule;
    throw new Error(`hostTools holds "${text}", but a rule is Tool or Tool(pattern).`);
  });
  const isOffered = (name: string): boolean => offers?.some((rule) => matchesTool(rule, name)) ?? true;
  let context: ExecutionContext | undefined;
  let previous: Promise<unknown> = Promise.resolve();

  function inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const result = previous.then(work);
    previous = result.catch(() => {});
    return result;
  }

  const loadable = (): Skill[] =>
    registry
      .discover()
      .skills.filter(({ name }) => checkToolCall({ name: "Skill", input: { skill: name } }, { hostTools }).allowed);

  const policy = (): Policy => ({
    hostTools,
    context,
    cwd: WORK,
    sandboxed: true,
    allowedToolsMode: options.allowedToolsMode,
  });

  /** Folders hold nothing, and `/tmp` is scratch. */
  async function checkChanges({ written, deleted }: Changes): Promise<void> {
    if (!hostTools && !context?.allowedTools && !context?.disallowedTools) return;
    await eachInSlices([...written.map(([path]) => path), ...deleted], (path) => {
      const decision = path.startsWith(`${WORK}/`) && !path.endsWith("/") && checkChange(path, policy());
      if (!decision || decision.allowed) return;
      throw new Error(`The step changed ${quoted([path])}, so none of its changes were kept. ${decision.reason}`);
    });
  }

  /** Many skills are written for Claude Code, where their list need not name all that their instructions use. */
  function checkCall(call: ToolCall): void {
    const decision = checkToolCall(call, policy());
    if (decision.allowed) return;
    const isOnlyUnlisted = checkToolCall(call, { ...policy(), allowedToolsMode: "approve" }).allowed;
    throw new Error(isOnlyUnlisted ? `${decision.reason} ${HOW_TO_LIFT}` : decision.reason);
  }

  /** Rules judge the file that a link leads to as well. */
  function checkBehindLinks(name: string, input: Record<string, unknown>): void {
    const field = LOCATED_FIELD[name] ?? "file_path";
    if (typeof input[field] !== "string") return;
    const path = resolvePath(input[field], WORK);
    const real = view.workspace.follow(path);
    const decision = real !== path && checkToolCall({ name, input: { ...input, [field]: real } }, policy());
    if (decision && !decision.allowed) throw new Error(`${path} leads to ${real}. ${decision.reason}`);
  }

  function activate(name: string, how: ActivationOptions): Activation {
    const skill = registry.get(name);
    const activation = activateSkill(skill, {
      ...how,
      ...sandboxFolders(skill),
      pluginDataDir: dataDirOf(skill),
      hostTools,
    });
    view.mountSkill(name, skill);
    setContext(activation.context);
    return activation;
  }

  function setContext(next: ExecutionContext | undefined): void {
    context = next;
    view.forbids = next?.disallowedTools
      ? (file_path) => findDenial({ name: "Read", input: { file_path } }, next, WORK)?.includes("(") ?? false
      : undefined;
  }

  async function call(
    name: string,
    given: unknown,
    signal?: AbortSignal,
    onProgress?: OnProgress,
  ): Promise<SessionResult> {
    signal?.throwIfAborted();
    const tool = tools.get(name);
    if (!tool && name !== "Skill") {
      throw new Error(
        `There is no tool "${name}". The tools are: ${["Skill", ...tools.keys()].filter(isOffered).join(", ")}.`,
      );
    }
    if (typeof given !== "object" || given === null) throw new Error("The input must be an object.");
    const input: Record<string, unknown> = { ...given };
    if (name === "Skill" && !input.skill && typeof input.search === "string") {
      return { text: searchResult(loadable(), input.search), isError: false };
    }
    // A pinned skill may have changed since it was activated.
    if (runner.allows) view.retain(({ skill }) => registry.locate(skill) !== undefined);
    const field = LOCATED_FIELD[name];
    if (field && typeof input[field] === "string") input[field] = view.locate(input[field]);

    checkCall({ name, input, subject: tool?.subject?.(input) });
    if (tool && builtIn.includes(tool)) checkBehindLinks(name, input);
    if (tool) {
      const result = await tool.call(input, signal, onProgress);
      return result.remark ? { ...result, text: wholeText(result), remark: undefined } : result;
    }
    const { skill, args } = parseInput(skillToolInput, input);
    const activation = activate(skill, { invokedBy: "model", arguments: args });
    return { text: activation.messages[1].content, isError: false, activation };
  }

  const session: Session = {
    workspace: view.workspace,
    get context() {
      return context;
    },
    definitions() {
      const skill = {
        ...skillToolDefinition(loadable(), options.catalog),
        inputSchema: portableSchema(skillOrSearchInput),
      };
      const others = [...tools.values()].map(({ definition }) => definition);
      return [skill, ...others].filter(({ name }) => isOffered(name));
    },
    tools: () =>
      session.definitions().map((definition) => ({
        definition,
        hints: tools.get(definition.name)?.hints,
        call: (input, signal, onProgress) => session.call(definition.name, input, signal, onProgress),
      })),
    call: (name, input, signal, onProgress) => inTurn(() => call(name, input, signal, onProgress)).catch(errorResult),
    activate: (name, args) => activate(name, { invokedBy: "user", arguments: args }),
    deactivate: () => setContext(undefined),
    save: (how) => inTurn(() => packSession({ view, shell, state: cells.state, active: context?.skill }, how)),
    close: () => inTurn(() => cells.close()),
  };
  return { session, cells };
}
