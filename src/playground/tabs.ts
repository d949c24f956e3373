import { byId } from "./dom.ts";

const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];
const paneOf = (tab: HTMLElement): HTMLElement => byId(tab.getAttribute("aria-controls") as string);

/** Brings an element into sight: opens its tab, and the section that it is folded in. */
export function reveal(element: HTMLElement): HTMLElement {
  for (const tab of tabs) {
    const chosen = paneOf(tab).contains(element);
    tab.ariaSelected = String(chosen);
    tab.tabIndex = chosen ? 0 : -1;
    paneOf(tab).hidden = !chosen;
  }
  element.closest("details")?.setAttribute("open", "");
  return element;
}

/** Wires up the tab list, with the arrow keys, Home and End. */
export function setUpTabs(): void {
  tabs.forEach((tab, index) => {
    tab.onclick = () => reveal(paneOf(tab));
    tab.onkeydown = (event) => {
      const to = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      tabs.at(to)?.click();
      tabs.at(to)?.focus();
    };
  });
  reveal(byId("input"));
  // It scrolls, and may hold nothing else that takes the focus.
  byId("instructions").tabIndex = 0;
}
