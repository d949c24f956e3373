import * as z from "zod/mini";
import { policySchemas } from "./schema.ts";

/** For editors. It describes a file, which cannot hold a secret's `value`. */
export const policyJsonSchema = (): object => ({
  title: "skillcell policy",
  ...z.toJSONSchema(policySchemas().policy, {
    target: "draft-7",
    override({ jsonSchema }) {
      if (!jsonSchema.properties?.fromEnv) return;
      delete jsonSchema.properties.value;
      jsonSchema.required = ["fromEnv", "hosts"];
    },
  }),
});
