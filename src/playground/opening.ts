/** Reads what the user picks or drops: skills, wheels and input files. Nothing is uploaded. */

import { skillsIn } from "skillcell/browser";
import { isSkillFile, TOOLING_FOLDERS } from "../files/skill-layout.ts";
import { type Files, listOf } from "./content.ts";
import { byId } from "./dom.ts";
import { clearNotice, showNotice } from "./notices.ts";

const MAX_BYTES = 64 * 1024 * 1024;
const MAX_FILES = 10_000;
const tooLarge = (): Error => new Error("That is more than 64 MiB or 10,000 files. Choose less.");

/** A venv is kept, since its pure-Python packages can be imported. */
const isSkipped = (name: string): boolean => TOOLING_FOLDERS.has(name) && !name.endsWith("venv");

type Listing = [path: string, file: File][];

export interface Receivers {
  skills(skills: [folder: string, files: Files][]): Promise<void>;
  wheels(wheels: File[]): Promise<void>;
  inputs(files: Files): Promise<void>;
}

function checkSize(listed: Listing): void {
  if (listed.length > MAX_FILES || listed.reduce((sum, [, { size }]) => sum + size, 0) > MAX_BYTES) throw tooLarge();
}

async function readFiles(listed: Listing): Promise<Files> {
  checkSize(listed);
  const read = async ([path, file]: Listing[number]) => [path, new Uint8Array(await file.arrayBuffer())] as const;
  return Object.fromEntries(await Promise.all(listed.map(read)));
}

async function listDropped({ items }: DataTransfer): Promise<Listing> {
  const found: Listing = [];
  const queue: FileSystemEntry[] = [];
  // The items can be read only until the first `await`.
  for (const item of items) {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) queue.push(entry);
    else if (file) found.push([file.name, file]);
  }
  for (const entry of queue) {
    if (queue.length > 2 * MAX_FILES) throw tooLarge();
    if (isSkipped(entry.name)) continue;
    if (entry.isFile) {
      found.push([
        entry.fullPath.slice(1),
        await new Promise<File>((...to) => (entry as FileSystemFileEntry).file(...to)),
      ]);
      continue;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const next = (): Promise<FileSystemEntry[]> => new Promise((...to) => reader.readEntries(...to));
    for (let batch = await next(); batch.length > 0; batch = await next()) queue.push(...batch);
  }
  return found;
}

/** Says whether there were any. */
async function openSkills(listed: Listing, receivers: Receivers): Promise<boolean> {
  const tree = Object.fromEntries(listed.filter(([path]) => !path.split("/").some(isSkipped)));
  const found = Object.entries(skillsIn(tree)).map(([folder, files]) => [folder, Object.entries(files)] as const);
  if (found.length === 0) return false;
  checkSize(found.flatMap(([, files]) => files));
  await receivers.skills(await Promise.all(found.map(async ([folder, files]) => [folder, await readFiles(files)])));
  const [opened, names] = [
    new Set(found.flatMap(([, files]) => files.map(([, file]) => file))),
    found.map(([name]) => name),
  ];
  const namesakes = Object.entries(tree).flatMap(([path, file]) => {
    const folders = path.split("/").slice(0, -1);
    return isSkillFile(file.name) && !opened.has(file) && names.includes(folders.at(-1) ?? "") ? folders.join("/") : [];
  });
  if (namesakes.length > 0)
    showNotice(
      "warn",
      `Not opened: ${listOf(namesakes)}. Another skill there has the same folder name. Rename one to have both.`,
    );
  return true;
}

/** Files that lie beside the skills in a dropped folder, such as a repository's README, are no input. */
async function sortDropped(listed: Listing, receivers: Receivers): Promise<void> {
  if (listed.length === 0) throw new Error("There are no files in it.");
  const rest = (await openSkills(listed, receivers)) ? listed.filter(([path]) => !path.includes("/")) : listed;
  const isWheel = ([path]: Listing[number]): boolean => /\.whl$/i.test(path);
  const [wheels, inputs] = [rest.filter(isWheel), rest.filter((file) => !isWheel(file))];
  // A package folder has its lock beside its wheels.
  const data = inputs.filter(([path]) => wheels.length === 0 || !path.endsWith("/pylock.toml"));
  if (data.length > 0) await receivers.inputs(await readFiles(data));
  if (wheels.length > 0) await receivers.wheels(wheels.map(([, file]) => file));
}

async function attempt(failure: string, work: () => Promise<void>): Promise<void> {
  clearNotice();
  await work().catch((error: Error) => showNotice("bad", `${failure} ${error.message}`));
}

function onPick(buttonId: string, pickerId: string, failure: string, take: (listed: Listing) => Promise<void>): void {
  const picker = byId<HTMLInputElement>(pickerId);
  byId(buttonId).onclick = () => picker.click();
  picker.onchange = () => {
    const listed: Listing = Array.from(picker.files ?? [], (file) => [file.webkitRelativePath || file.name, file]);
    picker.value = "";
    void attempt(failure, () => take(listed));
  };
}

export function acceptFiles(receivers: Receivers): void {
  onPick("open-folder", "folder", "The folder was not opened.", async (listed) => {
    if (!(await openSkills(listed, receivers)))
      throw new Error("No folder there has a SKILL.md. Choose a skill's whole folder.");
  });
  onPick("add-files", "files", "The files were not added.", async (listed) =>
    receivers.inputs(await readFiles(listed)),
  );
  onPick("add-wheels", "wheels", "Nothing was added.", (listed) => receivers.wheels(listed.map(([, file]) => file)));

  const onDrag = (event: DragEvent): void => {
    const { dataTransfer } = event;
    if (!dataTransfer?.types.includes("Files")) return;
    // Or else the browser would leave the page for the file, or an editor would paste it.
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dragging", event.type === "dragover");
    if (event.type !== "drop") return;
    void attempt("That could not be added.", async () => sortDropped(await listDropped(dataTransfer), receivers));
  };
  for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, { capture: true });
}
