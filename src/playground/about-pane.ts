import { byId, fill, h, note } from "./dom.ts";
import { renderMarkdown } from "./markdown.ts";
import { type OpenSkill, OWN } from "./skill.ts";

/** What a skill's SKILL.md says, and what is wrong with it. */
export function showAbout(skill: OpenSkill): void {
  const { name = skill.folder, description = "", compatibility, body = "" } = skill.document ?? {};
  document.title = `${name} · skillcell playground`;
  byId("skill-name").textContent = name;
  byId("skill-description").textContent = description;
  byId("remove-skill").hidden = skill.group !== OWN;
  const limits = "On this page there is no network and no command line: to add a package, drop its wheel here.";
  const needs = compatibility ?? ("requirements.txt" in skill.files && "It has a requirements.txt.");
  fill(byId("skill-notes"), [
    needs &&
      note("warn", ...needs.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part)), ` ${limits}`),
    skill.draft.path === "" && note("warn", "This skill has no Python script, so there is nothing to run."),
    ...skill.diagnostics.map(({ severity, message, line }) =>
      note(severity === "error" ? "bad" : "warn", message, line !== undefined && ` (line ${line})`),
    ),
  ]);
  fill(byId("instructions"), renderMarkdown(body)).scrollTop = 0;
}
