// The Agent Client Protocol with Helve, over whatever stream a subclass provides.

import * as acp from "@agentclientprotocol/sdk";

import type { AgentRequests, EditorNotifications, EditorRequests } from "../common/protocol.generated";
import { Emitter } from "./emitter";

export type Agent = acp.ClientConnection["agent"];

/** Add all handlers and listeners before the first connection is made. */
export abstract class HelveClient {
  private readonly handlers = new Map<string, (params: never, signal: AbortSignal) => Promise<unknown>>();
  private readonly listeners = new Map<string, Emitter<never>>();
  protected readonly disconnected = new Emitter();
  protected readonly restarted = new Emitter<string | undefined>();

  /** The open questions of the last connection are gone, and its sessions must be loaded again. */
  readonly onDidDisconnect = this.disconnected.event;
  /** Follows a disconnection: the next request goes to a new connection. It gives the cause, if that was a crash. */
  readonly onDidRestart = this.restarted.event;
  /** The host is shutting down, so what the user has not finished should be remembered for the next one. */
  isClosing = false;

  /** Helve is not this host's own process, so its chats go on while the connection is lost. */
  abstract readonly outlivesConnection: boolean;
  /** The workspace's folders. */
  abstract readonly roots: [string, ...string[]];

  /** For the standard methods. It connects if need be, and `_helve/configure` has then been sent. */
  abstract agent(): Promise<Agent>;

  async ask<M extends keyof AgentRequests>(
    method: M,
    params: AgentRequests[M]["params"],
  ): Promise<AgentRequests[M]["result"]> {
    return (await this.agent()).request<AgentRequests[M]["result"]>(method, params);
  }

  handle<M extends keyof EditorRequests>(
    method: M,
    handler: (params: EditorRequests[M]["params"], signal: AbortSignal) => Promise<EditorRequests[M]["result"]>,
  ): void {
    if (this.handlers.has(method)) throw new Error(`${method} has a handler already.`);
    this.handlers.set(method, handler);
  }

  on<M extends keyof EditorNotifications>(
    method: M,
    listener: (params: EditorNotifications[M]["params"]) => void,
  ): void {
    const emitter = this.listeners.get(method) ?? new Emitter<never>();
    emitter.event(listener);
    this.listeners.set(method, emitter);
  }

  protected connect(name: string, stream: acp.Stream): acp.ClientConnection {
    // The types are generated from the source of the binary that this code comes with.
    const trusted = (params: unknown): never => params as never;
    const client = acp.client({ name });
    for (const [method, handle] of this.handlers) {
      client.onRequest(method, trusted, ({ params, signal }) => handle(params, signal));
    }
    for (const [method, emitter] of this.listeners) {
      client.onNotification(method, trusted, ({ params }) => emitter.fire(params));
    }
    return client.connect(stream);
  }
}
