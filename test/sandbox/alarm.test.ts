import { expect, test } from "vitest";
import { useRunner } from "../support.ts";

const { run } = useRunner();

test("what an alarm's handler raises during a conversion of time reaches the script", async () => {
  const code = `import datetime, signal, time
class Late(Exception): pass
def handler(*_): raise Late
signal.signal(signal.SIGALRM, handler)
for number in range(40):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.0003 + number * 0.000037)
        while True: time.mktime(time.localtime(1e9)), datetime.datetime.now()
    except Late: pass
print("done")`;
  expect(await run({ code })).toMatchObject({ stdout: "done\n", stderr: "" });
});
