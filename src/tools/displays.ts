/** What a run showed, in the form in which a tool hands it to a model. */

import type { Display } from "../contract/types.ts";
import { displayText, pictureIn, printedAround } from "../run/displays.ts";
import { MAX_PICTURE_BYTES, toPicture } from "./pictures.ts";
import { clip, clipBytes, type Picture } from "./tool.ts";

/** Each costs a model up to a few thousand tokens, and stays in the conversation. */
const MAX_PICTURES = 10;
/** A run can show far more than anyone could read. */
const MAX_DISPLAYS = 1000;

export interface Presentation {
  /** A line for each picture, and the text of every other display, in order. Empty if nothing was shown. */
  text: string;
  /** Absent if there are none, so that it can be spread into a `ToolResult`. */
  images?: Picture[];
}

export interface Room {
  /** For all of the pictures together. */
  pictureBytes?: number;
  /** For the text, in characters. */
  length?: number;
  /** How to see what is left out. */
  advice?: string;
  /** Puts what was printed into the text too, with each display in its place. */
  withStdout?: boolean;
}

interface Showing {
  displays: readonly Display[];
  displayOffsets?: number[];
  stdoutBytes?: Uint8Array;
  value?: string;
}

/** For displays that are given apart from stdout: says where in it each one belongs, unless all come at its end. */
function placesOf(printed: Uint8Array[]): string[] {
  if (printed.slice(1).every(({ length }) => length === 0)) return [];
  let lines = 0;
  return printed.slice(0, -1).map((bytes, index) => {
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) lines++;
    if (bytes.length === 0) return index === 0 ? "[Before stdout:]" : "";
    return `[After line ${bytes.at(-1) === 10 ? lines : lines + 1} of stdout:]`;
  });
}

/** A text that repeats a cell's `value` is left out. */
export function presentDisplays(
  { displays, displayOffsets, stdoutBytes = new Uint8Array(), value }: Showing,
  { pictureBytes = MAX_PICTURE_BYTES, length, advice = "Show less in one call.", withStdout }: Room = {},
): Presentation {
  const images: Picture[] = [];
  const lines: string[] = [];
  const unsent: number[] = [];
  const printed = printedAround({ stdoutBytes, displayOffsets }, MAX_DISPLAYS);
  const between = withStdout ? printed.map((bytes) => clipBytes(bytes, advice).trimEnd()) : placesOf(printed);
  const count = Math.min(displays.length, MAX_DISPLAYS);
  for (const [index, display] of displays.slice(0, count).entries()) {
    if (between[index]) lines.push(between[index]);
    const bytes = pictureIn(display);
    const picture = bytes && toPicture(bytes);
    if (!bytes || !picture) {
      const text = displayText(display);
      if (text !== value) lines.push(text);
      else if (!withStdout && between[index] && index === count - 1) lines.pop();
    } else if (typeof picture === "string") lines.push(`[Display ${index + 1} cannot be sent: ${picture}.]`);
    else if (images.length === MAX_PICTURES || bytes.length > pictureBytes) unsent.push(index + 1);
    else {
      pictureBytes -= bytes.length;
      lines.push(`[Display ${index + 1} is picture ${images.push(picture)} of this result.]`);
    }
  }
  if (between[count]) lines.push(between[count]);
  const notes = [
    unsent.length > 0 && `[No room for ${unsent.length} more of the pictures, from display ${unsent[0]}. ${advice}]`,
    displays.length > MAX_DISPLAYS && `[The displays after number ${MAX_DISPLAYS} are left out. ${advice}]`,
  ];
  const text = [clip(lines.join("\n"), advice, length), ...notes].filter(Boolean).join("\n");
  return { text, ...(images.length > 0 && { images }) };
}
