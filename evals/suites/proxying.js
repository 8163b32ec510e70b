// `helve proxy` in front of a scripted service that refuses native tools, for the length of one test.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

import { binary, workspace } from "./helve.js";

export const KEY = "key-of-the-proxy";
export const SERVICE_KEY = "sk-of-the-service-123";

export const call = (tool, fields) =>
  `<${tool}>\n${Object.entries(fields)
    .map(([name, value]) => `<${name}>${value}</${name}>\n`)
    .join("")}</${tool}>`;

/** A reply is a text, a generator of texts, or `{ text, reasoning, finish }`, or `{ status, message, code, headers }`. */
async function startService(t, replies) {
  const service = { replies, requests: [], hangUps: 0 };
  const server = createServer(async (request, response) => {
    const refuse = (status, message, headers, code) =>
      response.writeHead(status, headers).end(JSON.stringify({ error: { message, code } }));
    if (request.url === "/v1/models")
      return response.end('{"data": [{"id": "usual", "context_length": 200000}, {"id": "other"}]}');
    if (request.url !== "/v1/chat/completions") return refuse(404, "no such route");
    const body = await json(request);
    if (
      body.tools ||
      body.tool_choice ||
      body.messages.some((message) => message.role === "tool" || message.tool_calls)
    )
      return refuse(400, "tools are not supported");
    service.requests.push(body);
    const next = service.replies.shift() ?? { status: 400, message: "the script has no more replies" };
    const {
      text = "",
      reasoning,
      finish = "stop",
      status,
      message,
      code,
      headers,
    } = typeof next === "object" ? next : { text: next };
    if (status) return refuse(status, message, headers, code);

    const send = (delta, finish_reason = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`);
    response.on("close", () => (service.hangUps += response.writableEnded ? 0 : 1));
    if (reasoning) send({ reasoning_content: reasoning });
    for await (const part of typeof text === "string" ? [text] : text(body))
      for (const content of part.match(/[^]{1,5}/gu) ?? []) send({ content });
    if (finish) send({}, finish);
    response.end(finish ? "data: [DONE]\n\n" : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(service, { url: `http://127.0.0.1:${server.address().port}/v1` });
}

export async function startProxy(t, replies, ...flags) {
  const service = await startService(t, replies);
  const site = workspace(t);
  const env = { ...site.env, HELVE_PROXY_TOKEN: KEY, HELVE_API_KEY: SERVICE_KEY };
  const words = ["proxy", "--base-url", service.url, ...flags];
  const proxy = spawn(binary, [...words, "--port", "0"], { cwd: site.root, env, stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => proxy.kill());
  const [root] = await once(createInterface(proxy.stdout), "line");
  return { ...site, env, service, root, folder: site.root, words: [...words, "--port", new URL(root).port] };
}
