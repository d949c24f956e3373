/** `skillcell/authoring`: what `skillcell new`, `test` and `audit` do. */
export { auditorDir, auditSkill, type Finding, type ScriptAudit, type Surroundings, type Verdict } from "./audit.ts";
export type { Difference } from "./compare.ts";
export { draftPolicy } from "./draft.ts";
export type { Example, Expectation } from "./examples.ts";
export { scaffoldSkill } from "./scaffold.ts";
export { type ExampleReport, type TestReport, testSkill } from "./test.ts";
