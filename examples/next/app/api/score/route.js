import { createRunner } from "skillcell";

export async function POST(request) {
  // One runner serves every request, and outlives a reload of this file in development.
  globalThis.skillcell ??= createRunner();
  const runner = await globalThis.skillcell;
  const { subject } = await request.json();
  const result = await runner.run({
    skill: "email-subject-scorer",
    script: "score_subject.py",
    args: { subject },
    signal: request.signal,
  });
  return result.ok ? Response.json(result.json) : Response.json(result.error, { status: 422 });
}
