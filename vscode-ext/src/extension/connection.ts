// One run of the binary, and the Agent Client Protocol with it.

import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";

import * as acp from "@agentclientprotocol/sdk";

/** Room for a long chat, or for both sides of the largest file that can be changed. */
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
const KEPT_STDERR_CHARS = 1000;
const EXIT_TIME_MS = 5000;

export interface Launch {
  binary: string;
  roots: string[];
  env: NodeJS.ProcessEnv;
}

export interface Handlers {
  requests: Map<string, (params: never, signal: AbortSignal) => Promise<unknown>>;
  notifications: Map<string, (params: never) => void>;
}

export interface Connection {
  agent: acp.ClientConnection["agent"];
  /** Resolves to how the process ended. */
  exited: Promise<string>;
  close(): Promise<void>;
}

export function connect({ binary, roots, env }: Launch, handlers: Handlers): Connection {
  const child = spawn(binary, ["acp", ...roots.map((root) => `--root=${root}`)], { env, windowsHide: true });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR_CHARS)));
  // A broken pipe is reported as the exit that caused it.
  child.stdin.on("error", () => undefined);
  const exited = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (code, signal) => resolve(stderr.trim() || (signal ?? `exit status ${code ?? "unknown"}`)));
  });

  // The binary comes with the extension, and its types are generated from the same source.
  const trusted = (params: unknown): never => params as never;
  const client = acp.client({ name: "helve-vscode" });
  for (const [method, handle] of handlers.requests) {
    client.onRequest(method, trusted, ({ params, signal }) => handle(params, signal));
  }
  for (const [method, handle] of handlers.notifications) {
    client.onNotification(method, trusted, ({ params }) => handle(params));
  }
  const limits = { maxMessageBytes: MAX_MESSAGE_BYTES };
  const connection = client.connect(
    acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout), limits),
  );

  // The end of its input lets it save the chat and end its commands.
  const close = async (): Promise<void> => {
    child.stdin.end();
    const impatience = setTimeout(() => child.kill("SIGKILL"), EXIT_TIME_MS);
    await exited;
    clearTimeout(impatience);
  };
  void connection.closed.then(close, close);
  void exited.then(() => connection.close());
  return { agent: connection.agent, exited, close };
}
