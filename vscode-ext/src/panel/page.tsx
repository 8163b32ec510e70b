// The frame of a page that is shown in place of the chat.

import type { ComponentChildren, RefObject, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";

import { useHost } from "./host";

interface Props {
  name: string;
  title: string;
  /** It gets the focus at first. A page gives it the focus again when it removes the control that had it. */
  heading: RefObject<HTMLHeadingElement | null>;
  children: ComponentChildren;
}

export function Page({ name, title, heading, children }: Props): VNode {
  const host = useHost();
  useLayoutEffect(() => heading.current?.focus(), []);
  const close = (): void => host.emit({ type: "focus" });
  return (
    <div class={`page ${name}`} onKeyDown={({ key }) => key === "Escape" && close()}>
      <div class="heading">
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        <button class="link" onClick={close}>
          Back to the chat
        </button>
      </div>
      {children}
    </div>
  );
}
