import { expect, test } from "vitest";
import { scratchFolder } from "../../support.ts";
import { open } from "../support.ts";
import { compare, hasGnu } from "./gnu.ts";
import { files, randomLines, subjects } from "./random-lines.ts";

const scratch = scratchFolder();
/** For a longer search, set both. */
const [seed, count] = [Number(process.env.SHELL_SEED ?? 1), Number(process.env.SHELL_LINES ?? 20)];

test.skipIf(!hasGnu).each(subjects)(
  "random lines about %s act as in Bash, or are refused",
  async (subject) => {
    let refused = 0;
    for (const line of randomLines(subject, seed, count)) {
      const { ours, gnu, refusal } = await compare(line, files, open(), scratch);
      if (refusal) expect(refusal, line).toContain("not supported");
      else expect(ours, line).toEqual(gnu);
      refused += Number(Boolean(refusal));
    }
    expect(refused).toBeLessThan(count / 2);
  },
  count * 3000,
);
