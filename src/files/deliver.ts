/** Hands what a run wrote to a folder of the host, and words what became of it. */

import type { RunResult } from "../contract/types.ts";
import type { HostFolder, Staged } from "./host-folder.ts";
import { wholeOf } from "./lazy-file.ts";
import { type Outputs, tmpOutputs, workOutputs } from "./outputs.ts";
import type { Protected } from "./protected.ts";
import { quoted } from "./quote.ts";
import { type Destination, type Saved, save } from "./save.ts";
import type { SaveRules } from "./save-plan.ts";
import { namedInTmp } from "./tmp-names.ts";

export interface DeliveryOptions extends Destination {
  /** The files that a successful run may replace: none, its inputs while they are as it got them, or any. Or a rule. */
  replace: "none" | "inputs" | "any" | SaveRules["keep"];
  /** Asked only when there is something to save. */
  protect(): Promise<readonly Protected[]>;
  /** How a folder is named to the caller. */
  show(folder: string): string;
}

export interface Delivery {
  /** The folder that holds the working directory's files, if there were any and they are saved. */
  folder?: string;
  /** The same for those of `/tmp`, which are under `tmp/` there. */
  tmpFolder?: string | undefined;
  /** Whether all that was left in `/tmp` is saved. */
  savedTmp?: boolean;
  /** Whether the destination could not take something. */
  failed: boolean;
  /** Sentences for the caller. A plain one only says that files are where the caller wanted them. */
  notes: { text: string; plain?: boolean }[];
}

export async function deliver(
  result: RunResult,
  staged: Staged,
  from: HostFolder,
  to: DeliveryOptions,
): Promise<Delivery> {
  const delivery: Delivery = { failed: false, notes: [] };
  const left = Object.keys(result.tmpFiles);
  const written = workOutputs(result, staged);
  const hasFiles = Object.keys(written.files).length > 0;
  if (!hasFiles && left.length === 0) return delivery;

  let protect: readonly Protected[];
  try {
    protect = await to.protect();
  } catch (error) {
    return { failed: true, notes: [{ text: `Nothing was saved. ${(error as Error).message}` }] };
  }
  const rules: SaveRules = {
    protect,
    async keep(path, holds) {
      if (typeof to.replace === "function") return to.replace(path, holds);
      // It may have been cut short with the file open.
      if (!result.ok) return "exists, and the run failed";
      if (to.replace === "any") return undefined;
      // A script that never saw a file may have meant to add to it.
      const seen = to.replace === "inputs" ? staged.inputs.files.get(path) : undefined;
      if (!seen) return `exists (to replace it, ${from.terms.overwrite})`;
      const bytes = wholeOf(seen);
      return bytes && (await holds(bytes)) ? undefined : "is not as the run got it";
    },
  };
  const put = async (outputs: Outputs, what: string, destination: Destination): Promise<Saved> => {
    const saved = await save(outputs.files, destination, rules, outputs.wishes);
    const { folder, because, failure, notExecutable, renamed } = saved;
    if (failure) delivery.notes.push({ text: `Cannot save in ${to.show(to.folder)}: ${failure}.` });
    delivery.failed ||= !folder || (to.direct && failure !== undefined);
    const why = because && !failure ? `, because ${because}` : "";
    const plain = outputs === written && folder === to.folder;
    const text = folder ? `Saved ${what} in ${to.show(folder)}${why}` : `Not saved: ${what}`;
    delivery.notes.push({ text, plain });
    if (renamed) {
      const [names, savedAs] = [renamed.map(([path]) => path), renamed.map(([, path]) => path)];
      const text = `Saved ${quoted(names)} as ${quoted(savedAs)}: this disk cannot take such a name, or tell it from another.`;
      delivery.notes.push({ text });
    }
    if (notExecutable?.length) {
      const text = `The script made ${quoted(notExecutable)} executable, but a replaced file gains no permission. Use chmod.`;
      delivery.notes.push({ text });
    }
    return saved;
  };
  if (hasFiles) delivery.folder = (await put(written, quoted(Object.keys(written.files)), to)).folder;

  const { argv = [], args, env = {}, code } = staged.request;
  const texts = [...argv, args, code, ...Object.values(env), result.stdout, result.stderr];
  const named = new Set(
    await namedInTmp(
      left,
      texts.filter((text) => typeof text === "string"),
    ),
  );
  if (named.size > 0) {
    const outputs = tmpOutputs(named, result, staged);
    const what = `${quoted([...named].map((path) => `/tmp/${path}`))} as ${quoted(Object.keys(outputs.files))}`;
    const { folder } = await put(
      outputs,
      what,
      delivery.folder ? { ...to, folder: delivery.folder, direct: true } : to,
    );
    delivery.tmpFolder = folder;
    delivery.savedTmp = folder !== undefined && named.size === left.length;
  }
  const scratch = left.filter((path) => !named.has(path) && !path.endsWith("/")).map((path) => `/tmp/${path}`);
  if (scratch.length > 0) {
    delivery.notes.push({ text: `Not saved: ${quoted(scratch)}, which no argument or output names.` });
  }
  return delivery;
}
