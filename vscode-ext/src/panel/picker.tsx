import type { SelectHTMLAttributes, VNode } from "preact";

import { Icon } from "./parts";

type Props = SelectHTMLAttributes & {
  kind: string;
  /** The select itself is invisible, and lies over this text. */
  shown: string | undefined;
};

export function Picker({ kind, title, shown, ...select }: Props): VNode {
  return (
    <span class={`picker ${kind}`} title={title}>
      <span aria-hidden="true">{shown}</span>
      <Icon name="chevron-down" />
      <select {...select} />
    </span>
  );
}
