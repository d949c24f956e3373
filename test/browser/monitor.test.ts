import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { MessageMonitor } from "../../src/browser/monitor.ts";
import { text } from "../support.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["performance"] }));
afterEach(() => void vi.useRealTimers());

function connect() {
  const send = vi.fn();
  const writes = () => send.mock.calls.flatMap(([message]) => message.writes);
  return { monitor: new MessageMonitor(send), send, writes };
}

const tagged = (track: number, written: string) => written.replace(/./gs, (character) => track + character);

test("the page gets exactly what was written, in order", () => {
  const write = fc.tuple(fc.constantFrom(1, 2), fc.string(), fc.constantFrom(1, 1500));
  const property = fc.property(fc.array(write, { maxLength: 8 }), (steps) => {
    const { monitor, writes } = connect();
    for (const [track, written, times] of steps) {
      for (let count = 0; count < times; count++) monitor.write(track, new TextEncoder().encode(written));
    }
    monitor.flush();
    const got = writes().map(([track, bytes]) => tagged(track, text(bytes)));
    expect(got.join("")).toBe(steps.map(([track, written, times]) => tagged(track, written).repeat(times)).join(""));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a flood takes few messages, and a later tick sends its end", () => {
  const { monitor, send, writes } = connect();
  for (let count = 0; count < 100_000; count++) monitor.write(1, Uint8Array.of(97));
  expect(send.mock.calls.length).toBeLessThan(2010);
  vi.advanceTimersByTime(10);
  monitor.aborted();
  expect(writes().reduce((sum, [, bytes]) => sum + bytes.length, 0)).toBe(100_000);
});
