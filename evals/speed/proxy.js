// What `helve proxy` adds to a request, in time and in memory.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

import { chatEvents, helve, median, memoryMib, site } from "./support.js";

const STREAMS = 64;
const tools = Array.from({ length: 20 }, (_, n) => ({
  type: "function",
  function: {
    name: `tool_${n}`,
    description: "Reads a file. ".repeat(20),
    parameters: { properties: { path: { type: "string" } } },
  },
}));
const exchange = (n) => [
  {
    role: "assistant",
    tool_calls: [{ id: `c${n}`, type: "function", function: { name: "tool_1", arguments: `{"path":"${n}.js"}` } }],
  },
  { role: "tool", tool_call_id: `c${n}`, content: "if (a < b) return <p>{a}</p>;\n".repeat(60) },
];
const messages = [{ role: "user", content: "Go" }, ...Array.from({ length: 50 }, (_, n) => exchange(n)).flat()];
const body = JSON.stringify({ model: "m", stream: true, tools, messages });

/** Returns once the first word has come. The service never ends its reply. */
async function open(root) {
  const asking = request(`${root}/chat/completions`, { method: "POST" }).end(body);
  const [response] = await once(asking, "response");
  assert.equal(response.statusCode, 200);
  await new Promise((done) =>
    response.on("error", () => undefined).on("data", (bytes) => bytes.includes("First") && done()),
  );
  return asking;
}

async function firstTokenMs(root) {
  const times = [];
  for (let run = 0; run < 220; run++) {
    const started = performance.now();
    const stream = await open(root);
    times.push(performance.now() - started);
    stream.destroy();
  }
  return median(times.slice(20));
}

export async function measureProxy() {
  const service = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    await text(request);
    response.write(`data: ${JSON.stringify(chatEvents({ content: "First words " })[0])}\n\n`);
  });
  await once(service.listen(0, "127.0.0.1"), "listening");
  const direct = `http://127.0.0.1:${service.address().port}/v1`;
  const flags = ["--no-auth", "--port", "0", "--base-url", direct, "--model", "m"];
  const proxy = spawn(helve, ["proxy", ...flags], { ...site(), stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [root] = await once(createInterface(proxy.stdout), "line");
    const row = { "request, KB": body.length / 1000, "first token direct, ms": await firstTokenMs(direct) };
    row["through the proxy, ms"] = await firstTokenMs(root);
    await Promise.all(Array.from({ length: STREAMS }, () => open(root)));
    return { ...row, [`peak with ${STREAMS} streams, MiB`]: memoryMib(proxy.pid) };
  } finally {
    proxy.kill();
    service.close().closeAllConnections();
  }
}
