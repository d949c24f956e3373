/** The names that mean something in a tree of skills. */

/** Never skills, and never a skill's resources. */
export const TOOLING_FOLDERS: ReadonlySet<string> = new Set([".git", "node_modules", "venv", ".venv", "__pycache__"]);
/** A SKILL.md in these folders of a skill is a template or a sample. */
export const RESOURCE_FOLDERS: ReadonlySet<string> = new Set(["scripts", "references", "assets"]);

export const isSkillFile = (name: string): boolean => name.length === 8 && name.toLowerCase() === "skill.md";

export const MAX_SKILL_FILE_BYTES: number = 1024 * 1024;
