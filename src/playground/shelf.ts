import { type Files, filesOf, listOf } from "./content.ts";
import { agreesTo } from "./notices.ts";
import { type Change, OpenSkill, OWN, type Work } from "./skill.ts";
import { hasUnsaved, keep, load, onKeptElsewhere } from "./storage.ts";

/** The skills that the page has, each as the user last left it. */
export class Shelf {
  /** The user's own come first. */
  skills: OpenSkill[] = [];
  onChange: (skill: OpenSkill, change: Change) => void = () => {};
  /** Called when a skill is added, replaced or removed. */
  onList: () => void = () => {};

  async fill(): Promise<void> {
    const [{ default: groups }, own, works] = await Promise.all([
      import("./bundled.js"),
      load<Files>("skill"),
      load<Work>("work"),
    ]);
    this.skills = Object.entries(groups).flatMap(([group, folders]) =>
      Object.entries(folders).map(([folder, files]) => this.#make(folder, filesOf(files), group, works.get(folder))),
    );
    for (const [folder, files] of [...own].reverse()) this.#put(folder, files, works.get(`own/${folder}`));

    onKeptElsewhere<Files>("skill", (folder, files) => {
      this.#put(folder, files, this.find(`own/${folder}`)?.work);
      this.onList();
    });
    onKeptElsewhere<Work>("work", (id, work) => {
      const skill = this.find(id);
      if (!skill || !work) return;
      skill.adopt(work);
      this.onChange(skill, "replaced");
    });
    addEventListener("beforeunload", (event) => {
      if (hasUnsaved() && this.skills.some(({ hasWork }) => hasWork)) event.preventDefault();
    });
  }

  find(id: string): OpenSkill | undefined {
    return this.skills.find((skill) => skill.id === id);
  }

  /** Adds one of the user's own. If it is here already its inputs stay, and so do its edits unless the user says. */
  async open(folder: string, files: Files): Promise<OpenSkill> {
    const { work } = new OpenSkill(folder, files, OWN, this.find(`own/${folder}`)?.work);
    const edited = Object.keys(work.edits);
    const question = `You edited ${listOf(edited)} of ${folder} on this page, and the folder's files differ.`;
    const replace = edited.length > 0 && (await agreesTo(question, "Use the folder's files", "Keep my edits"));
    this.#put(folder, files, replace ? { ...work, edits: {} } : work);
    const skill = this.skills[0] as OpenSkill;
    void keep("skill", folder, files);
    void keep("work", skill.id, skill.work);
    return skill;
  }

  async remove({ id, folder, hasWork }: OpenSkill): Promise<void> {
    const question = `Remove ${folder} from this page, with your edits and inputs? Its folder is not touched.`;
    if (hasWork && !(await agreesTo(question, "Remove"))) return;
    this.#put(folder, undefined);
    void keep("skill", folder, undefined);
    void keep("work", id, undefined);
    this.onList();
  }

  #put(folder: string, files: Files | undefined, work?: Work): void {
    const others = this.skills.filter(({ id }) => id !== `own/${folder}`);
    this.skills = files ? [this.#make(folder, files, OWN, work), ...others] : others;
  }

  #make(folder: string, files: Files, group: string, work: Work | undefined): OpenSkill {
    const skill = new OpenSkill(folder, files, group, work);
    skill.onChange = (change) => {
      void keep("work", skill.id, skill.work);
      this.onChange(skill, change);
    };
    return skill;
  }
}
