import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { BrowserContextOptions, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { packagePath } from "../../../src/paths.ts";
import { scratchFolder } from "../../support.ts";
import { serve } from "../site.ts";
import { useChromium } from "../support.ts";

export const buildPlayground = (folder: string) =>
  execFileSync(process.execPath, ["--import", "tsx", "src/build/playground.ts", folder], { cwd: packagePath("") });

/** A build of the playground for the calling file's tests. An uncaught error in a page fails its test. */
export function usePlayground() {
  const built = scratchFolder();
  const newPage = useChromium(async () => buildPlayground(built));
  async function prepare(options?: BrowserContextOptions) {
    const site = await serve(built);
    onTestFinished(site.close);
    const page = await newPage(options);
    const errors = [];
    page.context().on("weberror", (error) => errors.push(error.error()));
    onTestFinished(() => expect(errors).toEqual([]));
    return { page, site };
  }
  async function open(hash = "", options?: BrowserContextOptions) {
    const { page, site } = await prepare(options);
    await page.goto(site.url + hash);
    await shows(page, ...(hash === "#scratch-pad" ? [cell(3), "Succeeded"] : ["#verdict", "exit code"]));
    return { page, site };
  }
  return { built, prepare, open };
}

export const shows = (page: Page, selector: string, text: string) =>
  expect.poll(() => page.locator(selector).allTextContents().then(String)).toContain(text);

export const cell = (position: number) => `[aria-label="Cell ${position}"]`;
export const click = (page: Page, name: string | RegExp) => page.getByRole("button", { name }).first().click();
export const run = (page: Page) => page.keyboard.press("ControlOrMeta+Enter");
export const editor = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true }).first();
export const openTab = (page: Page, name: string) => page.getByRole("tab", { name }).click();

export async function type(page: Page, name: string, text: string) {
  await editor(page, name).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

/** Replaces the code of one of the scratch pad's cells, and runs it. */
export async function runCode(page: Page, code: string, position = 1) {
  await openTab(page, "Code");
  await page.locator(`${cell(position)} [aria-label=Code]`).press("ControlOrMeta+a");
  await page.keyboard.insertText(code);
  await run(page);
}

export async function runExample(page: Page, name: string) {
  await page.getByRole("combobox", { name: "Example" }).selectOption({ label: name });
  await page.click("#run");
}

/** Drops files or folders from the disk, as a file manager does. */
export async function drop(page: Page, ...files: string[]) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const)
    await session.send("Input.dispatchDragEvent", { type, x: 400, y: 400, data });
}

export async function downloaded(page: Page, name: string) {
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name, exact: true }).click();
  return readFileSync(await (await saving).path(), "utf8");
}

/** Replaces the chosen skill's script, and runs it. */
export async function runScript(page: Page, code: string) {
  await openTab(page, "Script");
  await type(page, "Source", code);
  await run(page);
}
