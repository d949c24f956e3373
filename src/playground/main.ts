import { isSkillFile } from "../files/skill-layout.ts";
import { showAbout } from "./about-pane.ts";
import { narrow, showCatalog } from "./catalog.ts";
import { listOf } from "./content.ts";
import { Controls } from "./controls.ts";
import { byId, link } from "./dom.ts";
import { addInputs, showInput } from "./input-pane.ts";
import { NotebookPane } from "./notebook-pane.ts";
import { clearNotice, showNotice } from "./notices.ts";
import { acceptFiles } from "./opening.ts";
import { Python } from "./python.ts";
import { Shelf } from "./shelf.ts";
import { type Change, type OpenSkill, OWN, SCRATCH_PAD } from "./skill.ts";
import { showSource } from "./source-pane.ts";
import { keep, load } from "./storage.ts";
import { reveal, setUpTabs } from "./tabs.ts";

const python = new Python();
const controls = new Controls(python);
const shelf = new Shelf();
const list = byId<HTMLSelectElement>("skill-list");
let current: OpenSkill;
let notebook: NotebookPane;
/** The script that the Run button names. */
let aimedAt: string;

function show(change: Change): void {
  const { draft, work } = current;
  const edited = byId<HTMLSelectElement>("file").value;
  const typedIn = (isIt: boolean): boolean => isIt && !byId("source").hidden;
  if (change !== "typed") showSource(current);
  if (change !== "typed" || typedIn(isSkillFile(edited) || edited === "examples.json")) {
    showAbout(current);
    showInput(current, shelf.skills);
  }
  if (change === "chosen" || aimedAt !== draft.path) controls.aimAt(current);
  else controls.outdate();
  if (current.isPad) notebook.show();
  aimedAt = draft.path;
  byId<HTMLButtonElement>("revert").disabled = Object.keys(work.edits).length === 0;
  byId<HTMLButtonElement>("reset-input").disabled = !work.drafts.has(current.key);
}

function choose(id: string): void {
  const wasPad = current?.isPad;
  current = shelf.find(id) ?? (shelf.skills.find(({ group }) => group !== OWN) as OpenSkill);
  if (!current.isPad) notebook.stop();
  list.value = current.id;
  history.replaceState(null, "", `#${encodeURI(current.id)}`);
  document.body.classList.toggle("pad", current.isPad);
  byId("tab-source").textContent = current.isPad ? "Code" : "Script";
  if (current.isPad || wasPad) reveal(byId(current.isPad ? "source" : "input"));
  show("chosen");
}

function chooseFromAddress(): void {
  choose(shelf.skills.find(({ id }) => `#${encodeURI(id)}` === location.hash)?.id ?? "");
}

async function run(): Promise<unknown> {
  if (current.isPad) return notebook.run();
  if (current.draft.path === "") return;
  clearNotice();
  const running = controls.run(current);
  const scroll = (): unknown => narrow.matches && byId("outcome").scrollIntoView({ block: "nearest" });
  scroll();
  await running;
  scroll();
}

function showWelcome(shown: boolean): void {
  byId("welcome").hidden = !shown;
  byId("about").hidden = shown;
}

function listen(): void {
  const showList = (): void => showCatalog(shelf.skills, current);
  shelf.onChange = (skill, change) => skill === current && show(change);
  shelf.onList = () => {
    if (shelf.find(current.id) !== current) choose(current.id);
    showList();
  };
  python.onChange = () => {
    controls.outdate();
    notebook.show();
  };
  list.onchange = () => {
    clearNotice();
    choose(list.value);
  };
  byId("filter").oninput = narrow.onchange = showList;
  byId("run").onclick = () => (controls.busy ? controls.stop() : run());
  byId("remove-skill").onclick = () => shelf.remove(current);
  byId("try-folder").onclick = () => byId("folder").click();
  for (const id of ["about", "hide-welcome"]) {
    byId(id).onclick = () => {
      showWelcome(id === "about");
      byId(id === "about" ? "hide-welcome" : "about").focus();
      void keep("page", "welcome", id === "about");
    };
  }
  addEventListener("hashchange", () => {
    clearNotice();
    chooseFromAddress();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog")) return;
    event.preventDefault();
    void run();
  });
  acceptFiles({
    async skills(found) {
      const again = found.flatMap(([folder]) => (shelf.find(`own/${folder}`) ? folder : []));
      const opened: OpenSkill[] = [];
      for (const [folder, files] of found.toReversed()) opened.unshift(await shelf.open(folder, files));
      byId<HTMLInputElement>("filter").value = "";
      choose(opened[0]?.id ?? "");
      showList();
      if (again.length > 0)
        showNotice("good", `Replaced the earlier ${listOf(again)}, which had the same folder name.`);
    },
    wheels: (wheels) => python.addWheels(wheels),
    inputs: (files) => addInputs(current, files),
  });
}

setUpTabs();
if (/Mac|iP/.test(navigator.platform)) byId("modifier").textContent = "⌘";
// A run that needs Python says so if it did not load.
python.runner().catch(() => {});
void load<boolean>("page").then((page) => showWelcome(page.get("welcome") ?? true));
shelf.fill().then(
  () => {
    notebook = new NotebookPane(shelf.find(SCRATCH_PAD) as OpenSkill, python, (id) => shelf.find(id));
    chooseFromAddress();
    showCatalog(shelf.skills, current);
    listen();
    // A first visit shows a result at once. The user's own code waits to be asked.
    if (current.group === OWN || current.hasWork || !current.draft.path) return;
    void (current.isPad ? notebook.run() : controls.run(current));
  },
  () => {
    byId("skill-name").textContent = "The skills did not load";
    showNotice(
      "bad",
      "Check your connection, then ",
      link("reload the page", () => location.reload()),
      ".",
    );
  },
);
