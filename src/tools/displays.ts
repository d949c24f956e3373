/** What a run showed, in the form in which a tool hands it to a model. */

import type { Display } from "../contract/types.ts";
import { displayText, pictureIn } from "../run/displays.ts";
import { MAX_PICTURE_BYTES, toPicture } from "./pictures.ts";
import { clip, type Picture } from "./tool.ts";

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
}

/** A text that repeats a cell's `value` is left out. */
export function presentDisplays(
  { displays, value }: { displays: readonly Display[]; value?: string },
  { pictureBytes = MAX_PICTURE_BYTES, length, advice = "Show less in one call." }: Room = {},
): Presentation {
  const images: Picture[] = [];
  const lines: string[] = [];
  const unsent: number[] = [];
  for (const [index, display] of displays.slice(0, MAX_DISPLAYS).entries()) {
    const bytes = pictureIn(display);
    const picture = bytes && toPicture(bytes);
    if (!bytes || !picture) {
      const text = displayText(display);
      if (text !== value) lines.push(text);
    } else if (typeof picture === "string") lines.push(`[Display ${index + 1} cannot be sent: ${picture}.]`);
    else if (images.length === MAX_PICTURES || bytes.length > pictureBytes) unsent.push(index + 1);
    else {
      pictureBytes -= bytes.length;
      lines.push(`[Display ${index + 1} is picture ${images.push(picture)} of this result.]`);
    }
  }
  const notes = [
    unsent.length > 0 && `[No room for ${unsent.length} more of the pictures, from display ${unsent[0]}. ${advice}]`,
    displays.length > MAX_DISPLAYS && `[The displays after number ${MAX_DISPLAYS} are left out. ${advice}]`,
  ];
  const text = [clip(lines.join("\n"), advice, length), ...notes].filter(Boolean).join("\n");
  return { text, ...(images.length > 0 && { images }) };
}
