/** A terminal cannot draw, so what a run showed becomes files and text. */

import type { RunResult } from "../contract/types.ts";
import { bytesOf } from "../files/bytes.ts";
import { displayText } from "../run/displays.ts";

const ENDINGS = Object.entries({
  "image/png": "png",
  "image/jpeg": "jpg",
  "image/gif": "gif",
  "image/webp": "webp",
  "image/svg+xml": "svg",
  "application/pdf": "pdf",
});

/** Each picture gets a name that none of the run's inputs and outputs has. */
export function splitDisplays(
  { displays, files }: RunResult,
  inputs: Iterable<string>,
): { pictures: RunResult["files"]; text: string } {
  const pictures: RunResult["files"] = {};
  if (displays.length === 0) return { pictures, text: "" };
  const taken = new Set([...inputs, ...Object.keys(files)].map((path) => path.toLowerCase().split("/")[0]));
  let text = "";
  let number = 0;
  for (const display of displays) {
    const [type, ending] = ENDINGS.find(([type]) => type in display) ?? [];
    if (type) {
      do number++;
      while (taken.has(`display-${number}.${ending}`));
      pictures[`display-${number}.${ending}`] = bytesOf(display[type] as string | Uint8Array);
    } else text += `${displayText(display)}\n`;
  }
  return { pictures, text };
}
