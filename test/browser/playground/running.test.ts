import { join } from "node:path";
import { expect, test } from "vitest";
import { wheel } from "../../packages/support.ts";
import { scratchFolder, writeTree } from "../../support.ts";
import {
  cell,
  click,
  downloaded,
  drop,
  editor,
  openTab,
  run,
  runCode,
  runExample,
  runScript,
  shows,
  type,
  usePlayground,
} from "./support.ts";

const { open } = usePlayground();
const disk = scratchFolder();

test("the first screen says what the page is, and its suggestions lead somewhere", async () => {
  const { page } = await open("", { viewport: { width: 1280, height: 720 } });
  await shows(page, "#welcome", "Run the Python scripts of Agent Skills");
  await shows(page, "#result", '"score": 82');
  expect(await page.evaluate("document.documentElement.scrollHeight")).toBe(720);
  await page.getByRole("link", { name: "Write your own Python" }).click();
  await shows(page, "h1", "scratch-pad");
  await run(page);
  await shows(page, cell(1), "mean: 108");
  await click(page, "Hide");
  expect(await page.isVisible("#welcome")).toBe(false);
  await click(page, "What is this?");
  await page.getByRole("link", { name: "See what the sandbox refuses" }).click();
  await shows(page, "h1", "sandbox-tour");
});

test("a skill is chosen, edited and run by keyboard, and an old result says that it is old", async () => {
  const { page } = await open();
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.getByRole("searchbox").pressSequentially("email-subject-sc");
  await press("Tab", "ArrowDown");
  await shows(page, "h1", "email-subject-scorer");
  await type(page, "Arguments", '{"subject": "Hi"}');
  await run(page);
  await shows(page, "#result", '"score": ');
  const current = async () => [await page.isVisible("#replay"), await page.isVisible("#stale")];
  expect(await current()).toEqual([true, false]);
  await page.keyboard.insertText(" ");
  expect(await current()).toEqual([false, true]);
  await run(page);
  await expect.poll(current).toEqual([true, false]);

  await page.getByRole("tab", { name: "Input" }).press("ArrowRight");
  await press("Tab", "Tab", "Tab", "ControlOrMeta+a");
  await page.keyboard.insertText("1 / 0");
  expect(await current()).toEqual([false, true]);
  await press("Tab", "Enter");
  await shows(page, "#result", "ZeroDivisionError");
});

test("shows refusals, replays, and downloads a written file", async () => {
  const { page } = await open("#sandbox-tour");
  await shows(page, "#verdict", "Refusedexit code 0");
  await shows(page, "#result", "its result may be wrong");
  await shows(page, "#result", "tried to use the network, start a process (git), and write to its own folder");

  await runExample(page, "replay time and chance");
  await shows(page, "#result", "dice");
  const first = await editor(page, "Output").textContent();
  await click(page, "Replay");
  await shows(page, "#result", "the same, byte for byte");
  expect(await editor(page, "Output").textContent()).toBe(first);

  await runExample(page, "files in and out");
  expect(await downloaded(page, "Download report.md")).toContain("- north: 160\n");
});

test("output shows as it comes and outlives Stop, with no flush and no line end", async () => {
  const { page } = await open("#scratch-pad");
  await runCode(page, "import itertools\nprint('so', 'far', end='')\nsum(itertools.repeat(0))");
  await shows(page, ".live", "so far");
  await shows(page, `${cell(1)} .status`, "Running");
  await click(page, "Stop");
  await shows(page, `${cell(1)} .status`, "Stopped");
  expect(await editor(page, "Output").textContent()).toBe("so far");
  await shows(page, cell(1), "The cell was undone");
  await runCode(page, "import random\nprint(random.random())");
  await shows(page, `${cell(1)} .status`, "Succeeded");
  const first = await editor(page, "Output").textContent();
  await run(page);
  await expect.poll(() => editor(page, "Output").textContent()).not.toBe(first);
});

test("Format JSON changes only white space, and a written picture is drawn", async () => {
  const { page } = await open();
  await runScript(page, `print('{"b":1.0,"10":1e2,"2":[],"b":"\\\\u00e9"}')`);
  await shows(page, "[aria-label=Output]", '{  "b": 1.0,  "10": 1e2,  "2": [],  "b": "\\u00e9"}');
  const gif = "R0lGODlhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs=";
  await runScript(page, `import base64\nopen("red.gif", "wb").write(base64.b64decode("${gif}"))`);
  const pixel = () =>
    page
      .getByRole("img", { name: "red.gif" })
      .evaluate((canvas) => [...canvas.getContext("2d").getImageData(0, 0, 1, 1).data]);
  await expect.poll(pixel).toEqual([255, 0, 0, 255]);
});

test("errors are in the page's own words, and lead to their place", async () => {
  const { page } = await open();
  const says = async (text: string) => {
    await shows(page, "#result .note", text);
    expect(await page.textContent("#outcome")).not.toMatch(
      /timeoutMs|limits\.|onRefusal|allowProcess|"args|"packages"/,
    );
  };
  await runScript(page, "def f():\n    return {}['key']\nf()");
  await says("KeyError: 'key'\nscripts/score_lead.py, line 2return {}['key']");
  await runScript(page, "import yaml");
  await says("could not import yaml. Drop the wheel (.whl) of pyyaml");
  await runScript(page, "bytearray(1100 << 20)");
  await says("the 1024 MiB of memory");
  await runScript(page, "print('x' * (17 << 20))");
  await says("may print 16 MiB");

  await openTab(page, "Input");
  await page.getByRole("radio", { name: "Command line" }).check();
  await type(page, "Arguments", "'open");
  await run(page);
  await says("not valid shell syntax");
  await page.getByRole("radio", { name: "JSON" }).check();
  await type(page, "Arguments", '{\n"a": 1\n"b": 2}');
  await run(page);
  await says("At line 3, column 1: a comma should come before this");
  await click(page, "Show me");
  await page.keyboard.insertText(",");
  await page.getByText("Standard input, clock and limits").click();
  for (const [field, value, words] of [
    ["#now", "2025-02-30", "The clock must start"],
    ["#seed", "1.5", "The seed must be"],
    ["#timeout", "121", "at most 120"],
  ]) {
    await page.fill(field, value);
    await run(page);
    await says(words);
    await page.fill(field, "");
  }
  await page.fill("#timeout", "0.2");
  await runScript(page, "while True: pass");
  await says("did not finish in 0.2 s");
  await click(page, "raise the time limit");
  expect(await page.evaluate("document.activeElement.id")).toBe("timeout");
});

test("an own skill opens on its script, Run follows the editor, and a traceback leads to its line", async () => {
  const { page } = await open();
  const folder = writeTree(join(disk, "tool"), {
    "SKILL.md": "---\nname: another-name\ndescription: A tool.\n---\nRun `scripts/work.py`.",
    "scripts/__init__.py": "",
    "scripts/also.py": "print('also')",
    "scripts/helper.py": `${"\n".repeat(200)}def half(n):\n    return n / 0\n`,
    "scripts/work.py": "from .helper import half\nprint(half(4))",
  });
  await drop(page, folder);
  await shows(page, "#run", "Run work.py");
  await run(page);
  await click(page, "scripts/helper.py, line 202");
  expect(await page.textContent("#source .cm-activeLine")).toBe("    return n / 0");
  await shows(page, "#not-run", "Run starts scripts/work.py, not this file");
  await page.keyboard.insertText("return n / 2 #");
  await run(page);
  await shows(page, "[aria-label=Output]", "2.0");

  await page.selectOption("#file", "scripts/also.py");
  await shows(page, "#run", "Run also.py");
  expect(await page.isVisible("#not-run")).toBe(false);
  await run(page);
  await shows(page, "[aria-label=Output]", "also");

  await page.selectOption("#skill-list", "scratch-pad");
  await page.selectOption("#uses", "own/tool");
  await runCode(page, "from helper import half\nprint(half(9))");
  await shows(page, "[aria-label=Output]", "4.5");
});

test("a dropped data file is an input, and a dropped wheel can be imported until it is removed", async () => {
  const { page } = await open("#scratch-pad");
  const wheels = { ...wheel("greeter"), ...wheel("native", { tag: "cp314-cp314-win_amd64" }) };
  const folder = writeTree(join(disk, "drops"), { "a b.csv": "x,y", "data/deep.txt": "deep", ...wheels });
  const [good, foreign] = Object.keys(wheels).map((name) => join(folder, name));
  await drop(page, foreign);
  await shows(page, "#notice", "is for another platform");
  await drop(page, join(folder, "a b.csv"), join(folder, "data"), good);
  await shows(page, "#notice", "Added greeter 1.0");
  await runCode(page, "import greeter\nprint(greeter.version, open('a b.csv').read(), open('data/deep.txt').read())");
  await shows(page, "[aria-label=Output]", "1.0 x,y deep");
  expect(await page.isVisible("#notice")).toBe(false);

  await page.reload();
  await shows(page, "#package-count", "greeter");
  await click(page, "Run all");
  await shows(page, "[aria-label=Output]", "1.0 x,y deep");
  await openTab(page, "Input");
  await page.click("#package-count");
  await click(page, "Remove greeter");
  await run(page);
  await shows(page, cell(1), "Needs a package");
});

test("a dropped skill runs, and none of its text becomes HTML", async () => {
  const markup = "<img src=x id=injected>";
  const body = `# ${markup}\n\n${markup}\n\n[link](javascript:void(0)) ![picture](picture.png)\n\n| a |\n|-|\n| ${markup} |`;
  const folder = writeTree(join(disk, "mine"), {
    "skill.md": `\ufeff---\nname: mine\ndescription: ${markup}\n---\n${body}`.replaceAll("\n", "\r\n"),
    "scripts/main.py": `import package\nprint(package.TEXT)\nopen(package.TEXT, "w").write(package.TEXT)\nraise OSError("${markup}")`,
    "venv/lib/python3.14/site-packages/package.py": `TEXT = "${markup}"`,
    "examples.json": `\ufeff[{ "name": "${markup}", "script": "main.py" }]`,
  });
  const { page } = await open();
  await drop(page, folder);
  await shows(page, "#skill-description", markup);
  await shows(page, "#example", markup);
  await run(page);
  await shows(page, "[aria-label=Output]", markup);
  await shows(page, "#result .note", `OSError: ${markup}`);
  await shows(page, "#instructions td", markup);
  expect(await page.locator("main img:not(.cm-widgetBuffer), main a, #injected").count()).toBe(0);
});

test("a picked folder may hold several skills, broken ones, or none", async () => {
  const { page } = await open();
  await page.setInputFiles("#folder", writeTree(join(disk, "none"), { "notes.txt": "" }));
  await shows(page, "#notice", "No folder there has a SKILL.md");
  await click(page, "Dismiss");
  expect(await page.isVisible("#notice")).toBe(false);
  const several = {
    "a/SKILL.md": "No front matter.",
    "a/examples.json": "[\n{",
    "b/SKILL.md": "",
    "b/x.py": "print(6 * 7)",
  };
  await page.setInputFiles("#folder", writeTree(join(disk, "several"), several));
  await page.selectOption("#skill-list", "own/a");
  for (const text of ["no YAML front matter", "examples.json: line 2", "nothing to run"])
    await shows(page, "#skill-notes", text);
  await page.selectOption("#skill-list", "own/b");
  await click(page, "Run x.py");
  await shows(page, "#result", "42");
});

test("fits a small phone, in the dark", async () => {
  const phone = { viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true, colorScheme: "dark" } as const;
  const { page } = await open("#data-pruner", phone);
  for (const name of ["Input", "Script", "Instructions"]) {
    await page.getByRole("tab", { name }).tap();
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);
  }
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(16, 20, 19)");
});
