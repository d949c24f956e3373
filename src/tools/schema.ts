/** JSON Schema as model APIs take it. One keyword that an API does not know fails the whole request. */

import * as z from "zod";
import type { ToolDefinition } from "./tool.ts";

type Schema = z.core.JSONSchema.JSONSchema;

/** Gemini knows a subset of OpenAPI 3.0. What is left out here is still checked when a call comes. */
function simplify(schema: Schema): void {
  const step = schema.type === "integer" ? 1 : 0;
  if (typeof schema.exclusiveMinimum === "number") schema.minimum = schema.exclusiveMinimum + step;
  if (typeof schema.exclusiveMaximum === "number") schema.maximum = schema.exclusiveMaximum - step;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (typeof schema.const === "string") schema.enum = [schema.const];
  if (schema.additionalProperties === false || schema.type === "array") delete schema.additionalProperties;
  for (const key of ["exclusiveMinimum", "exclusiveMaximum", "const", "multipleOf", "propertyNames"])
    delete schema[key];
}

/** For Anthropic, Gemini and OpenAI alike. */
export function portableSchema(input: z.ZodObject): ToolDefinition["inputSchema"] {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: "input",
    override: ({ jsonSchema }) => simplify(jsonSchema),
  });
  return { ...schema, type: "object" };
}

function strictSchema({ default: _, ...schema }: Schema, path: string): Schema {
  if (schema.anyOf) return { ...schema, anyOf: schema.anyOf.map((each) => strictSchema(each, path)) };
  if (schema.type === "array") return { ...schema, items: strictSchema((schema.items ?? {}) as Schema, `${path}[]`) };
  if (!schema.type || schema.additionalProperties) {
    throw new Error(`Strict mode cannot express ${path}, which has no fixed type or keys.`);
  }
  if (schema.type !== "object") return schema;
  const fields = Object.entries(schema.properties ?? {}).map(([name, given]): [string, Schema] => {
    const field = strictSchema(given as Schema, `${path}.${name}`);
    if (schema.required?.includes(name)) return [name, field];
    const { description, ...type } = field;
    return [name, { anyOf: [...(type.anyOf ?? [type]), { type: "null" }], ...(description && { description }) }];
  });
  const required = fields.map(([name]) => name);
  return { ...schema, properties: Object.fromEntries(fields), required, additionalProperties: false };
}

/** For OpenAI's strict mode, which Gemini would refuse: every field is required, and `null` leaves one out. */
export function strictDefinition({ name, description, inputSchema }: ToolDefinition): ToolDefinition {
  return { name, description, inputSchema: { ...strictSchema(inputSchema, name), type: "object" } };
}
