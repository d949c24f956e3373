import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, useSkill } from "./analytics-support.ts";

const { call, refusal, run } = useSkill("send-timing-optimizer");

const sundayAt = (hour, now) =>
  call({ timezone: "America/New_York", now, earliestHour: 0, segment: { days: ["Sunday"], hours: [hour] } });

test("an hour that daylight saving skips moves to the next week", async () => {
  expect((await sundayAt(2, "2026-03-07T00:00:00Z")).best.localTime).toBe("2026-03-15T02:00:00-04:00");
});

test("an hour that comes twice is never in the past", async () => {
  expect((await sundayAt(1, "2026-11-01T04:30:00Z")).best.sendAt).toBe("2026-11-01T05:00:00Z");
  expect((await sundayAt(1, "2026-11-01T06:00:00Z")).best.sendAt).toBe("2026-11-08T06:00:00Z");
});

test("one open leaves the segment in charge, a habit overrules it, and old habits fade", async () => {
  const base = { timezone: "Europe/Berlin", now: "2026-06-01T00:00:00Z" };
  const saturdays = (year, days) => days.map((day) => `${year}-05-${day}T18:10:00.12Z`);
  const best = async (opens) => (await call({ ...base, opens })).best;
  expect(await best(saturdays(2026, [30]))).toMatchObject({ day: "Tuesday", hour: 10 });
  expect(await best(saturdays(2026, [16, 23, 30]))).toMatchObject({ day: "Saturday", hour: 20 });
  expect(await best(saturdays(2020, [16, 23, 30]))).toMatchObject({ day: "Tuesday", hour: 10 });
  expect((await call({ ...base, opens: saturdays(2027, [15]) })).opensUsed).toBe(0);
});

test("the clock is the default, and an open needs a time of day", async () => {
  const { json } = await run({ args: { timezone: "UTC" }, now: "2030-01-01T11:00:00Z" });
  expect(json.best.sendAt).toBe("2030-01-08T10:00:00Z");
  expect(await refusal({ timezone: "UTC", opens: ["2026-01-01"] })).toContain("opens[0]");
});

const time = fc.integer({ min: 1_735_689_600, max: 1_767_225_600 }).map((s) => new Date(s * 1000).toISOString());
const zone = fc.constantFrom("America/Los_Angeles", "Europe/London", "Asia/Kathmandu", "Australia/Lord_Howe");

test("every slot is in the coming week, within the allowed hours, and agrees with Intl", () =>
  holds(zone, time, fc.array(time), async (timeZone, now, opens) => {
    const { best, alternatives } = await call({ timezone: timeZone, now, opens });
    const format = new Intl.DateTimeFormat("en", {
      timeZone,
      weekday: "long",
      hour: "numeric",
      minute: "numeric",
      hourCycle: "h23",
    });
    for (const { sendAt, day, hour } of [best, ...alternatives]) {
      const parts = Object.fromEntries(format.formatToParts(new Date(sendAt)).map(({ type, value }) => [type, value]));
      expect([parts.weekday, Number(parts.hour), parts.minute]).toEqual([day, hour, "00"]);
      expect(hour).toSatisfy((value) => value >= 6 && value <= 21);
      expect((Date.parse(sendAt) - Date.parse(now)) / 3_600_000).toSatisfy((hours) => hours >= 0 && hours <= 169);
    }
  }));

test.each([
  ["23", 21],
  ["01", 21],
  ["05", 6],
])("a habit of opening at %s:10 gives the nearest allowed hour, %d", async (hour, nearest) => {
  const opens = [10, 11, 12, 17, 18, 19, 24, 25, 26].map((day) => `2026-02-${day}T${hour}:10:00`);
  const result = await call({ timezone: "Europe/London", now: "2026-03-02T08:00:00Z", opens });
  expect(result).toMatchObject({ best: { hour: nearest }, opensOutsideHours: 9 });
});
