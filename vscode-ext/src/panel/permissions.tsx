// The page of approvals that are kept.

import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";

import { messageOf } from "../common/errors";
import type { ListedGrant } from "../common/protocol.generated";
import { useHost, usePolling } from "./host";
import { Page } from "./page";
import { Callout, Sentence } from "./parts";

/** A diff, another window or a terminal may keep one meanwhile, and Helve does not tell of that. */
const REFRESH_MS = 2000;

export function Permissions(): VNode {
  const host = useHost();
  const heading = useRef<HTMLHeadingElement>(null);
  const [{ grants, problem }, setListed] = useState<{ grants?: ListedGrant[]; problem?: string }>({});
  const show = (grants: ListedGrant[]): void => setListed({ grants });
  const fail = (error: unknown): void => setListed({ problem: messageOf(error) });
  usePolling(() => host.call("listGrants").then(show, fail), REFRESH_MS);

  const revoke = (id: string, { detail }: UIEvent): void => {
    // The second half of a double click would revoke the one that moves up.
    if (detail > 1) return;
    heading.current?.focus();
    host.call("revoke", id).then(show, host.report);
  };
  return (
    <Page name="permissions" title="Permissions" heading={heading}>
      {problem && (
        <Callout tone="error">
          <Sentence text={problem} />
        </Callout>
      )}
      {grants && (
        <p>
          {grants.length > 0
            ? "Helve does these without asking. The rules in your settings hold too."
            : "No approval is kept. One that you allow for a chat or for this workspace is listed here."}
        </p>
      )}
      <ul aria-label="Kept approvals">
        {grants?.map(({ id, what, scope }) => (
          <li key={id}>
            <div>
              <div class="sentence">{what}</div>
              <div class="quiet">{scope}</div>
            </div>
            <button class="secondary" aria-label={`Revoke ${what}`} onClick={(event) => revoke(id, event)}>
              Revoke
            </button>
          </li>
        ))}
      </ul>
    </Page>
  );
}
