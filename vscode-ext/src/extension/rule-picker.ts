// Asks, above the diff, which rule to keep and for how long.

import * as vscode from "vscode";

import { meaningOf, ownRule, scopesOf } from "../common/offer";
import type { Answer, Offer, RuleScope } from "../common/protocol.generated";
import { inert } from "./messages";

type Item = vscode.QuickPickItem & { scope?: RuleScope; rule?: string };

const onOneLine = (rule: string): string => inert(rule.replaceAll("\n", ", "));

/** Returns nothing if the user backs out. */
export async function pickRule(title: string, offer: Offer, rule = offer.rule): Promise<Answer | undefined> {
  const items: Item[] = scopesOf(offer).map((choice) => ({ ...choice, description: onOneLine(rule) }));
  items.push({ label: "", kind: vscode.QuickPickItemKind.Separator });
  if (offer.narrowest !== null && offer.narrowest !== rule)
    items.push({ label: "Narrow the rule", description: onOneLine(offer.narrowest), rule: offer.narrowest });
  // An input box holds one line.
  if (offer.canEdit && !rule.includes("\n")) items.push({ label: "Edit the rule…" });

  const picked = await vscode.window.showQuickPick(items, { title: inert(title), placeHolder: meaningOf(offer, rule) });
  if (!picked) return undefined;
  if (picked.scope) return { decision: "remember", scope: picked.scope, rule: ownRule(offer, rule), text: null };
  const next =
    picked.rule ?? (await vscode.window.showInputBox({ title: inert(title), prompt: "The rule to keep", value: rule }));
  return pickRule(title, offer, next?.trim() ? next : rule);
}
