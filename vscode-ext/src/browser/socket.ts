// Keeps a WebSocket to Helve, through sleep and lost networks.

import * as acp from "@agentclientprotocol/sdk";

import type { About, LiveChat } from "../common/protocol.generated";
import { Emitter } from "../host/emitter";
import { type Agent, HelveClient } from "../host/helve-client";
import { isRefused } from "./credential";

const HEARTBEAT_MS = 4000;
/** A VPN on a phone that has just woken needs several seconds. */
const PATIENCE_MS = { least: 8000, most: 120_000 };
const RETRY_MS = { least: 250, most: 5000 };

export class HelveSocket extends HelveClient {
  private readonly beaten = new Emitter<LiveChat[]>();
  private connected?: Agent;
  private hasConnected = false;
  private patience = PATIENCE_MS.least;
  /** Cuts short the wait before the next heartbeat or attempt. */
  private hurry?: () => void;

  readonly outlivesConnection = true;
  readonly onDidBeat = this.beaten.event;
  roots: [string, ...string[]] = ["/"];

  constructor(
    private readonly credential: string,
    private readonly onRefused: () => void,
  ) {
    super();
    for (const waking of ["online", "pageshow", "visibilitychange"]) addEventListener(waking, () => this.hurry?.());
  }

  /** What is asked while there is no connection fails, so that a Stop or an Undo never arrives minutes late. */
  agent(): Promise<Agent> {
    return this.connected
      ? Promise.resolve(this.connected)
      : Promise.reject(new Error("Helve cannot be reached just now."));
  }

  /** Resolves at the first connection. */
  start(): Promise<About> {
    return new Promise((resolve) => void this.keepConnected(resolve));
  }

  private async keepConnected(onConnected: (about: About) => void): Promise<void> {
    for (let wait = RETRY_MS.least; ; wait = Math.min(2 * wait, RETRY_MS.most)) {
      await this.stayConnected(onConnected).catch(() => undefined);
      if (this.connected) {
        this.connected = undefined;
        wait = RETRY_MS.least;
        this.disconnected.fire();
      }
      if (await this.inTime(isRefused(this.credential)).catch(() => false)) return this.onRefused();
      await this.pause(wait);
    }
  }

  /** It ends only by throwing, once the connection is lost. */
  private async stayConnected(onConnected: (about: About) => void): Promise<never> {
    const url = new URL("acp", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url, ["acp", `credential.${this.credential}`]);
    const connection = this.connect("helve-browser", streamOf(socket));
    void connection.closed.finally(() => this.hurry?.());
    try {
      const { agent } = connection;
      await this.inTime(agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION }));
      await this.inTime(agent.request("_helve/configure", { access: "trusted", transcript: true }));
      const about = await this.inTime(agent.request<About>("_helve/about", {}));
      this.roots = about.roots as typeof this.roots;
      this.connected = agent;
      if (this.hasConnected) this.restarted.fire(undefined);
      this.hasConnected = true;
      onConnected(about);
      // A socket that died while the phone slept can look open for good.
      for (;;) {
        await this.pause(HEARTBEAT_MS);
        this.beaten.fire((await this.inTime(this.ask("_helve/live", {}))).chats);
        this.patience = PATIENCE_MS.least;
      }
    } finally {
      socket.close();
      connection.close();
    }
  }

  /** On a slow network the answer may be behind a long chat, so each timeout makes the next one longer. */
  private inTime<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        if (this.connected) this.patience = Math.min(2 * this.patience, PATIENCE_MS.most);
        reject(new Error("Helve does not answer."));
      }, this.patience);
      work.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private pause(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      this.hurry = resolve;
      setTimeout(resolve, milliseconds);
    });
  }
}

function streamOf(socket: WebSocket): acp.Stream {
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  const listening = new AbortController();
  return {
    readable: new ReadableStream({
      start(controller) {
        const { signal } = listening;
        socket.addEventListener("message", ({ data }) => controller.enqueue(JSON.parse(data as string) as never), {
          signal,
        });
        socket.addEventListener("close", () => controller.close(), { signal });
      },
      cancel: () => listening.abort(),
    }),
    writable: new WritableStream({ start: () => opened, write: (message) => socket.send(JSON.stringify(message)) }),
  };
}
