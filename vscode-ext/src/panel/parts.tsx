// Small pieces that all pages share.

import type { ButtonHTMLAttributes, ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { ChangeSize, Tone } from "../common/protocol.generated";
import { useHost } from "./host";

const COPIED_MS = 1500;

export function Icon({ name }: { name: string }): VNode {
  return <span class={`codicon codicon-${name}${name === "loading" ? " spins" : ""}`} aria-hidden="true" />;
}

/** An icon, and a word for it that only screen readers get. */
export function StatusIcon({ icon, word }: { icon: string; word: string }): VNode {
  return (
    <>
      <Icon name={icon} />
      <span class="for-readers">{word}:</span>
    </>
  );
}

export function IconButton({ icon, label, ...rest }: { icon: string; label: string } & ButtonHTMLAttributes): VNode {
  return (
    <button type="button" class="icon" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const host = useHost();
  const [isCopied, setCopied] = useState(false);
  const copy = (): void => {
    host.do("copy", text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  return <IconButton icon={isCopied ? "check" : "copy"} label={isCopied ? "Copied" : label} onClick={copy} />;
}

export function Callout({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`callout ${tone}`}>
      <Icon name={tone === "success" ? "pass" : tone} />
      <div>{children}</div>
    </div>
  );
}

/** Helve's messages mark names of settings and commands with backticks. */
export function Sentence({ text }: { text: string }): VNode {
  return (
    <span class="sentence">
      {text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}
    </span>
  );
}

interface ConfirmProps {
  question: string;
  action: string;
  onConfirm: () => void;
  onClose: () => void;
}

/** For what cannot be taken back. Cancel has the focus, so that a second Enter does no harm. */
export function Confirm({ question, action, onConfirm, onClose }: ConfirmProps): VNode {
  const cancel = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    cancel.current?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  const confirm = (): void => {
    onClose();
    onConfirm();
  };
  const escape = (event: KeyboardEvent): void => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    onClose();
  };
  return (
    <div class="confirm" role="alertdialog" aria-label={question} onKeyDown={escape}>
      <span>{question}</span>
      <div class="actions">
        <button class="primary" onClick={confirm}>
          {action}
        </button>
        <button class="secondary" ref={cancel} onClick={onClose}>
          Cancel
        </button>
      </div>
    </div>
  );
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** 950, 12.4k, 1M. */
export function compact(number: number): string {
  return COMPACT.format(number).replace("K", "k");
}

/** Enter also ends the composing of a word in an input method, and that must send nothing. */
export function isComposing(event: KeyboardEvent): boolean {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Safari ends the composing before this event.
  return event.isComposing || event.keyCode === 229;
}

/** The name comes first, so that it is the folder that gets cut. */
export function PathLabel({ path }: { path: string }): VNode {
  const start = path.lastIndexOf("/", path.length - 2) + 1;
  return (
    <span class="path">
      {path.slice(start)} <span class="quiet">{path.slice(0, Math.max(start - 1, 0))}</span>
    </span>
  );
}

export function Size({ added, removed }: ChangeSize): VNode {
  return (
    <>
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </>
  );
}
