// Opens what the panel links to.

import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { locationIn } from "../common/location";
import type { HelveClient } from "../host/helve-client";
import { showDialog } from "./dialog";
import { loadEditor } from "./load-editor";

/** `mount` draws into the element once, and returns the function that takes it away. */
export function Mounted({ mount }: { mount: (parent: HTMLElement) => () => void }): VNode {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (parent.current ? mount(parent.current) : undefined), []);
  return <div class="editor" ref={parent} />;
}

export async function openText(title: string, text: string, line?: number): Promise<void> {
  const editor = await loadEditor();
  await showDialog(title, "viewer", () => <Mounted mount={(parent) => editor.showText(parent, title, text, line)} />);
}

export async function openFile(helve: HelveClient, link: string): Promise<void> {
  const { path, line } = locationIn(link);
  const { text } = await helve.ask("_helve/file", { path });
  if (text === null) throw new Error(`${path} is not in the workspace.`);
  await openText(path, text, line);
}

export async function openChange(helve: HelveClient, turn: string, path: string): Promise<void> {
  const [editor, earlier, now] = await Promise.all([
    loadEditor(),
    helve.ask("_helve/earlier", { turn, path }),
    helve.ask("_helve/file", { path }),
  ]);
  const sides = { path, before: earlier.text, after: now.text ?? "" };
  await showDialog(`${path}, before the turn and now`, "viewer", () => (
    <Mounted mount={(parent) => editor.showDiff(parent, sides)} />
  ));
}

export async function copy(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A page on plain HTTP has no `navigator.clipboard`.
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", fill, { once: true });
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  document.execCommand("copy");
  removeEventListener("copy", fill);
}
