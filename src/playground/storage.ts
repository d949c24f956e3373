/** Keeps the user's work in this browser, and tells the page's other tabs of each change. */

import { createStore, del, get, getMany, keys, set } from "idb-keyval";
import { byId } from "./dom.ts";

/** By its path, since one origin may serve several playgrounds. */
const name = `skillcell playground ${new URL(".", location.href).pathname}`;
const store = createStore(name, "kept");
const tabs = new BroadcastChannel(name);

export type Kind = "skill" | "work" | "wheel" | "page" | "notebook";
type Key = [kind: Kind, id: string];

/** The newest value of each key that is being written, or could not be. */
const unsaved = new Map<string, { value: unknown; failed: boolean }>();

export const hasUnsaved = (): boolean => unsaved.size > 0;

/** Everything of one kind, by id. A browser that keeps nothing has nothing. */
export async function load<Value>(kind: Kind): Promise<Map<string, Value>> {
  try {
    const wanted = (await keys<Key>(store)).filter((key) => key[0] === kind);
    const values = await getMany<Value>(wanted, store);
    return new Map(wanted.map(([, id], index) => [id, values[index] as Value]));
  } catch {
    return new Map();
  }
}

export async function loadOne<Value>(kind: Kind, id: string): Promise<Value | undefined> {
  try {
    return await get<Value>([kind, id], store);
  } catch {
    return undefined;
  }
}

/** `undefined` removes it. Changes that come during a write, as in typing, share the next one. */
export async function keep(kind: Kind, id: string, value: unknown): Promise<void> {
  const slot = `${kind} ${id}`;
  const writing = unsaved.get(slot)?.failed === false;
  const entry = Object.assign(unsaved.get(slot) ?? {}, { value, failed: false });
  unsaved.set(slot, entry);
  if (writing) return;
  try {
    let written: unknown;
    do {
      written = entry.value;
      await (written === undefined ? del([kind, id], store) : set([kind, id], written, store));
    } while (written !== entry.value);
    unsaved.delete(slot);
    tabs.postMessage([kind, id]);
  } catch {
    entry.failed = true;
  }
  byId("not-kept").hidden = ![...unsaved.values()].some(({ failed }) => failed);
}

/** Without this, a tab that is behind would write its old text over the newer. */
export function onKeptElsewhere<Value>(kind: Kind, listener: (id: string, value: Value | undefined) => void): void {
  tabs.addEventListener("message", async ({ data }: MessageEvent<Key>) => {
    if (data[0] === kind) listener(data[1], await get<Value>(data, store));
  });
}
