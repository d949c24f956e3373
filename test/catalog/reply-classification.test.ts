import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { holds, useSkill } from "./analytics-support.ts";
import { python, skillsDir } from "./harness.ts";

const { call } = useSkill("reply-classification");

// Model-labelled replies.
const REPLIES = {
  unsubscribe: [
    "STOP",
    "On second thought, unsubscribe me",
    "No thanks please remove",
    "Kindly remove our company from your mailing list.",
    "Not interested, and I’d appreciate it if you didn’t contact me again.",
    "If you don't remove me I'll file a complaint.",
    "I've tried to unsubscribe three times but when I click the link nothing happens",
    "Under GDPR please delete all personal data you hold on me.",
    "I don’t want any more of these emails",
    "How do I get off this list?",
    "Sounds good.\n-- \nOps lead\nPS actually take me off the newsletter",
  ],
  interested: [
    "Thursday at 2 would work on my end.",
    "I wouldn't mind seeing a demo.",
    "Can’t wait to try it!",
    "Why not, let's set something up",
    "Price isn't a concern. Let's do it.",
    "We're not happy with our current vendor so I'd love to hear more",
    "I was out of the office last week, sorry. Yes, I'd like to learn more.",
    "Please don't take me off the list, I'm still interested!",
    "Happy to chat and pick up where we left off.",
    "Our process is unsustainable. Tell me more.",
    "Sounds great.\n\nExample Corp\nTo unsubscribe from our updates click here.",
    "Yes please.\n\nIf you have received this email in error, delete this email and remove it from your records.",
  ],
  question: [
    "What would this run us for 40 seats",
    "How does your platform handle unsubscribes?",
    "Will our emails get marked as spam?",
    "We use Postgres. Is that supported?",
    "Will it stop sending alerts at night?",
  ],
  objection: [
    "Thanks but we’re not interested.",
    "I'm no longer interested",
    "I don't think this is something we'd be interested in.",
    "Sounds great and I'd love to chat, but we have no budget.",
    "Yes, I got your email. No, we don't want it.",
    "I don't have time for a call.",
  ],
  auto_reply: [
    "I am currently traveling and will respond on my return. For urgent matters call me on my mobile.",
    "Our office is closed for the holidays and will reopen on January 2.",
    "Address not found. Your message wasn't delivered.",
  ],
  unclear: ["", "Thanks.", "See https://example.com/?page=unsubscribe"],
};
const PITCH = "Interested in a demo?\nToo expensive? Take me off your list: unsubscribe";
const QUOTED = PITCH.replace(/^/gm, "> ");
const THREADS = [
  (reply) => reply,
  (reply) => `${reply}\n\nOn Tue, Mar 3, 2026 at 9:14 AM Sales <sales@example.com>\nwrote:\n\n${QUOTED}`,
  (reply) => `On 3 Mar 2026, Sales wrote:\n${QUOTED}\n\n${reply}`,
  (reply) => `${reply}\nOn 3 Mar 2026, Sales wrote:\n${PITCH}`,
  (reply) => `\ufeff${reply}\n\n____\nFrom: Sales\nSent: Tuesday\n\n${PITCH}`.replaceAll("\n", "\r\n"),
];
const cases = Object.entries(REPLIES).flatMap(([intent, replies]) => replies.map((reply) => [intent, reply]));

test.each(cases)("%s, however the thread is quoted: %j", async (intent, reply) => {
  for (const thread of THREADS) expect((await call({ text: thread(reply) })).intent, thread(reply)).toBe(intent);
});

test("a request to unsubscribe wins over any other reply", () =>
  holds(fc.constantFrom(...REPLIES.unsubscribe), fc.constantFrom(...cases), async (request, [, other]) => {
    for (const text of [`${request}\n\n${other}`, `${other}\n\n${request}`]) {
      expect((await call({ text, subject: "Automatic reply" })).intent).toBe("unsubscribe");
    }
  }));

test.each([
  ["price", "That's way more than we can spend."],
  ["timing", "Circle back in the fall."],
  ["competitor", "We just signed a 2 year deal with someone else."],
  ["authority", "I don't handle purchasing."],
  ["need", "Not for us."],
])("an objection about %s", async (objection, text) => {
  expect(await call({ text })).toMatchObject({ intent: "objection", objection });
});

test.each([
  ["Unsubscribe", "unsubscribe"],
  ["RE: unsubscribe", "unsubscribe"],
  ["Re: Please unsubscribe me", "unsubscribe"],
  ["RE: Re: Quick question - STOP", "unsubscribe"],
  ["Re: Quick question (take me off your list)", "unsubscribe"],
  ["Re: Stop sending cold emails by hand", "unclear"],
  ["Re: Out of office coverage made easy", "unclear"],
  ["Automatic reply: Stop sending cold emails by hand", "auto_reply"],
])("the subject %j alone is %s", async (subject, intent) => {
  expect((await call({ text: "", subject })).intent).toBe(intent);
});

test("a possible request in unknown words asks for review, and the caller can add the words", async () => {
  const text = "No thanks. Kindly purge whatever records you keep.";
  expect(await call({ text })).toMatchObject({ intent: "objection", needsReview: true });
  expect((await call({ text, phrases: { unsubscribe: ["Purge whatever"] } })).intent).toBe("unsubscribe");
});

test.each([
  [{ text: "No thanks.", subject: "Re: No more emails" }, true],
  [{ text: "Sounds good, can you send me the pricing?", subject: "Re: Stop losing leads to slow follow-up" }, false],
  [{ text: "Is there a way to turn dark mode off?" }, false],
  [{ text: "Your last email was really interesting. Let's set up a call." }, false],
  [{ text: "Not interested, thanks." }, false],
])("%j needs review: %s", async (reply, needsReview) => {
  expect(await call(reply)).toMatchObject({ needsReview, reviewReason: needsReview ? expect.any(String) : null });
});

const CLASSIFY_ALL = `
import json, sys
from classify_reply import classify_reply
replies = json.load(open(sys.argv[1]))[sys.argv[2]]
print(json.dumps({kind: [{"text": t, **classify_reply({"text": t})} for t in replies[kind]] for kind in replies}))`;

test.for(["tuning", "heldOut"])("%s: no request to stop passes, and most interest does", async (set, context) => {
  const argv = ["-c", CLASSIFY_ALL, join(import.meta.dirname, "replies.json"), set];
  const { stdout } = await python(context, argv, { cwd: join(skillsDir, "reply-classification/scripts") });
  const { stop, interested } = JSON.parse(stdout);
  expect(stop.filter(({ intent, needsReview }) => intent !== "unsubscribe" && !needsReview)).toEqual([]);
  expect(interested.filter(({ intent }) => intent === "unsubscribe")).toEqual([]);
  expect(interested.filter(({ needsReview }) => needsReview).length / interested.length).toBeLessThanOrEqual(0.15);
});
