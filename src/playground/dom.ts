export type Child = Node | string | false | undefined;

/** Makes an element. A string child is always text: HTML is parsed only for the frames of displays.ts. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(Object.assign(document.createElement(tag), properties), children);
}

export function fill<Parent extends Element>(parent: Parent, children: readonly Child[]): Parent {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  return parent;
}

/** An element of index.html. */
export const byId = <Kind extends HTMLElement = HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;

export const note = (tone: "good" | "warn" | "bad", ...children: Child[]): HTMLElement =>
  h("p", { className: `note ${tone}` }, ...children);

export const button = (text: string, onclick: () => unknown, ariaLabel: string | null = null): HTMLButtonElement =>
  h("button", { type: "button", onclick, ariaLabel }, text);

/** A button that reads as a link, for use in a sentence. */
export const link = (text: string, onclick: () => unknown): HTMLElement =>
  Object.assign(button(text, onclick), { className: "link" });

export const heading = (...children: Child[]): HTMLElement => h("div", { className: "heading" }, ...children);

export function download(path: string, bytes: Uint8Array): void {
  // With this type a browser only ever saves the file, even one that holds HTML.
  const href = URL.createObjectURL(new Blob([bytes as BlobPart], { type: "application/octet-stream" }));
  h("a", { href, download: path.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
