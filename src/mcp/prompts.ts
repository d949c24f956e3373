import type { Prompt } from "@modelcontextprotocol/server";
import type { Skill } from "../skills/types.ts";
import type { Host } from "./hosts.ts";

/** Places for the words after the first, for a host that would drop them. Other hosts would ask the user for each. */
const MORE_WORDS = Array.from({ length: 31 }, (_, index) => `w${index + 2}`);

export function promptOf({ name, description, argumentHint }: Skill, { splitsWords }: Host): Prompt {
  const first = { name: "arguments", description: argumentHint ?? "What to apply the skill to.", required: false };
  return { name, description, arguments: [first, ...(splitsWords ? MORE_WORDS.map((name) => ({ name })) : [])] };
}

/** What the user typed after the prompt's name. */
export function typedArguments(given: Record<string, string> = {}): string {
  const words = ["arguments", ...MORE_WORDS].flatMap((name) => given[name] || []);
  if (words.length > MORE_WORDS.length) words.push("[Any further words were dropped by the host.]");
  return words.join(" ");
}
