import type { ServerContext } from "@modelcontextprotocol/server";
import { clip, type OnProgress } from "../tools/tool.ts";

const QUIET_MS = 1000;
/** Output is gathered for this long, so that a script cannot flood its client with messages. */
const GATHER_MS = 50;

export interface Progress {
  onProgress: OnProgress;
  /** Sends what is still held. */
  end(): Promise<void>;
}

/** Sends a call's output as it comes, and otherwise a sign of life for clients whose own time limit is short. */
export function reportProgress({ mcpReq: { notify, _meta } }: ServerContext): Progress | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  let held = "";
  let gathering: NodeJS.Timeout | undefined;
  async function send(): Promise<void> {
    const params = {
      progressToken,
      progress: ++progress,
      ...(held && { message: clip(held, "It is in the result.") }),
    };
    held = "";
    clearTimeout(gathering);
    gathering = undefined;
    await notify({ method: "notifications/progress", params }).catch(() => {});
  }
  const alive = setInterval(send, QUIET_MS);
  return {
    onProgress(text) {
      held += text;
      gathering ??= setTimeout(send, GATHER_MS);
    },
    async end() {
      clearInterval(alive);
      clearTimeout(gathering);
      if (held) await send();
    },
  };
}
