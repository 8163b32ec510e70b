// The message box. What is sent from here goes to the model, and never approves anything.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Approval, HostState } from "../common/channel";
import type { ApprovalId, Queued } from "../common/protocol.generated";
import { AgentPicker, type Agents, titleOf } from "./agent-picker";
import { type Draft, EMPTY_DRAFT, toMessage } from "./draft";
import { useHost, useSignals } from "./host";
import { AttachButton, MAX_IMAGES, Thumbnails, imageOf } from "./images";
import { ModePicker } from "./mode-picker";
import { Icon, IconButton, compact, isComposing } from "./parts";
import { MENU_ID, useCompletion } from "./suggestions";
import { useTyped } from "./typed";

const DEBUG = "/debug ";
/** With no more words, it opens the page that lists them. */
const PERMISSIONS = "/permissions";

/** There, the focus would bring up the keyboard over half of the chat. */
const isTouchScreen = (): boolean => matchMedia("(pointer: coarse)").matches;

interface Props {
  state: HostState;
  agents: Agents;
  question?: Approval;
  isHidden: boolean;
}

export function Composer({
  state: { agent, approvalMode, status, queue, unsent },
  agents,
  question: asked,
  isHidden,
}: Props): VNode {
  const { tokens } = status;
  const isBusy = status.activity !== null;
  const host = useHost();
  const box = useRef<HTMLTextAreaElement>(null);
  const typed = useTyped(host.typed);
  const draft = typed.draft();
  const setDraft = (draft: Draft): void => typed.setDraft(draft);
  const [focusing, setFocusing] = useState<{ at?: number }>();
  const { menu, activeId, typedTo, takeKey } = useCompletion(draft, (completed, at) => {
    setDraft(completed);
    setFocusing({ at });
  });

  useLayoutEffect(() => {
    if (!focusing) return;
    box.current?.focus();
    if (focusing.at !== undefined) box.current?.setSelectionRange(focusing.at, focusing.at);
  }, [focusing]);
  useLayoutEffect(() => {
    // The editor focuses the page when its icon is clicked. A click on the page's text leaves a caret, and keeps it.
    const hasNoFocus = (): boolean => document.activeElement === document.body && getSelection()?.type === "None";
    const takeFocus = (): void => void setTimeout(() => hasNoFocus() && box.current?.focus());
    if (isTouchScreen()) return;
    if (document.hasFocus()) takeFocus();
    addEventListener("focus", takeFocus);
    return () => removeEventListener("focus", takeFocus);
  }, []);
  useSignals((signal) => {
    if (signal.type === "selection") {
      const others = typed.draft().selections.filter(({ label }) => label !== signal.selection.label);
      setDraft({ ...typed.draft(), selections: [...others, signal.selection] });
    }
    if ((signal.type === "focus" && !isTouchScreen()) || signal.type === "selection") setFocusing({});
  });

  const message = toMessage(draft);
  const isEmpty = !message.text && !draft.images;
  // A message that was begun before the question came is no answer to it.
  const answerable = useRef<ApprovalId | undefined>(undefined);
  if (isEmpty) answerable.current = asked?.id;
  const question = asked?.id === answerable.current && !draft.images ? asked : undefined;
  const send = (type: "send" | "debug" = "send"): void => {
    if (isEmpty) return;
    if (message.text.trim() === PERMISSIONS) host.emit({ type: "permissions" });
    else if (question) host.do("decide", question.id, { decision: "reply", text: message.text });
    else host.do("command", { type, message });
    host.emit({ type: "sent" });
    setDraft(EMPTY_DRAFT);
    typedTo();
    setFocusing({});
  };
  const debug = (): void => {
    if (message.text) return send("debug");
    setDraft({ ...draft, text: DEBUG });
    setFocusing({ at: DEBUG.length });
  };
  const stop = (): void => {
    host.doAndFocusBox("command", { type: "stop" });
  };
  const attach = async (files: File[]): Promise<void> => {
    for (const file of files) {
      const image = await imageOf(file);
      const { images = [] } = typed.draft();
      if (images.length >= MAX_IMAGES) throw new Error(`A message can have ${MAX_IMAGES} images.`);
      setDraft({ ...typed.draft(), images: [...images, image] });
    }
  };
  /** Office programs copy a picture of a text along with it, and the text is what was meant. */
  const attachFrom = (event: Event, data: DataTransfer | null): void => {
    const files = [...(data?.files ?? [])].filter(({ type }) => type.startsWith("image/"));
    if (files.length === 0 || data?.types.includes("text/plain")) return;
    event.preventDefault();
    attach(files).catch(host.report);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event) || event.shiftKey) return;
    // With Ctrl, Alt or Cmd it is one of the editor's shortcuts.
    const isPlain = !(event.altKey || event.ctrlKey || event.metaKey);
    if (isPlain && takeKey(event.key)) event.preventDefault();
    else if (isPlain && event.key === "Enter") {
      event.preventDefault();
      send();
    }
  };
  const onInput = ({ value, selectionStart }: HTMLTextAreaElement): void => {
    setDraft({ ...typed.draft(), text: value });
    typedTo(selectionStart);
  };

  return (
    <footer hidden={isHidden}>
      {queue.length > 0 && <Queue messages={queue} />}
      {unsent.length > 0 && <Unsent texts={unsent} />}
      <div class="composer">
        {menu}
        {question && <div class="answering path quiet">Answering: {question.title}</div>}
        {draft.selections.length > 0 && (
          <ul class="chips" aria-label="Selections">
            {draft.selections.map((selection) => (
              <li key={selection.label} class="chip" title={selection.code.slice(0, 500)}>
                <Icon name="code" />
                <span class="name">{selection.label}</span>
                <IconButton
                  icon="close"
                  label={`Remove ${selection.label}`}
                  onClick={() =>
                    setDraft({ ...draft, selections: draft.selections.filter((other) => other !== selection) })
                  }
                />
              </li>
            ))}
          </ul>
        )}
        {draft.images && <Thumbnails images={draft.images} onChange={(images) => setDraft({ ...draft, images })} />}
        <div class="line">
          <textarea
            ref={box}
            aria-label="Message"
            aria-autocomplete="list"
            aria-controls={activeId && MENU_ID}
            aria-activedescendant={activeId}
            placeholder={question ? "Your answer" : isBusy ? "Queue a message" : "Ask, or describe a change"}
            enterkeyhint="send"
            value={draft.text}
            onPaste={(event) => attachFrom(event, event.clipboardData)}
            onDrop={(event) => attachFrom(event, event.dataTransfer)}
            onInput={({ currentTarget }) => onInput(currentTarget)}
            onKeyDown={onKeyDown}
            onClick={() => typedTo()}
            onBlur={() => typedTo()}
          />
          <AttachButton onPick={(files) => void attach(files).catch(host.report)} />
          {isBusy && <IconButton icon="debug-stop" label="Stop" class="icon stop" onClick={stop} />}
          {(!isEmpty || !isBusy) && (
            <IconButton
              icon="arrow-up"
              label={isBusy && !question ? "Queue" : "Send"}
              class="icon send"
              disabled={isEmpty}
              onClick={() => send()}
            />
          )}
        </div>
      </div>
      <div class="foot quiet">
        <AgentPicker name={agent} agents={agents} />
        <ModePicker current={approvalMode} />
        <button
          class="debug-it"
          title={
            agents.current?.isReadOnly
              ? `${titleOf(agent)} runs nothing, so it cannot debug. Choose Build first.`
              : "Describe a bug, and Helve runs the program in the debugger to find it"
          }
          disabled={!!question || agents.current?.isReadOnly}
          onClick={debug}
        >
          <Icon name="debug-alt" />
          Debug it
        </button>
        {tokens > 0 && (
          <span class="tokens" title={`${tokens.toLocaleString("en")} new tokens in this chat`}>
            {compact(tokens)} tokens used
          </span>
        )}
      </div>
    </footer>
  );
}

function Unsent({ texts }: { texts: string[] }): VNode {
  return (
    <ul class="queue" aria-label="Messages not yet sent">
      {texts.map((text, index) => (
        <li key={index}>
          <Icon name="loading" />
          <span class="path">Sending: {text.slice(0, 300)}</span>
        </li>
      ))}
    </ul>
  );
}

function Queue({ messages }: { messages: Queued[] }): VNode {
  const host = useHost();
  const takeBack = (id: number): void => {
    host.do("command", { type: "unqueue", id });
    host.emit({ type: "focus" });
  };
  return (
    <ul class="queue" aria-label="Queued messages">
      {messages.map(({ id, label }) => (
        <li key={id}>
          <Icon name="indent" />
          <span class="path">{label}</span>
          <IconButton icon="edit" label="Take back" onClick={() => takeBack(id)} />
        </li>
      ))}
    </ul>
  );
}
