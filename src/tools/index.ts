/** `skillcell/tools`: what an agent loop needs. It is apart from the main entry, which loads faster without it. */

export { Workspace } from "../files/workspace.ts";
export { checkToolCall, type Decision, type Policy, type ToolCall } from "../skills/permissions.ts";
export { presentDisplays } from "./displays.ts";
export { aiSdkTools, type LangChainOptions, langChainTools, openAiAgentsTools } from "./frameworks.ts";
export { type LoadedSession, type LoadSessionOptions, loadSession } from "./load-session.ts";
export { type RunPythonOptions, type RunPythonTool, runPythonTool } from "./run-python.ts";
export {
  type RunSkillScriptInput,
  resultText,
  runSkillScriptDefinition,
  runSkillScriptInput,
  runSkillScriptTool,
  toRunRequest,
} from "./run-skill-script.ts";
export { strictDefinition } from "./schema.ts";
export { createSession, type Session, type SessionOptions, type SessionResult } from "./session.ts";
export { skillToolDefinition, skillToolInput } from "./skill-tool.ts";
export {
  callTool,
  defineTool,
  type OnProgress,
  type Picture,
  type Tool,
  type ToolDefinition,
  type ToolHints,
  type ToolResult,
  wholeText,
} from "./tool.ts";
