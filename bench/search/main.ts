/**
 * How often search finds the skill that a task was written for: `tsx bench/search/main.ts FOLDER...`.
 * docs/trials.md names the repositories. Odd lines of tasks.tsv are for tuning, and even ones are held out.
 */

import { readFileSync } from "node:fs";
import { filterSkills } from "../../src/skills/filter.ts";
import { createRegistry } from "../../src/skills/registry.ts";
import { searchSkills } from "../../src/skills/search.ts";
import type { Skill } from "../../src/skills/types.ts";

const { skills } = createRegistry({ skillDirs: process.argv.slice(2) }).discover();
const lines = readFileSync(new URL("tasks.tsv", import.meta.url), "utf8")
  .trim()
  .split("\n");
const methods: Record<string, (task: string) => Skill[]> = {
  searchSkills: (task) => searchSkills(skills, task),
  filterSkills: (text) => filterSkills(skills, { text }),
};

console.log(`${skills.length} skills`);
console.table(
  Object.entries(methods).flatMap(([method, find]) =>
    ["tuning", "held out"].map((half, parity) => {
      const start = performance.now();
      const ranks = lines
        .filter((_, index) => index % 2 === parity)
        .map((line) => line.split("\t"))
        .map(([name, task = ""]) => find(task).findIndex((skill) => skill.name === name));
      const within = (count: number): number => ranks.filter((rank) => rank >= 0 && rank < count).length;
      const ms = Math.round((performance.now() - start) / ranks.length);
      return { method, half, tasks: ranks.length, first: within(1), "first 5": within(5), "first 10": within(10), ms };
    }),
  ),
);
