// A model service that plays a script over real HTTP on loopback, as OpenAI's API and as Ollama's.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Short enough to split every tag. */
const CHUNK = /[^]{1,5}/g;

export const call = (tool, fields) =>
  `<${tool}>\n${Object.entries(fields)
    .map(([name, value]) => `<${name}>${value}</${name}>\n`)
    .join("")}</${tool}>`;
export const edit = (path, old_text, new_text) => call("edit_file", { path, old_text, new_text });

/** A reply that stops after `first` until `release()` is called, and then goes on with `rest`. */
export function held(first, rest = "") {
  const { promise, resolve } = Promise.withResolvers();
  const reply = async function* () {
    yield first;
    await promise;
    yield rest;
  };
  return Object.assign(reply, { release: resolve });
}

/** A reply is a text, an HTTP status, or a generator of texts. */
export async function startModel({ names = ["scripted"], key, contextSize, isOllama = false } = {}) {
  const model = { replies: [], requests: [], keysSeen: new Set(), key, isUp: true };
  const lookups = isOllama
    ? {
        "/api/version": { version: "0.20.0" },
        "/api/tags": { models: names.map((name) => ({ name, model: name })) },
        "/api/show": { capabilities: ["completion"], model_info: { "llama.context_length": 8192 } },
      }
    : { "/v1/models": { data: names.map((id) => ({ id, context_length: contextSize })) } };
  const frame = (content, done) =>
    isOllama
      ? `${JSON.stringify({ message: { content }, done, done_reason: done ? "stop" : undefined })}\n`
      : `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason: done ? "stop" : null }] })}\n\n`;

  const server = createServer(async (request, response) => {
    const refuse = (status, message) => response.writeHead(status).end(JSON.stringify({ error: { message } }));
    // As a proxy, it is sent whole URLs.
    const { pathname, host } = new URL(request.url, "http://direct");
    if (!model.isUp) return request.destroy();
    if (request.headers.authorization) model.keysSeen.add(request.headers.authorization);
    if (model.key && request.headers.authorization !== `Bearer ${model.key}`) return refuse(401, "wrong key");
    if (lookups[pathname]) return response.end(JSON.stringify(lookups[pathname]));
    if (!/chat(\/completions)?$/.test(pathname)) return refuse(404, "no such route");

    model.requests.push({ ...(await json(request)), host });
    const reply = model.replies.shift() ?? 400;
    if (typeof reply === "number") return refuse(reply, "the script says no");
    for await (const text of typeof reply === "string" ? [reply] : reply()) {
      if (response.destroyed) return;
      for (const chunk of text.match(CHUNK) ?? []) response.write(frame(chunk, false));
    }
    response.end(frame("", true) + (isOllama ? "" : "data: [DONE]\n\n"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${server.address().port}`;
  return Object.assign(model, {
    address,
    baseUrl: `http://${address}/v1`,
    will: (...replies) => void (model.replies = replies),
    /** The last message of the latest request. */
    heard: () => model.requests.at(-1).messages.at(-1).content,
    close: () => server.close().closeAllConnections(),
  });
}
