/** A `Tool` in the protocol's terms. */

import type { CallToolResult, Tool as Listed } from "@modelcontextprotocol/server";
import type { Tool, ToolResult } from "../tools/tool.ts";

export const toListed = ({ definition, title, hints, outputSchema }: Tool): Listed => ({
  ...definition,
  title,
  outputSchema,
  annotations: hints,
});

export function toCallResult({ text, isError, remark, image, structured, links = [] }: ToolResult): CallToolResult {
  const content: CallToolResult["content"] = [
    image ? { type: "image", data: image.base64, mimeType: image.mimeType } : { type: "text", text },
  ];
  if (remark) content.push({ type: "text", text: remark });
  for (const link of links) content.push({ type: "resource_link", ...link });
  return { content, structuredContent: structured, isError };
}
