// The page of approvals that are kept.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import { messageOf } from "../common/errors";
import type { ListedGrant } from "../common/protocol.generated";
import { useHost } from "./host";
import { Callout, Sentence } from "./parts";

/** A diff, another window or a terminal may keep one meanwhile, and Helve does not tell of that. */
const REFRESH_MS = 2000;

export function Permissions({ onClose }: { onClose: () => void }): VNode {
  const host = useHost();
  const heading = useRef<HTMLHeadingElement>(null);
  const [{ grants, problem }, setListed] = useState<{ grants?: ListedGrant[]; problem?: string }>({});
  const show = (grants: ListedGrant[]): void => setListed({ grants });
  useEffect(() => {
    const refresh = (): void =>
      void host.call("listGrants").then(show, (error: unknown) => setListed({ problem: messageOf(error) }));
    refresh();
    const timer = setInterval(refresh, REFRESH_MS);
    return () => clearInterval(timer);
  }, [host]);
  useLayoutEffect(() => heading.current?.focus(), []);

  const close = (): void => {
    onClose();
    host.emit({ type: "focus" });
  };
  const revoke = (id: string, { detail }: UIEvent): void => {
    // The second half of a double click would revoke the one that moves up.
    if (detail > 1) return;
    heading.current?.focus();
    host.call("revoke", id).then(show, host.report);
  };
  return (
    <div class="page permissions" onKeyDown={({ key }) => key === "Escape" && close()}>
      <div class="heading">
        <h1 ref={heading} tabIndex={-1}>
          Permissions
        </h1>
        <button class="link" onClick={close}>
          Back to the chat
        </button>
      </div>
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
    </div>
  );
}
