// The editor is a third of the page, so it is fetched when it is first needed.

import { highlighted } from "../panel/code-block";
import type * as Module from "./editor/editor";

export type Editor = ReturnType<typeof Module.editorWith>;

let loading: Promise<Editor> | undefined;
let failures = 0;

export function loadEditor(): Promise<Editor> {
  // A browser remembers that an address has failed.
  const address = `./editor.js${failures > 0 ? `?again=${failures}` : ""}`;
  return (loading ??= (import(address) as Promise<typeof Module>).then(
    ({ editorWith }) => editorWith(highlighted),
    () => {
      failures++;
      loading = undefined;
      throw new Error("The editor could not be loaded. Check the connection, and try again.");
    },
  ));
}
