import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type TestContext, test } from "vitest";
import { readTarball } from "../../src/files/tarball.ts";
import { createRunner } from "../../src/index.ts";
import { PackageFolder } from "../../src/packages/folder.ts";
import { parseNpmRequirement } from "../../src/packages/npm-lock.ts";
import { confined, needConfinement } from "../backends/process/confined/support.ts";
import { folder } from "../backends/process/support.ts";
import { serve } from "../catalog/harness.ts";
import { cli, writeSkill } from "../support.ts";
import { setUp } from "./index-server.ts";
import { wheel } from "./support.ts";

needConfinement();

function tarball(files: Record<string, string>, format = "ustar") {
  const dir = folder(Object.fromEntries(Object.entries(files).map(([path, text]) => [`package/${path}`, text])));
  return execFileSync("tar", ["cz", `--format=${format}`, "-C", dir, "package"]);
}

function release(name: string, version: string, fields = {}, files = {}) {
  const manifest = { name, version, ...fields };
  const main = `exports.version = "${version}";`;
  return { manifest, bytes: tarball({ "package.json": JSON.stringify(manifest), "index.js": main, ...files }) };
}

/** An npm registry on loopback, beside the package index. */
async function withRegistry(context: TestContext, releases: ReturnType<typeof release>[], wheels = {}) {
  const { url, requests } = await serve((request, response) => {
    const path = decodeURIComponent(request.url ?? "").slice(1);
    const fileOf = ({ name, version }: { name: string; version: string }) => `${name}/-/${version}.tgz`;
    const file = releases.find(({ manifest }) => fileOf(manifest) === path);
    if (file) return response.end(file.bytes);
    const versions = releases
      .filter(({ manifest }) => manifest.name === path)
      .map(({ manifest, bytes }) => {
        const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
        return [manifest.version, { ...manifest, dist: { tarball: `${url}/${fileOf(manifest)}`, integrity } }];
      });
    const page = { name: path, "dist-tags": { latest: versions.at(-1)?.[0] }, versions: Object.fromEntries(versions) };
    return response.writeHead(versions.length > 0 ? 200 : 404).end(JSON.stringify(page));
  });
  const index = await setUp(context, wheels);
  for (const name of Object.keys(index.env)) if (/^npm_/i.test(name)) delete index.env[name];
  Object.assign(index.env, { npm_config_registry: url, npm_config_cache: folder(), npm_config_prefer_online: "true" });
  return { ...index, registry: url, npmRequests: requests };
}

test("npm: packages are locked, run no script, and serve require, import and commands", async (context) => {
  const trace = join(folder(), "trace");
  const touch = `touch ${trace}`;
  const releases = [
    release("lib", "1.0.0"),
    release("lib", "2.0.0"),
    release("other-system", "1.0.0", { os: ["aix"] }),
    release(
      "@acme/app",
      "1.0.0",
      {
        dependencies: { lib: "^1" },
        optionalDependencies: { "other-system": "1" },
        bin: { app: "cli.js" },
        scripts: { postinstall: touch, prepare: touch, prepack: touch },
      },
      { "cli.js": "#!/usr/bin/env node\r\nconsole.log('app', require('lib').version)" },
    ),
  ];
  const { packages, dir } = await withRegistry(context, releases);
  expect(await packages("add", "npm:lib", "npm:@acme/app")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("+ npm:@acme/app 1.0.0\n+ npm:lib 1.0.0\n+ npm:lib 2.0.0\nAdded"),
    stderr: expect.stringContaining("The install script of npm:@acme/app was not run"),
  });
  expect(existsSync(trace)).toBe(false);
  const first = await new PackageFolder(dir).current();
  const script = `node -p 'require("lib").version'
echo 'import { version } from "lib"; console.log(version)' > /tmp/a.mjs && node /tmp/a.mjs
app`;
  const root = folder({ "main.sh": script });
  expect(await confined("", { root, script: "main.sh", packages: first })).toMatchObject({
    stdout: "2.0.0\n2.0.0\napp 1.0.0\n",
  });
  const policy = { version: 1, code: { process: "confined" } } as const;
  const runner = await createRunner({ skillDirs: [], packages: dir, policy, workers: 1 });
  const line = "npm install -g lib; npm install docx";
  const { stdout, error } = await runner.run({ bash: { line } }).finally(() => runner.close());
  expect([stdout, error?.summary]).toEqual([
    expect.stringMatching(/^Already installed: lib/),
    expect.stringContaining("packages add npm:docx"),
  ]);

  releases.push(release("lib", "2.1.0"), release("more", "1.0.0"));
  rmSync(join(dir, "npm"), { recursive: true });
  expect((await packages("list")).stderr).toMatch(/npm\/\S+ of pylock.toml is missing. Restore it/);
  await packages("add");
  expect((await new PackageFolder(dir).current())?.digest).toBe(first?.digest);
  expect((await packages("add", "npm:more")).stdout).toMatch(/^\+ npm:more 1.0.0\nAdded/);
  expect((await packages("add", "-U", "npm:lib")).stdout).toMatch(/^- npm:lib 2.0.0\n\+ npm:lib 2.1.0\nAdded/);
  await packages("remove", "npm:@acme/app", "npm:more");
  expect(readdirSync(join(dir, "npm"))).toEqual(["lib-2.1.0.tgz"]);
}, 120_000);

test("only a registry's packages are taken, and other bytes are not restored", async (context) => {
  const releases = [release("lib", "1.0.0")];
  const { packages, dir, registry, env } = await withRegistry(context, releases);
  releases.push(release("linked", "1.0.0", { dependencies: { lib: `${registry}/lib/-/1.0.0.tgz` } }));
  const local = folder({ "package.json": JSON.stringify(releases[0].manifest) });
  releases.push(release("local", "1.0.0", { dependencies: { lib: `file:${local}` } }));
  for (const name of ["npm:linked", "npm:local", "npm:absent"])
    expect(await packages("add", name)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Nothing was changed"),
    });
  expect(existsSync(dir)).toBe(false);

  await packages("add", "npm:lib");
  rmSync(join(dir, "npm"), { recursive: true });
  releases[0] = release("lib", "1.0.0", {}, { "more.js": "" });
  env.npm_config_cache = folder();
  expect((await packages("add")).stderr).toContain("npm:lib@1.0.0 does not match its hash");
}, 120_000);

test("a path, a URL or a repository is no npm requirement", () => {
  const refused = [
    "./a",
    "a/b",
    "-g",
    "a@../b",
    "a@.",
    "a@b.tgz",
    "a@file:b",
    "a@me/repo",
    "a@https://example.com/a",
    "",
  ];
  expect(refused.filter((text) => parseNpmRequirement(`npm:${text}`))).toEqual([]);
  expect(parseNpmRequirement("npm:@a/b@>=1 <3 || 5.x")).toEqual({ name: "@a/b", range: ">=1 <3 || 5.x" });
});

test("--for proposes both kinds, and with --native adds those that are declared or well known", async (context) => {
  const releases = ["docx", "declared", "obscure", "jszip"].map((name) => release(name, "1.0.0"));
  const { packages, dir, npmRequests } = await withRegistry(context, releases, wheel("markitdown"));
  const skill = writeSkill(folder(), "demo", {
    "package.json": '\ufeff{ "dependencies": { "declared": "^1" } }',
    "scripts/zip.js": 'require("jszip")',
    "usage.md": 'Run `npm install -g docx obscure`,\r\nand `pip install "markitdown"`.\r\n',
  });
  expect((await packages("add", "--for", skill)).stderr).toContain(
    "demo also uses npm:declared, npm:jszip, npm:docx, npm:obscure, markitdown.",
  );
  expect(npmRequests).toEqual([]);
  expect(await packages("add", "--for", skill, "--native")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(
      "+ markitdown 1.0\n+ npm:declared 1.0.0\n+ npm:docx 1.0.0\n+ npm:jszip 1.0.0\nAdded",
    ),
    stderr: expect.stringContaining("npm:obscure, which is no well-known package"),
  });
  expect(readFileSync(join(dir, "pylock.toml"), "utf8")).not.toContain("obscure");
}, 120_000);

test.for([
  ["a.cjs", 'require("docx/sub")', "add npm:docx"],
  ["a.mjs", 'import "docx"', "add npm:docx"],
  ["a.mjs", 'import "@some/thing"', "add npm:NAME"],
  ["a.cjs", 'require("./absent")', undefined],
] as const)("%s with %s has one remedy", ([script, source, remedy]) => {
  const skill = writeSkill(folder(), "demo", { [script]: source });
  const { stderr } = cli([
    "run",
    "--skill-dir",
    skill,
    "--packages",
    folder(),
    "--fallback",
    "confined",
    "demo",
    script,
  ]);
  expect(Array.from(stderr.matchAll(/skillcell packages (.*?) --packages/g), ([, words]) => words)).toEqual(
    remedy ? [remedy] : [],
  );
});

test.for(["ustar", "gnu", "pax"])("a tarball's long names are read, in the %s format", async (format) => {
  const path = `${"folder/".repeat(18)}é.js`;
  const packed = tarball({ [path]: "#!x", empty: "" }, format);
  const files = (await readTarball(packed)).map((file) => [file.path, `${file.bytes}`, file.executable]);
  expect(files.sort()).toEqual([
    ["empty", "", false],
    [path, "#!x", true],
  ]);
  await expect(readTarball(packed.subarray(0, 40))).rejects.toThrow("is damaged");
});

test("an npm that cannot be held to its registry is not asked to resolve", async (context) => {
  const { packages, env, dir } = await withRegistry(context, []);
  const bin = folder();
  // It answers for settings that it does not know as npm 10 does.
  const old = `[ "$1" = config ] && { shift 2; for key; do echo "$key=undefined"; done; exit; }; touch ${bin}/ran`;
  writeFileSync(join(bin, "npm"), `#!/bin/sh\n${old}\n`, { mode: 0o755 });
  env.PATH = `${bin}:${env.PATH}`;
  expect(await packages("add", "npm:lib")).toMatchObject({ code: 1, stderr: expect.stringContaining("npm@11") });
  expect([existsSync(join(bin, "ran")), existsSync(dir)]).toEqual([false, false]);
});

test("a package that could not be unpacked or kept leaves the folder as it was", async (context) => {
  const clash = release("clash", "1.0.0", {}, { a: "", "b/c": "" });
  const source = folder({ "package/package.json": JSON.stringify(clash.manifest), "package/a": "", "package/b/c": "" });
  const members = ["package/package.json", "package/a", "package/b/c"];
  clash.bytes = execFileSync("tar", ["cz", "--transform=s,/b/,/a/,", "-C", source, ...members]);
  const releases = [release("a-b", "1.0.0"), release("@a/b", "1.0.0"), clash];
  const { packages, dir } = await withRegistry(context, releases);
  await packages("add", "npm:a-b");
  const before = (await new PackageFolder(dir).current())?.digest;
  expect((await packages("add", "npm:clash")).stderr).toContain('npm:clash@1.0.0 has "a" as a file and as a folder');
  expect((await packages("add", "npm:@a/b")).stderr).toContain("would both be kept as a-b-1.0.0.tgz");
  expect((await new PackageFolder(dir).current())?.digest).toBe(before);
}, 120_000);

test("npx runs an installed package without the network", async (context) => {
  const app = release(
    "@acme/app",
    "1.0.0",
    { bin: { app: "cli.js" } },
    { "cli.js": "#!/usr/bin/env node\nconsole.log(1)" },
  );
  const { packages, dir } = await withRegistry(context, [app]);
  await packages("add", "npm:@acme/app");
  const root = folder({
    "main.sh": `export npm_config_registry=http://registry.invalid\nnpx app && npx -y @acme/app && npx @acme/app@1`,
  });
  const options = { root, packages: await new PackageFolder(dir).current() };
  expect(await confined("", { ...options, script: "main.sh" })).toMatchObject({ stdout: "1\n1\n1\n", refused: [] });
}, 120_000);
