import * as z from "zod/mini";
import { describe } from "../contract/describe.ts";

/** A field's schema, and the words that finish "<field> must be ...". */
export type Fields = Record<string, [schema: z.ZodMiniType, expected: string]>;

/** Makes a check of an object, which returns what is wrong with it: the field, what was expected, and what came. */
export function checker(
  what: string,
  fields: Fields,
  required: readonly string[] = [],
): (value: unknown) => string | undefined {
  const shape = Object.entries(fields).map(([name, [type]]) => [
    name,
    required.includes(name) ? type : z.optional(type),
  ]);
  const schema = z.strictObject(Object.fromEntries(shape));
  // Most objects have few of the fields, and are right.
  const fits = (value: Record<string, unknown>): boolean =>
    required.every((name) => value[name] !== undefined) &&
    Object.keys(value).every(
      (name) =>
        Object.hasOwn(fields, name) && (value[name] === undefined || fields[name]?.[0].safeParse(value[name]).success),
    );
  return (value) => {
    if (value?.constructor === Object && fits(value as Record<string, unknown>)) return undefined;
    const issue = schema.safeParse(value).error?.issues[0];
    if (!issue) return undefined;
    if (issue.code === "unrecognized_keys" && issue.path.length === 0) {
      return `${what} has no field "${issue.keys[0]}". The fields are ${Object.keys(fields).join(", ")}.`;
    }
    const [name, key] = issue.path as (string | undefined)[];
    if (name === undefined) return `${what} must be an object, but is ${describe(value)}.`;
    const field = (value as Record<string, Record<string, unknown>>)[name];
    const came = key === undefined ? `is ${describe(field)}` : `has ${describe(field?.[key])} at ${describe(key)}`;
    return `"${name}" must be ${fields[name]?.[1]}, but ${came}.`;
  };
}
