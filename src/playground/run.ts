import type { BrowserRunner, RunRequest, RunResult } from "skillcell/browser";
import { sameBytes } from "../files/bytes.ts";
import type { Files } from "./content.ts";
import { inputsOf } from "./draft.ts";
import type { OpenSkill } from "./skill.ts";

/** What one press of Run asked for. Later edits leave it as it is. */
export interface Run {
  skill: OpenSkill;
  files: Files;
  path: string;
  /** The skill that the sandbox sees. The scratch pad need have none. */
  mounted: { folder: string; files: Files } | undefined;
  request: RunRequest;
}

/** `used` is the skill that the scratch pad imports from. Throws a `FormError`. */
export function prepareRun(skill: OpenSkill, used: OpenSkill | undefined): Run {
  const { draft, files, isPad } = skill;
  const { path, module } = draft;
  const source = isPad ? used : skill;
  const entry = isPad ? { code: new TextDecoder().decode(files[path]) } : module ? { module } : { script: path };
  const mounted = source && { folder: source.folder, files: source.files };
  return { skill, files, path, mounted, request: { ...inputsOf(draft), ...entry, skill: mounted?.folder } };
}

export function execute(runner: BrowserRunner, { mounted, request }: Run, more: RunRequest): Promise<RunResult> {
  if (mounted) runner.setSkill(mounted.folder, mounted.files);
  const running = runner.run({ ...request, ...more });
  // Two skills of the page may have one name.
  if (mounted) runner.removeSkill(mounted.folder);
  return running;
}

export function sameResult(a: RunResult, b: RunResult): boolean {
  const facts = ({ exitCode, deleted, refused, files, tmpFiles }: RunResult): string =>
    JSON.stringify([exitCode, deleted, refused, Object.keys(files), Object.keys(tmpFiles)]);
  const bytes = (result: RunResult): Uint8Array[] => [
    result.stdoutBytes,
    result.stderrBytes,
    ...Object.values(result.files),
    ...Object.values(result.tmpFiles),
  ];
  const others = bytes(b);
  return facts(a) === facts(b) && bytes(a).every((part, index) => sameBytes(part, others[index] as Uint8Array));
}
