import type { Report } from "../../sandbox/engine/report.ts";

const MAX_MISSING = 20;
/** Python looks for source under names such as `<unknown>` as it writes a traceback. */
const NO_FILE = /^(<.*>)?$/;
/** Places where the stdlib and imports look for things as a matter of course. */
const SYSTEM_PATH = /^\/(bin|dev|etc|lib|packages|proc|skills|sys|usr|venv)(\/|$)/;

/** The paths that a script went without, and that may be inputs which its caller forgot. */
export function missingIn({ absent = [], leftOut = [] }: Report): string[] {
  const notable = absent.filter((path) => !SYSTEM_PATH.test(path) && !NO_FILE.test(path));
  return [...new Set([...leftOut.slice(0, MAX_MISSING), ...notable.slice(0, MAX_MISSING)])];
}
