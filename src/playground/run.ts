import type { BrowserRunner, RunRequest, RunResult } from "skillcell/browser";
import { sameBytes } from "../files/bytes.ts";
import { encodeDisplays } from "../run/displays.ts";
import type { Files } from "./content.ts";
import { inputsOf } from "./draft.ts";
import type { Subject } from "./explain.ts";
import { plainText } from "./line-ends.ts";
import type { OpenSkill } from "./skill.ts";
import { showLine } from "./source-pane.ts";

/** The skill that the sandbox sees. */
export interface Mounted {
  folder: string;
  files: Files;
}

/** What one press of Run asked for. Later edits leave it as it is. */
export interface Run {
  subject: Subject;
  mounted: Mounted | undefined;
  request: RunRequest;
}

/** Throws a `FormError`. */
export function prepareRun(skill: OpenSkill): Run {
  const { draft, files, folder } = skill;
  const { path, module } = draft;
  const request = { ...inputsOf(draft), ...(module ? { module } : { script: path }), skill: folder };
  const textAt = (name: string): string => plainText(new TextDecoder().decode(files[name]));
  const find: Subject["find"] = (file) => {
    const name = /^\/skills\/[^/]+\/(.+)$/s.exec(file)?.[1];
    if (!name || !Object.hasOwn(files, name)) return undefined;
    return { name, text: textAt(name), show: (line) => showLine(skill, name, line) };
  };
  const subject: Subject = {
    kind: "script",
    path,
    source: textAt(path),
    timeoutMs: Number(request.timeoutMs),
    skill,
    find,
  };
  return { subject, mounted: { folder, files }, request };
}

export function execute(
  runner: BrowserRunner,
  { mounted, request }: Omit<Run, "subject">,
  more: RunRequest,
): Promise<RunResult> {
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
    encodeDisplays(result),
    ...Object.values(result.files),
    ...Object.values(result.tmpFiles),
  ];
  const others = bytes(b);
  return facts(a) === facts(b) && bytes(a).every((part, index) => sameBytes(part, others[index] as Uint8Array));
}
