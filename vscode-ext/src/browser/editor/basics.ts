// What every view has.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";

import { type Highlighter, highlighting } from "./highlighting";

/** Those that could hide or reorder text, beside the control characters that CodeMirror shows anyway. */
const HIDDEN_CHARACTERS = /[\u202a-\u202e\u2060-\u2069]/g;

/** Tab is left alone, so that the keyboard can leave the editor. */
export function basics(highlighter: Highlighter, path: string, label: string, isEditable: boolean): Extension {
  return [
    // Any other line break stays as it is.
    EditorState.lineSeparator.of("\n"),
    EditorView.clipboardInputFilter.of((text) => text.replaceAll("\r\n", "\n")),
    EditorView.cspNonce.of(document.querySelector<HTMLElement>("link[nonce]")?.nonce ?? ""),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorView.lineWrapping,
    lineNumbers(),
    highlightSpecialChars({ addSpecialChars: HIDDEN_CHARACTERS }),
    highlighting(highlighter, path),
    isEditable
      ? [history(), keymap.of([...defaultKeymap, ...historyKeymap])]
      : [EditorState.readOnly.of(true), EditorView.editable.of(false)],
  ];
}
