import type { Job } from "../../contract/job.ts";

/** Far more than a job adds. */
const CHECKED_EACH_JOB = 32;

/** The parts of states that one worker may have, so that it can be told to drop those that have been freed. */
export class KeptParts {
  /** Those that were checked longest ago are first. */
  readonly #ids = new Set<number>();
  /** The last job's may not have become a state's yet. */
  #newest: number | undefined;
  #exists: (id: number) => boolean = () => true;

  /** Notes a job's parts, and gives some that no job can name any more. */
  freedBefore({ cell }: Job): number[] | undefined {
    const freed: number[] = [];
    for (let left = Math.min(this.#ids.size, CHECKED_EACH_JOB); left > 0; left--) {
      const [id = 0] = this.#ids;
      this.#ids.delete(id);
      if (this.#exists(id)) this.#ids.add(id);
      else freed.push(id);
    }
    if (this.#newest !== undefined) this.#ids.add(this.#newest);
    this.#newest = cell?.newPart;
    for (const id of cell?.from?.parts ?? []) this.#ids.add(id);
    if (cell) this.#exists = cell.supply.partExists;
    return freed.length > 0 ? freed : undefined;
  }
}
