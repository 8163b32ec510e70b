// One run of the binary.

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

export interface Child {
  agent: acp.ClientConnection["agent"];
  /** Resolves to how the process ended. */
  exited: Promise<string>;
  close(): Promise<void>;
}

export function startChild(
  { binary, roots, env }: Launch,
  connect: (stream: acp.Stream) => acp.ClientConnection,
): Child {
  const child = spawn(binary, ["acp", ...roots.map((root) => `--root=${root}`)], { env, windowsHide: true });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR_CHARS)));
  // A broken pipe is reported as the exit that caused it.
  child.stdin.on("error", () => undefined);
  const exited = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (code, signal) => resolve(stderr.trim() || (signal ?? `exit status ${code ?? "unknown"}`)));
  });

  const limits = { maxMessageBytes: MAX_MESSAGE_BYTES };
  const connection = connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout), limits));

  // When its input ends, it saves the chat and ends its commands.
  const close = async (): Promise<void> => {
    child.stdin.end();
    const deadline = setTimeout(() => child.kill("SIGKILL"), EXIT_TIME_MS);
    await exited;
    clearTimeout(deadline);
  };
  void connection.closed.then(close, close);
  void exited.then(() => connection.close());
  return { agent: connection.agent, exited, close };
}
