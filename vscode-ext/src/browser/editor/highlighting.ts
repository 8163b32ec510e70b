// Colours a view's text with the panel's highlighter.

import type { Extension, Range } from "@codemirror/state";
import { Decoration, type DecorationSet, type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import type { RootContent } from "hast";

export type Highlighter = (code: string, language: string) => RootContent[] | undefined;

/** The whole text is read each time, so a longer one would make typing stutter. */
const MAX_CHARS = 200_000;
const AFTER_TYPING_MS = 300;

export function highlighting(highlighter: Highlighter, path: string): Extension {
  const language =
    path
      .split(/[./\\]/)
      .at(-1)
      ?.toLowerCase() ?? "";
  const decorationsOf = ({ state: { doc } }: EditorView): DecorationSet => {
    const marks: Range<Decoration>[] = [];
    if (doc.length <= MAX_CHARS) addMarks(highlighter(doc.toString(), language) ?? [], 0, marks);
    return Decoration.set(marks, true);
  };
  return ViewPlugin.define(
    (view) => {
      let timer: number | undefined;
      const plugin = {
        decorations: decorationsOf(view),
        update({ docChanged, changes }: ViewUpdate): void {
          if (!docChanged) return;
          plugin.decorations = plugin.decorations.map(changes);
          clearTimeout(timer);
          timer = setTimeout(() => {
            plugin.decorations = decorationsOf(view);
            view.dispatch();
          }, AFTER_TYPING_MS);
        },
        destroy: () => clearTimeout(timer),
      };
      return plugin;
    },
    { decorations: ({ decorations }) => decorations },
  );
}

/** Returns where the nodes' text ends. */
function addMarks(nodes: RootContent[], start: number, marks: Range<Decoration>[]): number {
  return nodes.reduce((from, node) => {
    if (node.type !== "element") return from + (node.type === "text" ? node.value.length : 0);
    const to = addMarks(node.children, from, marks);
    if (to > from)
      marks.push(Decoration.mark({ class: (node.properties.className as string[]).join(" ") }).range(from, to));
    return to;
  }, start);
}
