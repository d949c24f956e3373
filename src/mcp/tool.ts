/** A `Tool` in the protocol's terms. */

import type { CallToolResult, Tool as Listed } from "@modelcontextprotocol/server";
import { type Tool, type ToolResult, withImages } from "../tools/tool.ts";

export const toListed = ({ definition, title, hints, outputSchema }: Tool): Listed => ({
  ...definition,
  title,
  outputSchema,
  annotations: hints,
});

export function toCallResult(result: ToolResult): CallToolResult {
  const { text, isError, remark, images, structured, links = [] } = withImages(result);
  // The first text keeps its place even when it is empty, unless the result is only a picture.
  const content: CallToolResult["content"] = text || remark || images.length === 0 ? [{ type: "text", text }] : [];
  if (remark) content.push({ type: "text", text: remark });
  for (const { base64, mimeType } of images) content.push({ type: "image", data: base64, mimeType });
  for (const link of links) content.push({ type: "resource_link", ...link });
  return { content, structuredContent: structured, isError };
}
