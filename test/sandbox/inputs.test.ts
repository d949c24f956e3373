import fc from "fast-check";
import { expect, test } from "vitest";
import { KEPT, newWorkspaceId } from "../../src/files/kept.ts";
import { text, useRunner } from "../support.ts";

const { run } = useRunner();

const path = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const step = fc.tuple(fc.constantFrom("write", "append", "mkdir", "remove", "rename", "read"), path, path);

/** Does what it can of the steps, and prints the whole tree as it then is. */
const code = `import json, os, shutil, sys
for verb, one, other in json.loads(sys.argv[1]):
    try:
        if verb in ("write", "append"):
            with open(one, verb[0]) as file: file.write(other)
        elif verb == "mkdir": os.makedirs(one)
        elif verb == "remove": shutil.rmtree(one) if os.path.isdir(one) else os.remove(one)
        elif verb == "rename": os.rename(one, other)
        else: open(one).read()
    except OSError: pass
if sys.argv[1] == "[]":
    tree = {}
    for top, folders, files in os.walk("."):
        tree |= {f"{top}/{name}/"[2:]: "" for name in folders}
        tree |= {f"{top}/{name}"[2:]: open(f"{top}/{name}").read() for name in files}
    print(json.dumps(tree))`;

/** The same steps on a plain map of every file and folder. */
function apply(tree: Map<string, string>, [verb, one, other]: string[]) {
  const parentOf = (at: string) => at.slice(0, at.lastIndexOf("/") + 1);
  const hasParent = (at: string) => parentOf(at) === "" || tree.has(parentOf(at));
  const under = (at: string) => [...tree.keys()].filter((key) => key === at || key.startsWith(`${at}/`));
  if ((verb === "write" || verb === "append") && hasParent(one) && !tree.has(`${one}/`)) {
    tree.set(one, (verb === "append" ? (tree.get(one) ?? "") : "") + other);
  } else if (verb === "mkdir") {
    const folders = one.split("/").map((_, depth, names) => names.slice(0, depth + 1).join("/"));
    if (!folders.some((folder) => tree.has(folder))) for (const folder of folders) tree.set(`${folder}/`, "");
  } else if (verb === "remove") for (const key of under(one)) tree.delete(key);
  else if (verb === "rename" && hasParent(other) && !`${other}/`.startsWith(`${one}/`)) {
    const fits = tree.has(one)
      ? !tree.has(`${other}/`)
      : tree.has(`${one}/`) && !tree.has(other) && under(other).length < 2;
    for (const key of fits ? under(one) : []) {
      tree.set(other + key.slice(one.length), tree.get(key));
      tree.delete(key);
    }
  }
}

test("applying each run's changes to files that last gives what the script left, and the worker has the same", async () => {
  const property = fc.asyncProperty(fc.array(fc.array(step, { minLength: 1 }), { minLength: 3 }), async (runs) => {
    const [files, all, model] = [{}, new Map<string, Uint8Array>(), new Map<string, string>()];
    Object.defineProperty(files, KEPT, { value: { id: newWorkspaceId(), all, bytes: 1000, now: Date.now } });
    for (const steps of runs) {
      const result = await run({ code, args: steps, files });
      for (const gone of result.deleted) all.delete(gone);
      for (const [written, content] of Object.entries(result.files)) {
        for (const { index } of written.matchAll(/\//g)) all.set(written.slice(0, index + 1), new Uint8Array());
        all.set(written, content);
      }
      for (const one of steps) apply(model, one);
      expect(new Map([...all].map(([at, content]) => [at, text(content)]))).toEqual(model);
    }
    expect((await run({ code, args: [], files })).json).toEqual(Object.fromEntries(model));
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});
