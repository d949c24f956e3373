import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, writeTree } from "../../support.ts";
import { click, drop, openTab, run, runExample, runScript, shows, type, usePlayground } from "./support.ts";

const { open } = usePlayground();
const disk = scratchFolder();
const SKILL = "---\nname: mine\ndescription: Mine.\n---\n";
const output = "[aria-label=Output]";

test("a changed input follows its script through an edit and a new name, and its words and seed are in sight", async () => {
  const { page } = await open();
  const files = { "SKILL.md": SKILL, "scripts/main.py": "print(1)", "scripts/util.py": "def f(): pass\nx = 42" };
  const folder = writeTree(join(disk, "mine"), files);
  await drop(page, folder);
  await page.selectOption("#script", "scripts/main.py");
  await type(page, "Arguments", String.raw`--color #ff0000 C:\data`);
  expect(await page.locator(".words code").allTextContents()).toEqual(["--color", "#ff0000", "C:\\data"]);
  await page.getByText("Standard input, clock and limits").click();
  await page.fill("#seed", "7");
  await runScript(page, "import sys\nfrom scripts.util import x\nprint(x, *sys.argv[1:])");
  await shows(page, output, "42 --color #ff0000 C:\\data");

  renameSync(join(folder, "scripts/main.py"), join(folder, "scripts/start.py"));
  await click(page, "Undo all edits");
  await click(page, "Undo the edits");
  await drop(page, writeTree(folder, { "scripts/start.py": "import sys, util\nprint('renamed', sys.argv[1])" }));
  await shows(page, "#notice", "Replaced the earlier mine");
  await click(page, "Run start.py");
  await shows(page, output, "renamed --color");
  await page.reload();
  await shows(page, "#run", "start.py");
  expect([await page.isVisible("#seed"), await page.inputValue("#seed")]).toEqual([true, "7"]);
});

test("of two skill folders with one name, the one that is left out is named", async () => {
  const { page } = await open();
  await drop(page, writeTree(join(disk, "both"), { "pdf/SKILL.md": SKILL, "old/pdf/SKILL.md": SKILL }));
  await shows(page, "#notice", "Not opened: both/old/pdf.");
});

test("an added file is offered in place of the sample, and written files are a click away", async () => {
  const { page } = await open("#sandbox-tour", { viewport: { width: 1280, height: 720 } });
  await runExample(page, "files in and out");
  await drop(page, join(writeTree(disk, { "my sales.csv": "region,amount\nmoon,3" }), "my sales.csv"));
  await click(page, "Use it in place of sales.csv");
  expect(await page.locator(".words code").allTextContents()).toEqual(["my sales.csv"]);
  await run(page);
  await shows(page, "#result", "- moon: 3");

  await runScript(page, "import sys\nfor to in sys.stdout, sys.stderr: print('x\\n' * 99, file=to)\nopen('late', 'w')");
  await shows(page, "#result", "late");
  await click(page, "1 file written");
  const [file, pane] = await Promise.all([".written", "#result"].map((one) => page.locator(one).boundingBox()));
  expect(file.y + file.height).toBeLessThan(pane.y + pane.height);
});

test("a script's displays are shown, and input(), its own assets, sleep and Stop each get a hint", async () => {
  const { page } = await open();
  await drop(page, writeTree(join(disk, "hints"), { "SKILL.md": SKILL, "scripts/a.py": "", "assets/in.txt": "own" }));
  await shows(page, "#run", "a.py");
  await runScript(page, "from IPython.display import *\ndisplay(Markdown('**bold**'))");
  await shows(page, "#result strong", "bold");
  await runScript(page, "import time\ntime.sleep(60)");
  await shows(page, "#result", "sleep() does not wait");
  await runScript(page, "open('assets/in.txt')");
  await shows(page, "#result", "Name it as /skills/mine/assets/in.txt");
  await runScript(page, "print(open('/skills/mine/assets/in.txt').read())");
  await shows(page, output, "own");
  await runScript(page, "open('lost', 'w').close()\nany(iter(int, 1))");
  await click(page, "Stop");
  await shows(page, "#result", "If the script had written any files, they are not kept");
  await runScript(page, "import sys\nprint(input(), open(sys.argv[1]).read())");
  await page.locator("#result").getByRole("button", { name: "Standard input" }).click();
  await page.keyboard.insertText("typed");
  await openTab(page, "Input");
  await type(page, "Arguments", "assets/in.txt");
  await run(page);
  await shows(page, output, "typed own");
  await shows(page, "#result", "has no assets/in.txt, so the script got the skill's own");
});
