import { expect, test, vi } from "vitest";
import { granting } from "./support.ts";

const calling = (names, source, functions, options) =>
  granting({ functions: names }, `from skillcell import host\n${source}`, { functions, ...options });

test("keywords go in and JSON comes out", async () => {
  const functions = { echo: async (input) => input, nothing() {} };
  const source = 'print(host.echo(id=3, name="é\\n", big=2**70, all=[None, 1.5, {}]), host.nothing())';
  const { run, events } = await calling(["echo", "nothing"], source, functions);
  expect((await run()).stdout).toBe(`{'id': 3, 'name': 'é\\n', 'big': ${2n ** 70n}, 'all': [None, 1.5, {}]} None\n`);
  expect(events[0].used).toEqual(["echo", "nothing"].map((target) => ({ kind: "function", target })));
});

test("a throw, a value that is not JSON and a function that is missing become exceptions", async () => {
  const functions = { fails: () => Promise.reject(new RangeError("no such id")), odd: () => new Map() };
  const source = `for name in "fails", "odd", "toString":
    try: getattr(host, name)()
    except host.HostError as error: print(error)`;
  const { run } = await calling(["fails", "odd", "toString"], source, functions);
  expect((await run()).stdout).toMatch(/^no such id\na Map is not a JSON value\n.*no function of that name.\n$/);
});

test("a function that the policy does not name is refused, even one that the request brings", async () => {
  const secret = vi.fn();
  const { run } = await calling([], "host.secret()", { secret });
  const result = await run({ functions: { secret } });
  expect(result).toMatchObject({ ok: false, denied: ["function"], refused: [{ kind: "function", target: "secret" }] });
  expect(result.error.message).toContain('"demo": {"functions":["secret"]}');
  expect(result.error.message).not.toContain("allowProcess");
  expect(secret).not.toHaveBeenCalled();
});

test("the deadline ends a call that never returns, and fires its signal", async () => {
  let seen: AbortSignal;
  const hang = (_input, { signal }) => {
    seen = signal;
    return new Promise(() => {});
  };
  const { run } = await calling(["hang"], "import sys\nif sys.argv[1:]: host.hang()", { hang });
  await run();
  expect((await run({ argv: ["1"], timeoutMs: 1500 })).error.code).toBe("timeout");
  expect(seen.aborted).toBe(true);
});

test.for([
  ["functionCalls", 5],
  ["functionBytes", 500],
])("%s is bounded", async ([limit, value]) => {
  const { run } = await calling(
    ["f"],
    "while True: host.f()",
    { f: () => "x".repeat(50) },
    { limits: { [limit]: value } },
  );
  expect((await run()).error).toMatchObject({ code: "output_limit", limit, message: expect.stringContaining(limit) });
});

test("input that is not JSON raises, and nothing is called", async () => {
  const f = vi.fn();
  const source = `for value in float("nan"), {1}, b"":
    try: host.f(value=value)
    except Exception as error: print(type(error).__name__)`;
  expect((await (await calling(["f"], source, { f })).run()).stdout).toBe("ValueError\nTypeError\nTypeError\n");
  expect(f).not.toHaveBeenCalled();
});
