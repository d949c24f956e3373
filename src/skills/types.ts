/** Something wrong with a skill. On loading, an `error` means that the skill is left out of lists and catalogs. */
export interface Diagnostic {
  severity: "error" | "warning";
  message: string;
  /** Counted from 1. Absent when the problem is the whole file or folder. */
  line?: number;
}

export interface FileDiagnostic extends Diagnostic {
  file: string;
}

/** What a SKILL.md says. */
export interface SkillDocument {
  /** One safe path segment: the declared name, or else the folder's. */
  name: string;
  description: string;
  license?: string;
  compatibility?: string;
  metadata: Record<string, string>;
  /** Absent when the skill sets no rules. An empty list allows nothing. */
  allowedTools?: string[];
  /** Rules for calls that are refused while the skill is active. */
  disallowedTools?: string[];
  /** The names by which the body refers to its arguments, in order. */
  arguments?: string[];
  whenToUse?: string;
  version?: string;
  /** Absent when the skill keeps the session's model. */
  model?: string;
  /** The skill changes how the agent works, where most skills do one task. */
  mode: boolean;
  tags: string[];
  userInvocable: boolean;
  disableModelInvocation: boolean;
  argumentHint?: string;
  /** Unknown keys. Their scalars are the text that was written. */
  extra: Record<string, unknown>;
  /** The instructions, with `\n` line ends. */
  body: string;
}

/** Where a skill was found. `custom` is a `skillDirs` entry. */
export type Scope = "user" | "project" | "plugin" | "bundled" | "custom";

/** A Claude Code plugin: a folder whose files its skills share. */
export interface Plugin {
  /** One safe path segment. */
  name: string;
  /** The real path of its folder. */
  dir: string;
}

/** A skill on disk. */
export interface Skill extends SkillDocument {
  /** The real path of its folder. */
  dir: string;
  /** The path of its SKILL.md. */
  file: string;
  scope: Scope;
  plugin?: Plugin;
}
