/** What the hosts that connect can take. */

/** Claude Code cuts a tool's description and the server's instructions at 2 KB. */
export const DESCRIPTION_BYTES = 2000;

/** For all of a result's pictures. With them as base64, it stays under the 1 MB at which Claude Desktop refuses one. */
export const PICTURE_BYTES = 700_000;

export interface Host {
  /** The most that a result may weigh, as JSON. */
  resultBytes: number;
  /** Whether it gives a prompt one word for each declared argument, and drops the rest. */
  splitsWords: boolean;
}

/**
 * VS Code replaces a result of more than 8 KB with a file, so that is what an unknown host gets. Codex cuts at about
 * 48 KB, and Claude Code at 25,000 tokens. `name` is the client's own, or its `User-Agent`.
 */
export function hostOf(name: string): Host {
  return {
    resultBytes: /claude-code|codex/i.test(name) ? 30_000 : 8000,
    splitsWords: /claude-code|gemini-cli/i.test(name),
  };
}

export const weigh = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** What is made from the largest `size` tried that fits, or else from the smallest. Characters weigh up to 6 bytes. */
export function shrinkToFit<Made>(size: number, make: (size: number) => Made, fits: (made: Made) => boolean): Made {
  for (let tried = size; ; tried = Math.floor(tried * 0.85)) {
    const made = make(tried);
    if (fits(made) || tried < 100) return made;
  }
}
