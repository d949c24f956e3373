import type { Answer, Ending, Fetch, Question } from "../contract/job.ts";
import { concat } from "../files/bytes.ts";
import type { Monitor } from "../sandbox/engine/journal.ts";
import { REFUSALS, type Track } from "../sandbox/kernel/kernel.ts";
import type { FromWorker } from "./protocol.ts";

/** A run may send this many messages at once, and then one each millisecond. */
const BURST = 2000;
/** Held output is sent at this size, whatever the rate. `limits.outputBytes` bounds how often that can be. */
const BATCH_BYTES = 64 * 1024;

/**
 * Sends a run's output to the page as it is written, so that it outlives a killed worker. Only a flood is held back
 * and sent in batches, at the next write or tick: a message for each of a million writes would freeze the page.
 */
export class MessageMonitor implements Monitor {
  /** The page's answer to the question that was last sent. */
  answer: Answer | undefined;
  readonly #send: (message: FromWorker) => void;
  readonly #started = performance.now();
  #held: [Track, Uint8Array[]][] = [];
  #heldBytes = 0;
  #sent = 0;

  constructor(send: (message: FromWorker) => void) {
    this.#send = send;
  }

  write(track: Track, bytes: Uint8Array): void {
    const last = this.#held.at(-1);
    if (last?.[0] === track) last[1].push(bytes.slice());
    else this.#held.push([track, [bytes.slice()]]);
    this.#heldBytes += bytes.length;
    if (track === REFUSALS) this.flush();
    else this.#flushIfDue();
  }

  /** A worker without shared memory cannot wait, so the run stops here, and asks again when it has started again. */
  ask(question: Question): Answer | undefined {
    const { answer } = this;
    this.answer = undefined;
    if (answer) return answer;
    this.flush();
    this.#send({ kind: "ask", question });
    return undefined;
  }

  /** It is sent all that the page has. Only a state that was saved on a server can name more. */
  fetch({ path }: Fetch): Ending {
    return { kind: "crashed", cause: "input", detail: `${path}: the state does not hold all of it. Give it in files` };
  }

  /** Called at every tick. A busy worker hears nothing from the page, which aborts a run by killing it. */
  aborted(): boolean {
    if (this.#heldBytes > 0) this.#flushIfDue();
    return false;
  }

  flush(): void {
    if (this.#heldBytes === 0) return;
    this.#send({ kind: "write", writes: this.#held.map(([track, parts]) => [track, concat(parts)]) });
    this.#held = [];
    this.#heldBytes = 0;
    this.#sent++;
  }

  #flushIfDue(): void {
    if (this.#heldBytes >= BATCH_BYTES || this.#sent < BURST + (performance.now() - this.#started)) this.flush();
  }
}
