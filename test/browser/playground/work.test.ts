import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, writeTree } from "../../support.ts";
import { click, downloaded, drop, editor, openTab, run, shows, type, usePlayground } from "./support.ts";

const { open, prepare } = usePlayground();
const disk = scratchFolder();
const SKILL = "---\nname: mine\ndescription: Mine.\n---\n";
const source = "[aria-label=Source]";

test("edits outlive a change of example, a change of skill and a reload, and are undone only when the user agrees", async () => {
  const { page } = await open("#sandbox-tour");
  const choose = (label: string) => page.selectOption("#example", { label });
  await choose("files in and out");
  await type(page, "sales.csv", "region,amount\neast,7");
  await openTab(page, "Script");
  await page.keyboard.press("Tab");
  await editor(page, "Source").press("ControlOrMeta+End");
  await page.keyboard.insertText("print('edited')");
  await openTab(page, "Input");
  await choose("what is refused");
  await page.selectOption("#skill-list", "data-pruner");
  await page.selectOption("#skill-list", "sandbox-tour");
  await choose("files in and out");
  await run(page);
  await shows(page, "#result", "- east: 7");

  await page.reload();
  await click(page, "Run report.py");
  await shows(page, "#result", "with 1 regions.edited");

  await openTab(page, "Script");
  await click(page, "Undo all edits");
  await shows(page, "dialog", "scripts/report.py");
  await page.keyboard.press("Escape");
  await shows(page, source, "print('edited')");
  await click(page, "Undo all edits");
  await click(page, "Undo the edits");
  await expect.poll(() => page.textContent(source)).not.toContain("print('edited')");
  await openTab(page, "Input");
  await click(page, "Remove sales.csv");
  await click(page, "Cancel");
  await shows(page, "#input-files", "east,7");
  await click(page, "Reset input");
  await click(page, "Reset the input");
  await shows(page, "#input-files", "north,120");
});

test("an own skill is kept, and opening its folder again asks about edits", async () => {
  const { page } = await open();
  const write = (text: string) => writeTree(join(disk, "mine"), { "SKILL.md": SKILL, "scripts/main.py": text });
  await drop(page, write("print('disk')"));
  await shows(page, "h1", "mine");
  await type(page, "Arguments", "--kept");
  await openTab(page, "Script");
  await type(page, "Source", "print('page')");
  await drop(page, write("print('newer')"));
  await click(page, "Keep my edits");
  await run(page);
  await shows(page, "[aria-label=Output]", "page");

  await page.reload();
  await shows(page, source, "print('page')");
  await drop(page, write("print('newer')"));
  await click(page, "Use the folder's files");
  await shows(page, source, "print('newer')");
  await shows(page, "#arguments", "--kept");

  await click(page, "Remove from this page");
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await shows(page, "#skill-name", "lead-scoring-engine");
  await run(page);
  await shows(page, "#verdict", "Succeeded");
  await page.reload();
  await shows(page, "#skill-name", "lead-scoring-engine");
  expect(await page.locator("option[value='own/mine']").count()).toBe(0);
});

test("an edit keeps a file's byte order mark and line ends", async () => {
  const { page } = await open();
  const script = "\ufeffimport sys\r\nprint(open('in.csv', 'rb').read(), sys.stdin.buffer.read())\r\n";
  const example = { name: "crlf", script: "main.py", files: { "in.csv": "a\r\nb\nc\r\n" }, stdin: "x\r\n" };
  const files = { "SKILL.md": SKILL, "scripts/main.py": script, "examples.json": JSON.stringify([example]) };
  await drop(page, writeTree(join(disk, "ends"), files));
  const prepend = async (name: string, text: string) => {
    await editor(page, name).press("ControlOrMeta+Home");
    await page.keyboard.insertText(text);
  };
  await prepend("in.csv", "new\n");
  await prepend("Standard input", "y\n");
  await openTab(page, "Script");
  await prepend("Source", "# new\n");
  await run(page);
  await shows(page, "[aria-label=Output]", String.raw`b'new\r\na\r\nb\nc\r\n' b'y\r\nx\r\n'`);
  expect(await downloaded(page, "Download")).toBe(script.replace("import", "# new\r\nimport"));
});

test("a second tab follows the first, so neither writes over the other", async () => {
  const { page, site } = await open("#scratch-pad");
  const second = await page.context().newPage();
  await second.goto(`${site.url}#scratch-pad`);
  await shows(second, "#cells", "statistics");
  await type(page, "Code", "print('first')");
  await shows(second, "#cells", "print('first')");
});

test("a browser that keeps nothing says so, and asks before the page is left", async () => {
  const { page, site } = await prepare();
  await page.addInitScript(() => {
    indexedDB.open = () => {
      throw new DOMException("Storage is turned off", "SecurityError");
    };
  });
  await page.goto(`${site.url}#scratch-pad`);
  await type(page, "Code", "print('mine')");
  await page.waitForSelector("#not-kept");
  const asking = page.waitForEvent("dialog");
  await page.evaluate("setTimeout(() => location.reload())");
  const dialog = await asking;
  expect(dialog.type()).toBe("beforeunload");
  await dialog.dismiss();
  await run(page);
  await shows(page, "[aria-label=Output]", "mine");
});
