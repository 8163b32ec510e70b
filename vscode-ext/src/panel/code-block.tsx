import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import type { ComponentChildren, VNode } from "preact";

import { CopyButton } from "./parts";

/** A block is highlighted again with each batch of tokens, so a longer one would make the page stutter. */
const MAX_HIGHLIGHTED_CHARS = 12_000;

let highlighter: ReturnType<typeof createLowlight> | undefined;

/** `language` may be a file's extension. Returns nothing if it is not known. */
export function highlighted(code: string, language: string): RootContent[] | undefined {
  highlighter ??= createLowlight(common);
  return highlighter.registered(language) ? highlighter.highlight(language, code).children : undefined;
}

export function CodeBlock({ code, language }: { code: string; language: string }): VNode {
  const nodes = code.length <= MAX_HIGHLIGHTED_CHARS ? highlighted(code, language) : undefined;
  return (
    <div class="code-block">
      <div class="heading">
        <span class="quiet">{language.slice(0, 30)}</span>
        <CopyButton text={code} label="Copy code" />
      </div>
      <pre tabIndex={0}>
        <code>{nodes?.map(render) ?? code}</code>
      </pre>
    </div>
  );
}

function render(node: RootContent): ComponentChildren {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  return <span class={(node.properties.className as string[]).join(" ")}>{node.children.map(render)}</span>;
}
