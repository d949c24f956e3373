import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { python } from "@codemirror/lang-python";
import { indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { bytesOf, sizeOf, textOf } from "./content.ts";
import { fill, h } from "./dom.ts";
import { plainText, withEdit } from "./line-ends.ts";
import { isPython } from "./scripts.ts";

export interface EditorOptions {
  label: string;
  /** A file name, whose extension chooses the highlighting. */
  name?: string;
  hint?: string;
  /** Without it, the text is read-only. */
  onChange?: (text: string) => void;
}

const views = new Set<EditorView>();
/** Mod-Enter runs the script. Tab is left alone, so that it moves the focus. */
const keys = keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap]);

/** Shows text in `parent`, in place of what was there. Only the lines in sight are drawn, so any size will do. */
export function showText(
  text: string,
  options: EditorOptions,
  parent: HTMLElement = h("div", { className: "code" }),
): HTMLElement {
  const { label, name = "", hint = "", onChange } = options;
  const isJson = /\.json$/i.test(name);
  let current = text;
  const extensions = [
    keys,
    history(),
    syntaxHighlighting(classHighlighter),
    isPython(name) ? [python(), indentUnit.of("    ")] : EditorView.lineWrapping,
    isJson ? json() : [],
    onChange && (isJson || isPython(name)) ? [lineNumbers(), highlightActiveLine()] : [],
    hint ? placeholder(hint) : [],
    EditorState.readOnly.of(!onChange),
    EditorView.editable.of(Boolean(onChange)),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorView.updateListener.of(({ docChanged, state }) => {
      if (!docChanged) return;
      current = withEdit(current, state.doc.toString());
      onChange?.(current);
    }),
  ];
  parent.replaceChildren();
  views.add(new EditorView({ doc: plainText(text), extensions, parent }));
  queueMicrotask(destroyDetached);
  return parent;
}

/** The same for a file, which is only named by its size if it is not text. */
export function editBytes(
  bytes: Uint8Array,
  options: Omit<EditorOptions, "onChange">,
  onChange: (bytes: Uint8Array) => void,
  parent: HTMLElement = h("div", { className: "code" }),
): HTMLElement {
  const text = textOf(bytes);
  if (text !== undefined)
    return showText(text, { ...options, onChange: (edited) => onChange(bytesOf(edited)) }, parent);
  return fill(parent, [h("p", { className: "empty" }, `${sizeOf(bytes.length)}, not UTF-8 text.`)]);
}

/** Focuses a field, or the editor in it. Without a column, the cursor goes to the line's first word. */
export function focusOn(field: HTMLElement, place?: { line: number; column?: number }): void {
  const view = EditorView.findFromDOM(field);
  (view ?? field).focus();
  field.scrollIntoView({ block: "nearest" });
  if (!view || !place) return;
  const { doc } = view.state;
  const { from, to, text } = doc.line(Math.max(1, Math.min(place.line, doc.lines)));
  const anchor = Math.min(to, from + (place.column ? place.column - 1 : text.length - text.trimStart().length));
  view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
}

/** A view listens to the window until it is destroyed. */
function destroyDetached(): void {
  for (const view of views) {
    if (view.dom.isConnected) continue;
    view.destroy();
    views.delete(view);
  }
}
