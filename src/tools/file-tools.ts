import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { resolvePath, WORK } from "../files/paths.ts";
import { eachInSlices } from "../files/slices.ts";
import { bufferOf } from "../run/serialize.ts";
import { pictureType, toPicture } from "./pictures.ts";
import { defineTool, READ_ONLY, type Tool, type ToolResult } from "./tool.ts";
import { type FileView, toLines } from "./view.ts";

const DEFAULT_LINES = 2000;
const MAX_LENGTH = 60_000;

function numbered(lines: readonly string[], offset: number, limit: number): string {
  const shown: string[] = [];
  let room = MAX_LENGTH;
  for (const line of lines.slice(offset - 1, offset - 1 + limit)) {
    if (line.length > room && shown.length > 0) break;
    const cut = line.length > room ? ` [${line.length - room} more characters in this line]` : "";
    shown.push(`${offset + shown.length}\t${line.slice(0, room).replace(/\p{Cs}$/u, "")}${cut}`);
    room -= line.length + 8;
  }
  const next = offset + shown.length;
  if (next <= lines.length) shown.push(`[There is more. Go on with offset ${next}.]`);
  return shown.join("\n");
}

const OTHER_ENCODING =
  "[This file is not UTF-8, and \ufffd stands for the bytes that could not be read. Python can read it in its own " +
  'encoding, which is often encoding="cp1252".]';

/** By the byte order mark. UTF-32's starts as UTF-16's does. */
function whyNotText(bytes: Uint8Array): string {
  const start = bufferOf(bytes).toString("hex", 0, 4);
  const bits = /^(?:fffe0000|0000feff)/.test(start) ? 32 : /^(?:fffe|feff)/.test(start) && 16;
  if (bits) return `It is UTF-${bits}. Python can read it with encoding="utf-${bits}".`;
  return "It has NUL bytes, so it is binary, or UTF-16 without a byte order mark. A script can read it.";
}

function pictureResult(path: string, bytes: Uint8Array): ToolResult {
  const picture = toPicture(bytes);
  if (typeof picture === "string") throw new Error(`${path} cannot be shown: ${picture}. Read a smaller copy.`);
  return { text: `[${path} is the picture of this result.]`, isError: false, images: [picture] };
}

export function readTool(view: FileView): Tool {
  return defineTool({
    name: "Read",
    hints: READ_ONLY,
    description:
      "Reads a text file or shows a picture, in the workspace (/work), in /tmp or in a loaded skill's folder. Lines come numbered.",
    input: z.strictObject({
      file_path: z.string().describe("Absolute, or relative to the workspace or else to the active skill's folder."),
      offset: z.int().min(0).optional().describe("The first line to read, counted from 1."),
      limit: z.int().min(1).optional().describe(`How many lines to read. Default ${DEFAULT_LINES}.`),
    }),
    async run({ file_path, offset = 1, limit = DEFAULT_LINES }) {
      const bytes = view.read(view.locate(file_path));
      if (pictureType(bytes)) return pictureResult(file_path, bytes);
      const lines = await toLines(bytes, offset + limit + 1);
      if (!lines) throw new Error(`${file_path} is not UTF-8 text (${bytes.length} bytes). ${whyNotText(bytes)}`);
      if (lines.length === 0) return "[The file is empty.]";
      if (offset > lines.length) throw new Error(`The offset ${offset} is past the last line, ${lines.length}.`);
      const text = numbered(lines, Math.max(offset, 1), limit);
      return text.includes("\ufffd") && !isUtf8(bytes) ? `${text}\n${OTHER_ENCODING}` : text;
    },
  });
}

export function writeTool(view: FileView): Tool {
  return defineTool({
    name: "Write",
    description: "Creates or replaces a text file in the workspace (/work) or in /tmp. Folders are made as needed.",
    input: z.strictObject({
      file_path: z.string().regex(/[^/]$/, "Expected the path of a file").describe("Relative to the workspace."),
      content: z.string().describe("The whole text of the file."),
    }),
    run({ file_path, content }) {
      view.workspace.update({ [view.workspace.follow(resolvePath(file_path, WORK))]: content });
      return `Wrote ${Buffer.byteLength(content)} bytes to ${file_path}.`;
    },
  });
}

function* placesOf(bytes: Buffer, wanted: Buffer): Generator<number> {
  for (let at = bytes.indexOf(wanted); at >= 0; at = bytes.indexOf(wanted, at + wanted.length)) yield at;
}

export function editTool(view: FileView): Tool {
  return defineTool({
    name: "Edit",
    description: "Replaces exact text in a file of the workspace (/work) or of /tmp.",
    input: z.strictObject({
      file_path: z.string().describe("Absolute, or relative to the workspace."),
      old_string: z.string().min(1).describe("The text as it is, without Read's line numbers. It must occur once."),
      new_string: z.string(),
      replace_all: z.boolean().optional().describe("Replaces every occurrence. Default false."),
    }),
    async run({ file_path, old_string, new_string, replace_all }) {
      const path = view.workspace.follow(resolvePath(file_path, WORK));
      if (view.inSkill(view.workspace.follow(view.locate(file_path))))
        throw new Error(`${file_path} is a skill's, and cannot change. Copy it with cp.`);
      const bytes = bufferOf(view.read(path));
      if (!isUtf8(bytes)) throw new Error(`${file_path} is not UTF-8 text. Python can change it.`);
      if (old_string === new_string) throw new Error("old_string and new_string are the same.");
      // Read shows no carriage returns, so the model writes none.
      const firstEnd = bytes.indexOf("\n");
      const asInFile = (text: string): Buffer => Buffer.from(text.replace(/\r?\n/g, "\r\n"));
      const isCrlf = old_string.includes("\n") ? bytes.includes(asInFile(old_string)) : bytes[firstEnd - 1] === 13;
      const [before, after] = isCrlf
        ? [asInFile(old_string), asInFile(new_string)]
        : [Buffer.from(old_string), Buffer.from(new_string)];
      let count = 0;
      await eachInSlices(placesOf(bytes, before), () => count++);
      if (count === 0)
        throw new Error(`old_string is not in ${file_path}. It must match exactly, white space included.`);
      if (count > 1 && !replace_all) {
        throw new Error(
          `old_string occurs ${count} times in ${file_path}. Give more of the text around it, or set replace_all.`,
        );
      }
      const size = bytes.length + count * (after.length - before.length);
      view.workspace.checkSize(size);
      const edited = Buffer.alloc(size);
      let [from, to] = [0, 0];
      await eachInSlices(placesOf(bytes, before), (at) => {
        to += bytes.copy(edited, to, from, at);
        to += after.copy(edited, to);
        from = at + before.length;
      });
      bytes.copy(edited, to, from);
      view.workspace.update({ [path]: edited });
      return `Replaced ${count} occurrence${count === 1 ? "" : "s"} in ${file_path}.`;
    },
  });
}
