// Sends `helve proxy` and `helve serve` real requests with random parts replaced or removed. Each must get an answer.
// HELVE_STRESS=full sends many more.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { chatEvents, helve, memoryMib, seeded, service, site, textCall } from "../speed/support.js";

const REQUESTS = process.env.HELVE_STRESS === "full" ? 20_000 : 300;
const TOKEN = "a-token-for-scripts-0123456789";
const ODD = [null, true, -1, 0, 0.5, 1e300, "", "é\0</a>", "x".repeat(5000), [], [null], [[]], {}, { $ref: "#" }];

/** A copy of `request` with up to three faults. A part may also get the value of another. */
function damaged(request, random) {
  const pick = (list) => list[Math.floor(random() * list.length)];
  const placesIn = (value) =>
    Object.entries(value).flatMap(([key, part]) => [[value, key], ...(part instanceof Object ? placesIn(part) : [])]);
  const copy = structuredClone(request);
  for (let faults = pick([0, 1, 1, 2, 3]); faults > 0 && Object.keys(copy).length > 0; faults--) {
    const [[parent, key], [other, otherKey]] = [pick(placesIn(copy)), pick(placesIn(copy))];
    parent[key] = structuredClone(pick([undefined, pick(ODD), pick(ODD), other[otherKey]]));
  }
  return copy;
}

async function start(t, command, reply) {
  const model = await service((step) => chatEvents({ content: reply(step) }));
  const { cwd, env } = site({ "a.txt": "a\n" });
  const child = spawn(helve, [command, "--port", "0", "--base-url", model.url, "--model", "m"], {
    cwd,
    env: { ...env, HELVE_PROXY_TOKEN: TOKEN, HELVE_SERVE_TOKEN: TOKEN },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  t.after(() => (child.kill(), model.close()));
  const [url] = await once(createInterface(child.stdout), "line");
  const check = (accepted) => {
    assert.doesNotMatch(log, /panicked/);
    assert(accepted > REQUESTS / 10 && accepted < REQUESTS, `${accepted} were accepted`);
    t.diagnostic(`${accepted} were accepted; peak ${memoryMib(child.pid).toFixed()} MiB`);
  };
  return { url, check };
}

const parameters = {
  type: "object",
  properties: { city: { enum: ["Oslo"] }, days: { type: "array", items: { $ref: "#/$defs/day" } } },
  required: ["city"],
  $defs: { day: { anyOf: [{ type: "integer" }, { type: "null" }] } },
};
const input = { city: "Oslo", days: [1] };
const [tool, call] = [
  { name: "weather", description: "A forecast.", parameters },
  { name: "weather", arguments: JSON.stringify(input) },
];
const FORMATS = Object.entries({
  "chat/completions": {
    messages: [
      { role: "user", content: [{ type: "text", text: "Hi" }] },
      { role: "assistant", content: null, tool_calls: [{ id: "c", type: "function", function: call }] },
      { role: "tool", tool_call_id: "c", content: "Rain" },
    ],
    tools: [{ type: "function", function: tool }],
    stop: ["END"],
    max_tokens: 100,
  },
  responses: {
    instructions: "Be brief.",
    input: [
      { type: "message", role: "user", content: [{ type: "input_text", text: "Hi" }] },
      { type: "function_call", call_id: "c", ...call },
      { type: "function_call_output", call_id: "c", output: "Rain" },
    ],
    tools: [
      { type: "function", ...tool },
      { type: "namespace", name: "n", tools: [{ type: "custom", name: "patch" }] },
    ],
    reasoning: { effort: "low" },
  },
  messages: {
    system: [{ type: "text", text: "Be brief." }],
    messages: [
      { role: "user", content: "Hi" },
      { role: "assistant", content: [{ type: "tool_use", id: "c", name: "weather", input }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: "Rain" }] },
    ],
    tools: [{ name: "weather", input_schema: parameters }],
    tool_choice: { type: "auto" },
    max_tokens: 100,
  },
});

test(`the proxy answers ${REQUESTS} damaged requests, or says what is wrong`, async (t) => {
  const { url, check } = await start(t, "proxy", () => `Looking. ${textCall("weather", input)}`);
  const random = seeded(27);
  let accepted = 0;
  for (let count = 0; count < REQUESTS; count++) {
    const [path, request] = FORMATS[count % FORMATS.length];
    const body = JSON.stringify(damaged({ model: "m", stream: count % 2 === 0, ...request }, random));
    const response = await fetch(`${url}/${path}`, { method: "POST", headers: { "x-api-key": TOKEN }, body });
    const answer = await response.text();
    if (response.ok) accepted++;
    else assert(response.status === 400 && JSON.parse(answer).error.message, `${body}\n${answer}`);
  }
  check(accepted);
});

test(`the browser's server answers ${REQUESTS} damaged requests, and its chat still works`, async (t) => {
  const { url, check } = await start(t, "serve", () => "Done.");
  const socket = new WebSocket(`ws://${new URL(url).host}/acp`, { headers: { authorization: `Bearer ${TOKEN}` } });
  t.after(() => socket.close());
  await once(socket, "open");
  let [id, waiting] = [0, undefined];
  socket.onclose = () => waiting.reject(new Error("The socket was closed."));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.id === id && !message.method) waiting.resolve(message);
  };
  const ask = (method, params) => {
    waiting = Promise.withResolvers();
    socket.send(JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params }));
    return waiting.promise;
  };
  await ask("initialize", { protocolVersion: 1 });
  const { sessionId } = (await ask("session/new", { cwd: "/", mcpServers: [] })).result;
  const prompt = { sessionId, prompt: [{ type: "text", text: "Read @a.txt" }] };
  const methods = [
    ["session/prompt", prompt],
    ["session/list", { cwd: "/", cursor: null }],
    ["session/set_config_option", { sessionId, configId: "approvals", value: "ask" }],
    ["_helve/command", { sessionId, command: { type: "undo", number: 1 } }],
    ["_helve/command", { sessionId, command: { type: "rewind", number: 1 } }],
    ["_helve/result", { sessionId, call: 1 }],
    ["_helve/files", { text: "a" }],
    ["_helve/file", { path: "a.txt" }],
    ["_helve/grants", { sessionId }],
  ];
  const random = seeded(26);
  let accepted = 0;
  for (let count = 0; count < REQUESTS; count++) {
    const [method, params] = methods[count % methods.length];
    const { error } = await ask(method, damaged(params, random));
    if (error) assert(error.message, method);
    else accepted++;
  }
  assert.equal((await ask("session/prompt", prompt)).result?.stopReason, "end_turn");
  check(accepted);
});
