import { expect, test } from "vitest";
import { need } from "../backends/process/support.ts";
import { GET, GET_EACH, granting, serve } from "./support.ts";

const SPAWN = 'import subprocess\nsubprocess.run("uname", stdout=subprocess.DEVNULL)\n';

test("a confined script reaches its entry's hosts, with its entry's env, and the log says so", async (context) => {
  need(context, "bwrap");
  const { origin } = await serve();
  const entry = { process: "confined", network: [origin], env: { UNITS: "metric" } };
  const { run, events } = await granting(entry, `${GET_EACH}\nprint(os.environ["UNITS"])`);
  const result = await run({ argv: [origin], env: { UNITS: "imperial" } });
  expect(result).toMatchObject({ backend: "confined", stdout: "hello\nmetric\n" });
  expect(events[0].used).toMatchObject([{ kind: "subprocess" }, { kind: "network", target: origin }]);
});

test("the fallback keeps the hosts, and is not taken after a request, in a replay, or with a secret", async (context) => {
  need(context, "bwrap");
  const { origin, seen } = await serve();
  const source = `${GET}if sys.argv[2:]: get(sys.argv[1])\n${SPAWN}print(get(sys.argv[1]))`;
  const { run } = await granting({ network: [origin] }, source, { fallback: "confined" });
  expect(await run({ argv: [origin] })).toMatchObject({ backend: "confined", stdout: "hello\n" });
  const stays = { backend: "sandbox", error: { code: "needs_process" } };
  const settled = await run({ argv: [origin, "first"] });
  expect(settled).toMatchObject(stays);
  expect(settled.error.message).toContain('"process": "confined"');
  expect(await run({ argv: [origin], journal: [] })).toMatchObject(stays);
  expect(seen).toHaveLength(2);

  const secrets = { KEY: { value: "value", hosts: [origin] } };
  const result = await (await granting({ network: [origin], secrets }, SPAWN, { fallback: "confined" })).run();
  expect(result).toMatchObject(stays);
  expect(result.error.message).not.toMatch(/fallback|allowProcess/);
});

test("an entry's onRefusal beats the runner's", async () => {
  const { run } = await granting({ onRefusal: "report" }, 'import os\nos.system("uname")');
  expect(await run()).toMatchObject({ ok: true, denied: ["subprocess"] });
});
