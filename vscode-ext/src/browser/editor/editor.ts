// The entry of the part that loads later: CodeMirror, for diffs and for long texts.

import { EditorView } from "@codemirror/view";

import { basics } from "./basics";
import { type Editing, type Sides, showDiff } from "./diff";
import type { Highlighter } from "./highlighting";

/** Each function returns the one that takes its view away. */
interface Editor {
  showText(parent: HTMLElement, path: string, text: string, line?: number): () => void;
  showDiff(parent: HTMLElement, sides: Sides, editing?: Editing): () => void;
}

/** The panel lends its highlighter, so that code looks the same in both and no grammar is loaded twice. */
export function editorWith(highlighter: Highlighter): Editor {
  return {
    showText(parent, path, doc, line) {
      const view = new EditorView({ parent, doc, extensions: basics(highlighter, path, path, false) });
      if (line) {
        const { from, to } = view.state.doc.line(Math.min(line, view.state.doc.lines));
        view.dispatch({
          selection: { anchor: from, head: to },
          effects: EditorView.scrollIntoView(from, { y: "center" }),
        });
      }
      return () => view.destroy();
    },
    showDiff: (parent, sides, editing) => showDiff(parent, highlighter, sides, editing),
  };
}
