// The panel's end of the channel: all that it knows of whatever hosts it.

import { type ComponentType, createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef } from "preact/hooks";

import type { HostApi, HostMessage, PanelMessage } from "../common/channel";
import { messageOf } from "../common/errors";
import type { ApprovalId } from "../common/protocol.generated";
import { TypedStore } from "./typed";

export interface Channel {
  post(message: PanelMessage): void;
  listen(receive: (message: HostMessage) => void): void;
}

/** What a host with no editor around the panel draws inside it. */
export interface HostParts {
  Diff?: ComponentType<{ id: ApprovalId }>;
  Banners?: ComponentType;
  Settings?: ComponentType;
}

/** Beside the host's messages, the panel's own parts tell each other these. */
export type Signal = HostMessage | { type: "failure"; message: string } | { type: "sent" } | { type: "permissions" };

type Result<M extends keyof HostApi> = Awaited<ReturnType<HostApi[M]>>;

export class Host {
  private readonly listeners = new Set<(signal: Signal) => void>();
  private readonly calls = new Map<number, (result: { value?: unknown; error?: string }) => void>();
  private called = 0;
  readonly typed = new TypedStore((key, value) => this.do("keepTyped", key, value));

  constructor(
    readonly channel: Channel,
    readonly parts: HostParts = {},
  ) {
    channel.listen((message) => {
      if (message.type === "result") return this.calls.get(message.id)?.(message);
      this.typed.take(message);
      this.emit(message);
    });
  }

  call<M extends keyof HostApi>(method: M, ...args: Parameters<HostApi[M]>): Promise<Result<M>> {
    const id = ++this.called;
    return new Promise((resolve, reject) => {
      this.calls.set(id, ({ value, error }) => {
        this.calls.delete(id);
        if (error === undefined) resolve(value as Result<M>);
        else reject(new Error(error));
      });
      this.channel.post({ type: "call", id, method, args });
    });
  }

  /** A call whose result is not needed. If it fails, the panel says why. */
  do<M extends keyof HostApi>(method: M, ...args: Parameters<HostApi[M]>): void {
    this.call(method, ...args).catch(this.report);
  }

  /** For a button that goes away, and would take the focus with it. */
  doAndFocusBox<M extends keyof HostApi>(method: M, ...args: Parameters<HostApi[M]>): void {
    this.do(method, ...args);
    this.emit({ type: "focus" });
  }

  readonly report = (error: unknown): void => this.emit({ type: "failure", message: messageOf(error) });

  emit(signal: Signal): void {
    for (const listener of this.listeners) listener(signal);
  }

  subscribe(listener: (signal: Signal) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export const HostContext = createContext<Host | null>(null);

/** Whether a turn is running. */
export const BusyContext = createContext(false);

export function useHost(): Host {
  const host = useContext(HostContext);
  if (!host) throw new Error("The panel is rendered outside a HostContext.");
  return host;
}

export function useSignals(listener: (signal: Signal) => void): void {
  const host = useHost();
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => host.subscribe((signal) => latest.current(signal)), [host]);
}

/** While `isOn`, calls `poll`, and again `milliseconds` after each call has ended. */
export function usePolling(poll: () => Promise<unknown>, milliseconds: number, isOn = true): void {
  useEffect(() => {
    let timer: number | undefined;
    let isWanted = isOn;
    const wait = (): void => void (timer = setTimeout(next, milliseconds));
    const next = (): void => void (isWanted && poll().then(wait, wait));
    next();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [isOn]);
}
