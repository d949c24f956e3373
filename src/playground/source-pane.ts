import { listOf } from "./content.ts";
import { byId, download, fill, link } from "./dom.ts";
import { editBytes, focusOn } from "./editor.ts";
import { agreesTo } from "./notices.ts";
import { isPython, ownPaths } from "./scripts.ts";
import type { OpenSkill } from "./skill.ts";
import { reveal } from "./tabs.ts";

/** Shows one of the skill's files to edit: the one that runs, unless the user has gone to another. */
export function showSource(skill: OpenSkill): void {
  const paths = ownPaths(skill.files);
  const runs = skill.draft.path;
  const name = [skill.viewed, runs].find((path) => path && paths.includes(path)) ?? (paths[0] as string);
  const select = fill(
    byId<HTMLSelectElement>("file"),
    paths.map((path) => new Option(path, path)),
  );
  select.value = name;
  select.onchange = () => {
    skill.viewed = select.value;
    if (skill.scripts.includes(select.value) && select.value !== runs) skill.chooseScript(select.value);
    else showSource(skill);
  };
  const aside = [
    runs && `Run starts ${runs}, not this file. `,
    isPython(name) && link("Run this one instead", () => skill.chooseScript(name)),
  ];
  fill(byId("not-run"), aside).hidden = name === runs || !aside.some(Boolean);

  byId("save-file").onclick = () => download(name, skill.files[name] as Uint8Array);
  byId("revert").onclick = async () => {
    const edited = skill.isPad ? "the scratch pad" : listOf(Object.keys(skill.work.edits));
    if (!(await agreesTo(`Undo your edits to ${edited}? They cannot be brought back.`, "Undo the edits"))) return;
    skill.setWork({ edits: {} }, "replaced");
    focusOn(byId(skill.isPad ? "cells" : "source-editor"));
  };
  if (skill.isPad) return;
  const onChange = (bytes: Uint8Array): void => skill.editFile(name, bytes);
  editBytes(skill.files[name] as Uint8Array, { label: "Source", name }, onChange, byId("source-editor"));
}

/** What runs stays as it is, so that Run tries the same thing again once the line is put right. */
export function showLine(skill: OpenSkill, path: string, line: number): void {
  const editor = reveal(byId("source-editor"));
  // Drawing it again would lose its undo history.
  if (byId<HTMLSelectElement>("file").value !== path) {
    skill.viewed = path;
    showSource(skill);
  }
  focusOn(editor, { line });
}
