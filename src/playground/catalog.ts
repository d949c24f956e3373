import { byId, fill, h } from "./dom.ts";
import type { OpenSkill } from "./skill.ts";

export const narrow: MediaQueryList = matchMedia("(max-width: 62rem)");

/** The list of skills, and its filter. */
export function showCatalog(skills: readonly OpenSkill[], current: OpenSkill): void {
  const [list, filter] = [byId<HTMLSelectElement>("skill-list"), byId<HTMLInputElement>("filter")];
  const wanted = narrow.matches ? "" : filter.value.trim().toLowerCase();
  const shown = skills.filter(({ folder, document }) =>
    `${folder} ${document?.description}`.toLowerCase().includes(wanted),
  );
  const options = (label: string): HTMLOptionElement[] =>
    shown.filter(({ group }) => group === label).map(({ folder, id }) => new Option(folder, id));
  const labels = [...new Set(shown.map(({ group }) => group))];
  fill(
    list,
    labels.map((label) => h("optgroup", { label }, ...options(label))),
  );
  if (shown.length === 0) list.append(h("option", { disabled: true }, "No skill matches"));
  Object.assign(list, { size: narrow.matches ? 1 : 20, value: current.id });
  if (list.selectedIndex < 10) list.scrollTop = 0;
}
