/** What the page says and asks outside a run. */

import { button, byId, type Child, fill, h } from "./dom.ts";

/** It stays until it is dismissed or the user does the next thing. */
export function showNotice(tone: "good" | "warn" | "bad", ...words: Child[]): void {
  const notice = fill(byId("notice"), [h("p", {}, ...words), button("Dismiss", clearNotice)]);
  Object.assign(notice, { className: `note ${tone}`, hidden: false }).scrollIntoView({ block: "nearest" });
}

export function clearNotice(): void {
  fill(byId("notice"), []).hidden = true;
}

/** Asks before work is given up. `keep` has the focus, and is also what Escape chooses. */
export function agreesTo(question: string, lose: string, keep = "Cancel"): Promise<boolean> {
  return new Promise((resolve) => {
    // Not left to the `close` event, which comes later: a key that is pressed in between would be lost.
    const answer = (agrees: boolean): void => {
      dialog.close();
      dialog.remove();
      resolve(agrees);
    };
    const choices = [button(keep, () => answer(false)), button(lose, () => answer(true))];
    const onclose = (): void => answer(false);
    const content = [h("p", {}, question), h("div", { className: "row" }, ...choices)];
    const dialog: HTMLDialogElement = h("dialog", { ariaLabel: question, onclose }, ...content);
    document.body.appendChild(dialog).showModal();
  });
}
