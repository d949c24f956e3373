import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { publicForm } from "../../src/installer/client.ts";
import { offersOn, suitsSandbox } from "../../src/installer/links.ts";
import { readSettings } from "../../src/installer/settings.ts";
import { folder } from "../backends/process/support.ts";

const url = "https://index.example/simple/a/";
const A = "a-1.0-py3-none-any.whl";

test("a page gives its wheels for the sandbox and its source releases, and never a file of this machine", () => {
  const text = `<A data-requires-python="&gt;=3.9,<4" HREF='../../f/a-1.0%2Bx-py3-none-any.whl?t=1&amp;u=2#sha256=${"A".repeat(64)}'>
    <a href="file:///etc/${A}"><a href="a-1.0.tar.gz"><a href="a-2-cp314-cp314-win_amd64.whl"><a href=${A} data-yanked>`;
  expect(offersOn({ url, text }).filter(suitsSandbox)).toMatchObject([
    {
      version: "1.0+x",
      location: "https://index.example/f/a-1.0%2Bx-py3-none-any.whl?t=1&u=2",
      requiresPython: ">=3.9,<4",
      hashes: { sha256: "a".repeat(64) },
    },
    { name: "a", version: "1.0", isSource: true },
    { file: A, yanked: true },
  ]);
});

test("whatever a page holds, each offer is on the web and has a plain file name", () => {
  const pieces = ["<a href=", '"', "'", ">", " ", A, "../", "%2F", "\\", "file://", "//", "&#", "&#x2f;", "#sha256="];
  const page = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string())).map((parts) => `<a href=${parts.join("")}>`);
  fc.assert(
    fc.property(page, (text) =>
      offersOn({ url, text }).every(({ file, location }) => /^\w[\w.!+-]*$/.test(file) && /^https?:/.test(location)),
    ),
    { seed: 503, numRuns: 3000 },
  );
});

test("flags come before variables, and those before files", () => {
  const dir = folder({
    "pip.conf":
      "[install]\nindex_url = pip-file\n# note\n[global]\nindex-url = overruled\nextra-index-url =\n  one\n  two\n",
    "uv.toml": '[[index]]\nurl = "uv-file"\ndefault = true\n[[index]]\nurl = "only-by-name"\nexplicit = true',
  });
  const files = { PIP_CONFIG_FILE: join(dir, "pip.conf"), UV_CONFIG_FILE: join(dir, "uv.toml") };
  const indexes = (env: object, flags = {}) => readSettings(flags, { ...files, ...env }).indexes;
  expect(indexes({})).toEqual(["one", "two", "pip-file"]);
  expect(indexes({ PIP_CONFIG_FILE: "/dev/null" })).toEqual(["uv-file"]);
  expect(indexes({ UV_DEFAULT_INDEX: "ours=uv", PIP_EXTRA_INDEX_URL: "three" })).toEqual(["three", "uv"]);
  expect(indexes({ PIP_INDEX_URL: "pip" }, { indexUrl: "flag" }).at(-1)).toBe("flag");
  expect(indexes({ PIP_NO_INDEX: "1" })).toEqual([]);
});

test("a URL without its password still names the host that would be asked", () => {
  for (const mark of ["?", "#", "\\", ""]) {
    const url = `https://other.example${mark}@index.example/simple`;
    expect(new URL(publicForm(url)).host).toBe(new URL(url).host);
  }
  for (const password of ["secret", "se@cret", "se#cret"])
    expect(publicForm(`https://me:${password}@index.example/simple`)).toBe("https://index.example/simple");
});
