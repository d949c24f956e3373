const BOM = "\ufeff";
const LINE_END = /\r\n?|\n/g;

/** What an editor holds of a file's text: no byte order mark, and LF alone. */
export const plainText = (text: string): string => text.replace(/^\ufeff/, "").replace(LINE_END, "\n");

/**
 * A file's text after one edit to its `plainText`. It keeps its byte order mark, each line before and after the edit
 * keeps its own end, and a new line ends as the line that it was made from.
 */
export function withEdit(before: string, edited: string): string {
  const mark = before.startsWith(BOM) ? BOM : "";
  if (!before.includes("\r")) return mark + edited;
  const ends = before.match(LINE_END) as string[];
  const [old, lines] = [plainText(before).split("\n"), edited.split("\n")];
  const shared = Math.min(old.length, lines.length) - 1;
  let first = 0;
  while (first < shared && old[first] === lines[first]) first++;
  let after = 0;
  while (after < shared - first && old.at(-1 - after) === lines.at(-1 - after)) after++;
  const endOf = (index: number): string | undefined => {
    if (index === lines.length - 1) return "";
    if (index >= lines.length - 1 - after) return ends[index + old.length - lines.length];
    return ends[lines.length === old.length ? index : Math.min(index, first)] ?? ends.at(-1);
  };
  return mark + lines.map((line, index) => line + endOf(index)).join("");
}
