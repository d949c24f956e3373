export type { ServerEvent } from "./events.ts";
export { createMcpHandler, type McpCaller, type McpHandler, type McpHandlerOptions } from "./handler.ts";
