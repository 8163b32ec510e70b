// What the benchmarks and the stress runs share. They need Linux, for /proc.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { scratch } from "../../vscode-ext/test/support/scratch.js";

export const helve = process.env.HELVE_BIN;
export const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];
export const textCall = (tool, input) => `<${tool}>${JSON.stringify(input)}</${tool}>`;

/** Random numbers from 0 to 1, the same in each run. */
export function seeded(seed) {
  return () => (seed = (seed * 48_271) % 0x7fffffff) / 0x7fffffff;
}

/** A workspace, and a user with nothing set up. Both are removed at exit. */
export function site(files = {}) {
  const { home: folder, path, write, remove } = scratch(files);
  process.setMaxListeners(0).on("exit", remove);
  const [cwd, home] = [path(), join(folder, "home")];
  mkdirSync(home);
  return { cwd, home, write, env: { PATH: process.env.PATH, HOME: home, HELVE_HOME: home } };
}

export function memoryMib(pid, field = "VmHWM") {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
}

/** The highest peak among a process and its descendants. */
export function peakMib(pid) {
  try {
    const childrenOf = (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean);
    return Math.max(memoryMib(pid), ...readdirSync(`/proc/${pid}/task`).flatMap(childrenOf).map(peakMib));
  } catch {
    return 0;
  }
}

export const chatEvents = (delta, finish_reason = "stop") => [
  { id: "c", object: "chat.completion.chunk", choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
  { id: "c", object: "chat.completion.chunk", choices: [{ index: 0, delta: {}, finish_reason }] },
];

/** A model service that answers at once with `reply(step)`'s events. It notes when each request was whole. */
export async function service(reply) {
  const steps = [];
  const server = createServer((request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      if (request.method !== "POST") return response.writeHead(404).end();
      const step = { asked: performance.now(), bytes: chunks.reduce((sum, chunk) => sum + chunk.length, 0) };
      const events = reply(steps.push(step) - 1, chunks);
      const frame = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
      const body = events.map(frame).join("") + (events[0].type ? "" : "data: [DONE]\n\n");
      step.answered = performance.now();
      response.writeHead(200, { "content-type": "text/event-stream" }).end(body);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return { url, steps, close: () => server.close().closeAllConnections() };
}

/** An MCP server on stdio, once it has answered `initialize`. */
export async function overStdio(words, { cwd, env }) {
  const started = performance.now();
  const child = spawn(words[0], words.slice(1), { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  const ask = async (method, params) => {
    send({ id: ++id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value);
      if (message.id === id) return message.result;
    }
  };
  await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "b", version: "1" } });
  const startMs = performance.now() - started;
  send({ method: "notifications/initialized" });
  return { child, startMs, call: (name, input) => ask("tools/call", { name, arguments: input }) };
}

/** Helve's endpoint over HTTP. `prefix` is a command that runs it. */
export async function endpoint({ cwd, env }, flags, prefix = []) {
  const [program, ...words] = [...prefix, helve, "mcp", "--port", "0", "--no-auth", ...flags];
  const child = spawn(program, words, { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => child.kill());
  const [url] = await once(createInterface(child.stdout), "line");
  return { child, url };
}
