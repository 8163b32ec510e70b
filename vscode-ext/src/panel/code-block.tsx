import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import type { ComponentChildren, VNode } from "preact";

import { CopyButton } from "./parts";

/** A block is highlighted again with each batch of tokens, so a longer one would make the page stutter. */
const MAX_HIGHLIGHTED_CHARS = 12_000;

let highlighter: ReturnType<typeof createLowlight> | undefined;

export function CodeBlock({ code, language }: { code: string; language: string }): VNode {
  highlighter ??= createLowlight(common);
  const canHighlight = code.length <= MAX_HIGHLIGHTED_CHARS && highlighter.registered(language);
  return (
    <div class="code-block">
      <div class="heading">
        <span class="quiet">{language.slice(0, 30)}</span>
        <CopyButton text={code} label="Copy code" />
      </div>
      <pre tabIndex={0}>
        <code>{canHighlight ? highlighter.highlight(language, code).children.map(render) : code}</code>
      </pre>
    </div>
  );
}

function render(node: RootContent): ComponentChildren {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  return <span class={(node.properties.className as string[]).join(" ")}>{node.children.map(render)}</span>;
}
