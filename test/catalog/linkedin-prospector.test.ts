import { expect, test } from "vitest";
import { asset, expectRefusal, now, sandboxed } from "./harness.ts";

const run = sandboxed("linkedin-prospector", "prospect.py");
const search = (csv: string | Uint8Array, options = {}) => run({ now, ...options }, { "Connections.csv": csv });
const sample = asset("linkedin-prospector", "Connections.csv");
const exported = (...positions: string[]) =>
  `First Name,Last Name,Company,Position,Connected On\n${positions.map((title) => `A,B,Example,"${title}",01 Mar 2024\n`).join("")}`;

test.each([
  ["Co-Founder & CEO", "executive"],
  ["Chief People Officer", "executive"],
  ["Senior Vice-President, Sales", "vp"],
  ["Head of Data", "director"],
  ["Ex-CTO | Engineering Manager", "manager"],
  ["Partner Manager", "manager"],
  ["Sr. Product Owner", "senior"],
  ["Executive Assistant to the CEO", "individual"],
  ["Account Executive", "individual"],
  ["Lead Generation Specialist", "individual"],
  ["Project Coordinator", "individual"],
  ["Executive Assistant, CEO", "individual"],
  ["Senior Executive Assistant - CEO & CFO", "senior"],
  ["CEO's Assistant", "individual"],
  ["Intern, CFO Advisory", "individual"],
  ["Manager, CIO Advisory", "manager"],
  ["President's Club Account Executive", "individual"],
  ["CRO Specialist", "individual"],
  ["Chief of Staff, CEO", "director"],
  ["Assistant Vice President", "vp"],
  ["VP & Corporate Secretary", "vp"],
  ["Director, Intern Programs", "director"],
  ["Director Program Management", "director"],
  ["VP Solutions Engineering", "vp"],
  ["Former Intern | Founder", "executive"],
  ["V.P. of Sales", "vp"],
  ["Dir. of Engineering", "director"],
  ["Engineering Mgr", "manager"],
  ["VP Sales at EA", "vp"],
  ["Head of Product Google Assistant", "director"],
  ["CHRO", "executive"],
  ["C.E.O.", "executive"],
])("reads %s as %s", async (title, level) => {
  expect((await search(exported(title))).json.prospects[0].seniority).toBe(level);
});

test("matches whole words in any order, spelled out or not", async () => {
  const csv = exported("Vice President of Sales", "Sales VP", "VP Salesforce", "Sales VP, retired");
  const { json } = await search(csv, { titles: ["vp sales"], exclude: ["retired"] });
  expect(json.prospects.map((row: { position: string }) => row.position).sort()).toEqual([
    "Sales VP",
    "Vice President of Sales",
  ]);
});

test("scores by the stated weights, and by the caller's", async () => {
  // A director is 3 of 5 steps up, and the connection is one half-life old.
  expect((await search(exported("Director"))).json.prospects[0].score).toBe(60 * 0.6 + 25 * 0.5);
  const weights = { seniority: 0, email: 0 };
  expect((await search(exported("Director"), { weights })).json.prospects[0].score).toBe(50);
});

test.each([
  ["a byte order mark and CRLF", `\uFEFF${sample.replaceAll("\n", "\r\n")}`],
  ["no notes", sample.slice(sample.indexOf("First Name"))],
  ["semicolons", sample.replace(/,(?! )/g, ";")],
  ["a spreadsheet's dates", sample.replace(/(\d\d) (\w{3}) 20(\d\d)/g, "$1-$2-$3")],
  ["a repeated row", `${sample}${sample.split("\n")[4]}\n`],
])("reads an export with %s", async (_, csv) => {
  expect((await search(csv)).json).toEqual((await search(sample)).json);
});

test.each([
  ["line 5: Connected On (01/02/2025)", sample.replace("14 Nov 2025", "01/02/2025"), {}],
  ["column Position", sample.replace("Position", "Role"), {}],
  ["not UTF-8", Buffer.from(sample, "latin1"), {}],
  ["titles", sample, { titles: "CTO" }],
  ["weights", sample, { weights: { seniority: 0, recency: 0, email: 0 } }],
])("names the cause: %s", async (cause, csv, options) => expectRefusal(await search(csv, options), cause));
