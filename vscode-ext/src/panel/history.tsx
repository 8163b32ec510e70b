import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import type { ChatSummary, HostState } from "../common/channel";
import { useHost } from "./host";
import { Page } from "./page";
import { Confirm, IconButton } from "./parts";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function History({ state: { chatId, access } }: { state: HostState }): VNode {
  const host = useHost();
  const heading = useRef<HTMLHeadingElement>(null);
  const [chats, setChats] = useState<ChatSummary[]>();
  const [toDelete, setToDelete] = useState<string>();
  const refresh = (): void => void host.call("listChats").then(setChats, host.report);
  useEffect(refresh, [host]);

  const open = (id: string): void => {
    host.do("openChat", id);
    host.emit({ type: "focus" });
  };
  const remove = (id: string): void => {
    heading.current?.focus();
    host.call("deleteChat", id).then(refresh, host.report);
  };
  return (
    <Page name="history" title="History" heading={heading}>
      {chats?.length === 0 && (
        <p>{access === "noFolder" ? "Chats are saved once a folder is open." : "This workspace has no chats yet."}</p>
      )}
      <ul>
        {chats?.map(({ id, firstMessage, changed }) => (
          <li key={id}>
            <div class="entry">
              <button class="open" aria-current={id === chatId} onClick={() => open(id)}>
                <span class="first-message">{firstMessage || "An empty chat"}</span>
                <span class="quiet">
                  <time dateTime={changed}>{DATE.format(new Date(changed))}</time>
                  {id === chatId && <span class="badge">Open</span>}
                </span>
              </button>
              <IconButton icon="trash" label="Delete" onClick={() => setToDelete(id)} />
            </div>
            {toDelete === id && (
              <Confirm
                question="Delete this chat for good?"
                action="Delete"
                onConfirm={() => remove(id)}
                onClose={() => setToDelete(undefined)}
              />
            )}
          </li>
        ))}
      </ul>
    </Page>
  );
}
