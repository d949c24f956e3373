import { sameBytes } from "../files/bytes.ts";
import { showArguments } from "./arguments-pane.ts";
import { type Files, listOf, sizeOf } from "./content.ts";
import { button, byId, fill, h, heading } from "./dom.ts";
import { editBytes } from "./editor.ts";
import { agreesTo, showNotice } from "./notices.ts";
import type { OpenSkill } from "./skill.ts";
import { reveal } from "./tabs.ts";

/** A dropped folder may hold thousands of files. Those past these are only listed. */
const MAX_EDITORS = 10;
const MAX_EDITED_BYTES = 2_000_000;

export const shortName = (path: string): string => path.replace(/^scripts\//, "");

/** Each option is a value and its text. */
function showChoice(id: string, options: string[][], value: string, choose: (value: string) => void): void {
  const select = fill(
    byId<HTMLSelectElement>(id),
    options.map(([key, text]) => new Option(text, key)),
  );
  Object.assign(select, { value, disabled: options.length < 2, onchange: () => choose(select.value) });
}

/** Shows a skill's input, and writes each change back to it. `others` are what the scratch pad can import from. */
export function showInput(skill: OpenSkill, others: readonly OpenSkill[]): void {
  const { draft, key } = skill;
  const examples = [...skill.drafts].flatMap(([key, { example }]) => (example === undefined ? [] : [[key, example]]));
  if (draft.example === undefined) examples.push([key, "None for this script"]);
  showChoice("example", examples, key, (chosen) => skill.choose(chosen));
  const scripts = [...new Set([...skill.scripts, draft.path])].map((path) => [path, shortName(path)]);
  showChoice("script", scripts, draft.path, (path) => skill.chooseScript(path));
  const usable = [["", "No skill"], ...others.filter(({ isPad }) => !isPad).map(({ id, folder }) => [id, folder])];
  const uses = others.some(({ id }) => id === draft.uses) ? draft.uses : "";
  showChoice("uses", usable, uses, (id) => skill.editDraft({ uses: id }));

  byId("reset-input").onclick = async () => {
    if (await agreesTo("Reset this input? Your arguments and files cannot be brought back.", "Reset the input"))
      skill.resetDraft();
  };
  for (const field of ["now", "seed", "timeout"] as const) {
    const input = Object.assign(byId<HTMLInputElement>(field), { value: draft[field] });
    input.oninput = () => skill.editDraft({ [field]: input.value });
  }
  editBytes(draft.stdin, { label: "Standard input" }, (stdin) => skill.editDraft({ stdin }), byId("stdin"));
  byId<HTMLDetailsElement>("more-section").open = [draft.stdin, draft.now, draft.seed, draft.timeout].some(
    ({ length }) => length > 0,
  );
  showArguments(skill);
  showFiles(skill);
}

function showFiles(skill: OpenSkill): void {
  const blocks = Object.entries(skill.draft.files).map(([name, bytes], index) => {
    const remove = async (): Promise<void> => {
      const [held, given] = [skill.draft, skill.starts.get(skill.key)].map((draft) => draft?.files[name]);
      const isExample = held && given && sameBytes(held, given);
      if (!isExample && !(await agreesTo(`Remove ${name}, with any edits to it?`, "Remove"))) return;
      const files = Object.fromEntries(Object.entries(skill.draft.files).filter(([other]) => other !== name));
      skill.editDraft({ files }, "replaced");
      byId("files-section").querySelector("summary")?.focus();
    };
    const onChange = (edited: Uint8Array): void => skill.editDraft({ files: { ...skill.draft.files, [name]: edited } });
    const editable = index < MAX_EDITORS && bytes.length <= MAX_EDITED_BYTES && !name.endsWith("/");
    const size = !editable && h("span", { className: "count" }, sizeOf(bytes.length));
    const title = heading(h("code", {}, name), size, button("Remove", remove, `Remove ${name}`));
    return h("div", { className: "block" }, title, editable && editBytes(bytes, { label: name, name }, onChange));
  });
  fill(byId("input-files"), blocks);
  byId("file-count").textContent = ["empty", "1 file"][blocks.length] ?? `${blocks.length} files`;
  byId<HTMLDetailsElement>("files-section").open = blocks.length > 0;
}

/** Puts files in the working directory of the input in use. */
export async function addInputs(skill: OpenSkill, added: Files): Promise<void> {
  const held = new Map(Object.entries(skill.draft.files));
  const names = Object.keys(added);
  const lost = names.filter(
    (name) => held.has(name) && !sameBytes(held.get(name) as Uint8Array, added[name] as Uint8Array),
  );
  if (lost.length > 0 && !(await agreesTo(`The working directory has another ${listOf(lost)}.`, "Replace it"))) return;
  skill.editDraft({ files: { ...skill.draft.files, ...added } }, "replaced");
  const how = skill.isPad && names.length === 1 && `Code reads it with open(${JSON.stringify(names[0])}).`;
  showNotice("good", `Added ${listOf(names)} to the working directory. `, how);
  if (!skill.isPad) reveal(byId("argument-notes")).scrollIntoView({ block: "nearest" });
}
