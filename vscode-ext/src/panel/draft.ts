// What is in the message box.

import type { Message, Selection } from "../common/channel";

export interface Draft extends Message {
  selections: Selection[];
}

export const EMPTY_DRAFT: Draft = { text: "", picked: [], selections: [] };

/** A message that comes back never replaces what has been typed since. */
export function withMessage(draft: Draft, { text, picked, images }: Message): Draft {
  return {
    ...draft,
    text: [draft.text, text].filter(Boolean).join("\n\n"),
    picked: [...draft.picked, ...picked],
    images: images ? [...(draft.images ?? []), ...images] : draft.images,
  };
}

export function toMessage({ text, picked, selections, images }: Draft): Message {
  const quote = ({ label, language, code }: Selection): string => {
    const longest = (code.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
    const fence = "`".repeat(longest + 1);
    return `${label}\n${fence}${language}\n${code.replaceAll("\r\n", "\n").replace(/\n$/, "")}\n${fence}`;
  };
  // A selection can end in the middle of an emoji, and JSON with half of one cannot be read.
  return { text: [text.trim(), ...selections.map(quote)].filter(Boolean).join("\n\n").toWellFormed(), picked, images };
}
