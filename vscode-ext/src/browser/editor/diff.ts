// A diff: side by side where there is room, and else in one column.

import { MergeView, getChunks, getOriginalDoc, unifiedMergeView } from "@codemirror/merge";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

import { basics } from "./basics";
import type { Highlighter } from "./highlighting";

export interface Sides {
  path: string;
  before: string;
  after: string;
}

export interface Editing {
  /** A new file is one hunk, which needs no buttons of its own. */
  hasHunks: boolean;
  onChange: (sides: Sides, hunksLeft: number) => void;
}

type Verdict = "accept" | "reject";

const COMMON = { collapseUnchanged: { margin: 3, minSize: 4 }, diffConfig: { scanLimit: 10_000, timeout: 500 } };
const BUTTONS = { accept: { icon: "check", label: "Accept hunk" }, reject: { icon: "discard", label: "Reject hunk" } };

/** Returns the function that takes it away. */
export function showDiff(parent: HTMLElement, highlighter: Highlighter, first: Sides, editing?: Editing): () => void {
  const wide = matchMedia("(min-width: 900px)");
  const { path } = first;
  let { before, after } = first;
  let view: MergeView | EditorView | undefined;

  const watching = EditorView.updateListener.of(({ transactions }) => {
    if (!view || !transactions.some((one) => one.docChanged || one.isUserEvent("accept"))) return;
    const { state } = view instanceof MergeView ? view.b : view;
    before = (view instanceof MergeView ? view.a.state.doc : getOriginalDoc(state)).toString();
    after = state.doc.toString();
    editing?.onChange(
      { path, before, after },
      (view instanceof MergeView ? view : getChunks(state))?.chunks.length ?? 0,
    );
  });
  const side = (label: string, isEditable: boolean): Extension => [
    basics(highlighter, path, label, isEditable),
    watching,
  ];
  const draw = (): void => {
    view?.destroy();
    const proposed = side("The new text", !!editing);
    const isTwoSided = wide.matches && first.before !== "" && first.after !== "";
    view = isTwoSided
      ? sideBySide(parent, [before, side("The old text", false)], [after, proposed], !!editing?.hasHunks)
      : new EditorView({
          parent,
          doc: after,
          extensions: [
            proposed,
            unifiedMergeView({ ...COMMON, original: before, mergeControls: !!editing?.hasHunks && hunkButton }),
          ],
        });
  };
  draw();
  wide.addEventListener("change", draw);
  return () => {
    wide.removeEventListener("change", draw);
    view?.destroy();
  };
}

type Side = [text: string, extensions: Extension];

/** CodeMirror's own control here only reverts, and only by mouse. */
function sideBySide(parent: HTMLElement, a: Side, b: Side, hasHunks: boolean): MergeView {
  const renderRevertControl = (): HTMLElement => {
    const control = document.createElement("div");
    const verdicts: Verdict[] = ["accept", "reject"];
    control.append(
      ...verdicts.map((verdict) => hunkButton(verdict, () => settle(view, Number(control.dataset.chunk), verdict))),
    );
    control.addEventListener("mousedown", (event) => event.stopPropagation());
    return control;
  };
  const view = new MergeView({
    ...COMMON,
    parent,
    a: { doc: a[0], extensions: a[1] },
    b: { doc: b[0], extensions: b[1] },
    ...(hasHunks && { revertControls: "a-to-b", renderRevertControl }),
  });
  return view;
}

/** Copies one side of the hunk over the other, so that it no longer differs. */
function settle({ a, b, chunks }: MergeView, index: number, verdict: Verdict): void {
  const chunk = chunks[index];
  if (!chunk) return;
  const old = { view: a, from: chunk.fromA, to: chunk.toA };
  const proposed = { view: b, from: chunk.fromB, to: chunk.toB };
  const [source, target] = verdict === "accept" ? [proposed, old] : [old, proposed];
  // A hunk ends after its last line break, also where the text has none.
  const end = target.view.state.doc.length;
  const lines = source.view.state.sliceDoc(source.from, Math.max(source.from, source.to - 1));
  const insert = source.from !== source.to && target.to <= end ? `${lines}\n` : lines;
  target.view.dispatch({ changes: { from: target.from, to: Math.min(end, target.to), insert } });
}

function hunkButton(verdict: Verdict, act: (event: MouseEvent) => void): HTMLElement {
  const { icon, label } = BUTTONS[verdict];
  const button = Object.assign(document.createElement("button"), {
    className: `hunk ${verdict}`,
    ariaLabel: label,
    title: label,
  });
  button.append(
    Object.assign(document.createElement("span"), { className: `codicon codicon-${icon}`, ariaHidden: "true" }),
  );
  // Otherwise the editor takes the focus, and a phone its keyboard.
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", (event) => {
    // The second half of a double click would land on the next hunk.
    if (event.detail > 1) return;
    const card = button.closest<HTMLElement>(".editor");
    const hadFocus = document.activeElement === button;
    act(event);
    if (hadFocus)
      requestAnimationFrame(() => card?.querySelector<HTMLElement>(".hunk, [contenteditable=true]")?.focus());
  });
  return button;
}
