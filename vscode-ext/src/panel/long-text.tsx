import type { VNode } from "preact";

import { useHost } from "./host";
import { compact } from "./parts";

/** Draws no more than `limit` characters, since one huge message can exhaust the page. The rest is a click away. */
export function LongText({
  text,
  limit,
  children,
}: {
  text: string;
  limit: number;
  children: (shown: string) => VNode;
}): VNode {
  const host = useHost();
  return (
    <>
      {children(text.slice(0, limit))}
      {text.length > limit && (
        <button class="link" onClick={() => host.do("openText", text)}>
          Open all {compact(text.length)} characters in an editor
        </button>
      )}
    </>
  );
}
