/** Quotes a word for the user's shell, if it needs that. In a browser that is taken to be a POSIX shell. */
export function shellWord(word: string): string {
  if (globalThis.process?.platform === "win32") {
    if (/^[\w./\\:+-]+$/.test(word)) return word;
    // Double quotes suit both cmd and PowerShell. What either would still interpret is quoted for PowerShell.
    return /["$`%]|\\$/.test(word) ? `'${word.replaceAll("'", "''")}'` : `"${word}"`;
  }
  return /^[\w./:@%+=,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
