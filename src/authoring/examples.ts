import { existsSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { contentSchema } from "../tools/content.ts";

const files = z.record(z.string(), contentSchema);

const expectation = z.strictObject({
  exitCode: z.int().optional(),
  json: z.unknown().optional(),
  stdout: z.string().optional(),
  displays: z.array(z.record(z.string(), contentSchema)).optional(),
  files: files.optional(),
  deleted: z.array(z.string()).optional(),
});

const example = z
  .strictObject({
    name: z.string(),
    script: z.string().optional(),
    module: z.string().optional(),
    args: z.unknown().optional(),
    argv: z.array(z.string()).optional(),
    stdin: contentSchema.optional(),
    env: z.record(z.string(), z.string()).optional(),
    files: files.optional(),
    now: z.string().optional(),
    seed: z.int().optional(),
    expect: expectation.optional(),
  })
  .refine(({ script, module }) => (script === undefined) !== (module === undefined), 'Give "script" or "module"');

export type Expectation = z.output<typeof expectation>;
export type Example = z.output<typeof example>;

/** `JSON.parse` would round it, and `--update` would then save the rounded number. */
function refuseHugeIntegers(text: string): void {
  for (const [token] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[\d.eE+-]+/g)) {
    if (/^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))) {
      throw new Error(`The integer ${token} is past 2^53. Give "args" as a string of JSON, or expect "stdout".`);
    }
  }
}

export function readExamples(file: string): Example[] {
  if (!existsSync(file)) {
    throw new Error(`There is no ${file}. Write [{"name": "...", "script": "x.py"}] to it, then test with --update.`);
  }
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
    const examples = JSON.parse(text);
    refuseHugeIntegers(text);
    const { error } = z.array(example).min(1, "There are no examples").safeParse(examples);
    if (error) throw new Error(z.prettifyError(error));
    // Not zod's copy, whose keys are in another order than the author's.
    return examples;
  } catch (error) {
    throw new Error(`${file}: ${(error as Error).message}`);
  }
}

/** Replaces the file whole or not at all. */
export function writeExamples(file: string, examples: readonly Example[]): void {
  const real = realpathSync(file);
  const draft = `${real}.${process.pid}.tmp`;
  writeFileSync(draft, `${JSON.stringify(examples, null, 2)}\n`, { flag: "wx" });
  renameSync(draft, real);
}
