import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { toolRunner } from "../../src/installer/tools.ts";
import { ENVIRONMENT, markerHolds } from "../../src/packages/markers.ts";
import { setUp } from "./index-server.ts";
import { wheel } from "./support.ts";

const comparison = (names: string[], operators: string[], values: string[]) =>
  fc
    .tuple(fc.constantFrom(...names), fc.constantFrom(...operators), fc.constantFrom(...values))
    .map(([name, operator, value]) => `${name} ${operator} '${value}'`);
const versions = ["python_version", "python_full_version", "implementation_version"];
const { marker } = fc.letrec<{ marker: string }>((tie) => ({
  marker: fc.oneof(
    { maxDepth: 3 },
    comparison(
      versions,
      ["<", "<=", "==", "!=", ">=", ">", "~=", "in"],
      ["3.9", "3.14", "3.14.0", "3.14.2", "3.14.0rc1", "3.15a1", "4.0"],
    ),
    comparison(versions, ["==", "!="], ["3.*", "3.14.*", "3.1.*"]),
    comparison(
      ["sys_platform", "os_name", "platform_machine"],
      ["==", "!=", "in", "not in", "<", ">="],
      ["emscripten", "nt", "posix java", ""],
    ),
    fc.tuple(tie("marker"), fc.constantFrom("and", "or"), tie("marker")).map((parts) => parts.join(" ")),
    tie("marker").map((inner) => `(${inner})`),
  ),
}));

test("markers hold as PyPA's packaging says that they do in the sandbox", async (context) => {
  const { packages, dir } = await setUp(context, wheel("a"));
  await packages("add", "a");
  const runner = await toolRunner(`${dir}/.resolver`);
  onTestFinished(() => runner.close());
  const markers = fc.sample(marker, { seed: 508, numRuns: 1000 });
  const code = `import json, sys
from packaging.markers import Marker, default_environment
print(json.dumps([default_environment(), [[text, Marker(text).evaluate()] for text in json.load(sys.stdin)]]))`;
  const { json } = await runner.run({ code, stdin: JSON.stringify(markers) });
  expect([ENVIRONMENT, markers.map((text) => [text, markerHolds(text)])]).toEqual(json);
});

test("a lock's default groups are selected, and its extras are not", () => {
  expect(markerHolds("'dev' in dependency_groups and 'dev' not in extras", ["dev"])).toBe(true);
});

test.for(["os_name", "os_name == ", "(os_name == 'a'", "colour == 'a'", "os_name = 'a'"])("%s is refused", (text) => {
  expect(() => markerHolds(text)).toThrow("is not understood");
});
