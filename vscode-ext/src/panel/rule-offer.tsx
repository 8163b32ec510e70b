// The part of an approval's card that accepts it and keeps a rule, so that its like does not ask again.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { meaningOf, ownRule, scopesOf } from "../common/offer";
import type { Answer, Offer } from "../common/protocol.generated";

interface Props {
  offer: Offer;
  refusedRule: string | null;
  onDecide: (answer: Answer, event: UIEvent) => void;
}

export function RuleOffer({ offer, refusedRule, onDecide }: Props): VNode {
  const [rule, setRule] = useState(refusedRule ?? offer.rule);
  const { canEdit, narrowest } = offer;
  const canNarrow = narrowest !== null && rule !== narrowest;
  const other = canNarrow ? narrowest : offer.rule;
  return (
    <div class="offer">
      {canEdit && (
        <div class="rule">
          <label>
            <span class="quiet">Rule</span>
            <textarea
              rows={1}
              spellcheck={false}
              value={rule}
              onInput={({ currentTarget }) => setRule(currentTarget.value)}
            />
          </label>
          {other !== rule && (
            <button class="link" title={other} onClick={() => setRule(other)}>
              {canNarrow ? "Narrow" : "Reset"}
            </button>
          )}
        </div>
      )}
      <p class="quiet">{meaningOf(offer, rule)}</p>
      <div class="actions">
        {scopesOf(offer).map(({ scope, label }) => (
          <button
            key={scope}
            class="secondary"
            disabled={!rule.trim()}
            onClick={(event) =>
              onDecide({ decision: "remember", scope, rule: ownRule(offer, rule), text: null }, event)
            }
          >
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}
