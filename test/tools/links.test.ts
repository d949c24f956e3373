import { expect, test } from "vitest";
import { open } from "./support.ts";

const files = {
  "d/a.txt": "one\n",
  "to-a": { link: "d/a.txt" },
  "to-d": { link: "/work/d" },
  loop: { link: "loop" },
  "/tmp/in/to-a": { link: "../../work/to-a" },
};

test("a workspace's links last through sandbox runs, and are not among its files", async () => {
  const session = open({ files });
  const shown = await session.bash(`python -c "import os; print(os.readlink('to-a'), open('/tmp/in/to-a').read())"`);
  expect(shown.text).toBe("d/a.txt one");
  expect(session.workspace.links.size).toBe(4);
  expect(session.files()).toEqual({ "d/a.txt": "one\n" });
  await session.bash("rm loop /tmp/in/to-a");
  expect([...session.workspace.links]).toEqual([
    ["/work/to-a", "d/a.txt"],
    ["/work/to-d", "/work/d"],
  ]);
});

test("the file tools and redirections go through links", async () => {
  const session = open({ files });
  expect(await session.text("Read", { file_path: "/tmp/in/to-a" })).toBe("1\tone");
  await session.call("Edit", { file_path: "to-a", old_string: "one", new_string: "two" });
  await session.call("Write", { file_path: "to-d/b.txt", content: "b" });
  await session.bash("echo three >> to-a");
  expect(session.files()).toEqual({ "d/a.txt": "two\nthree\n", "d/b.txt": "b" });
  expect(await session.text("Glob", { pattern: "**" })).toBe("d/a.txt\nd/b.txt\nto-a");
  expect(await session.text("Glob", { pattern: "*", path: "to-d" })).toBe("to-d/a.txt\nto-d/b.txt");
  expect(await session.text("Read", { file_path: "loop" })).toContain("There is no file");
});

test("rules judge the file that a link leads to", async () => {
  const session = open({ files, hostTools: ["Read(to-*)", "Write(to-*)"] });
  for (const tool of ["Read", "Write"]) {
    expect(await session.text(tool, { file_path: "to-a" })).toContain(
      "leads to /work/d/a.txt. The host does not allow",
    );
  }
});
