// The words for keeping an approval, which the panel's card and the diff's title bar share.

import type { Offer, RuleScope } from "./protocol.generated";

const ALL_FILES = "**";

export function scopesOf({ shortScope }: Offer): { scope: RuleScope; label: string }[] {
  return [
    { scope: "chat", label: `Allow ${shortScope}` },
    { scope: "workspace", label: "Always allow in this workspace" },
  ];
}

export function meaningOf({ canEdit, meaning }: Offer, rule: string): string {
  if (!canEdit) return `Exactly this command ${meaning}.`;
  return `${rule === ALL_FILES ? "Any file" : "What matches"} ${meaning}.`;
}

/** Hidden characters are spelled out in the offered rule, so it must not be sent back as the user's own. */
export function ownRule(offer: Offer, rule: string): string | null {
  return rule === offer.rule ? null : rule;
}
