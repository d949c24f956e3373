import { folder } from "../backends/process/support.ts";

export { folder };

export const skillText = (name: string, extra = "", body = "Do it.") =>
  `---\nname: ${name}\ndescription: Does ${name}.\n${extra && `${extra}\n`}---\n${body}\n`;

/** A folder with a skill at each path, given its declared name. */
export const skillTree = (names: Record<string, string>) =>
  folder(Object.fromEntries(Object.entries(names).map(([path, name]) => [`${path}/SKILL.md`, skillText(name)])));

export const seeded = { seed: 7, numRuns: 300 };
