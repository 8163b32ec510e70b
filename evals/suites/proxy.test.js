// `helve proxy` with the official OpenAI and Anthropic SDKs, in each format, streamed and not.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

import { KEY, SERVICE_KEY, call, startProxy } from "./proxying.js";

const object = (properties, required = []) => ({ type: "object", properties, required });
const WEATHER = {
  name: "weather.get-now",
  description: "Tells the weather.",
  schema: object({ city: { type: "string" }, days: { type: "integer" } }, ["city"]),
};
const CLOCK = { name: "clock", description: "Tells the time.", schema: object({}) };
const weather = (city) => call(WEATHER.name, { city });
const asked = (city) => [WEATHER.name, { city }];

const openai = (baseURL) => new OpenAI({ baseURL, apiKey: KEY, maxRetries: 0 });
const anthropic = (root) => new Anthropic({ baseURL: root.replace(/\/v1$/, ""), apiKey: KEY, maxRetries: 0 });
const joined = (items, type, text) =>
  items
    .filter((item) => item.type === type)
    .map(text)
    .join("");

/** Each asks in its own format, and gives the reply in common terms, with `next`: the history once results are added. */
const FORMATS = {
  async completions(root, isStreamed, { history, tools, choice, isSerial, onText, ...more }) {
    const body = {
      model: "any",
      messages: history,
      tools: tools?.map(({ name, description, schema }) => ({
        type: "function",
        function: { name, description, parameters: schema },
      })),
      tool_choice: choice?.name ? { type: "function", function: { name: choice.name } } : choice,
      parallel_tool_calls: isSerial ? false : undefined,
      ...more,
    };
    const { completions } = openai(root).chat;
    let thought = "";
    const stream = isStreamed && completions.stream({ ...body, stream_options: { include_usage: true } });
    if (stream)
      stream
        .on("content", (text) => onText?.(text))
        .on("chunk", ({ choices }) => (thought += choices[0]?.delta.reasoning_content ?? ""));
    const { choices, usage } = await (stream ? stream.finalChatCompletion() : completions.create(body));
    const [{ message, finish_reason }] = choices;
    const calls = message.tool_calls ?? [];
    return {
      text: message.content ?? "",
      reasoning: stream ? thought : (message.reasoning_content ?? ""),
      calls: calls.map(({ function: own }) => [own.name, JSON.parse(own.arguments)]),
      stop: { stop: "done", tool_calls: "calls", length: "length" }[finish_reason],
      tokens: [usage.prompt_tokens, usage.completion_tokens],
      next: [
        ...history,
        message,
        ...calls.map(({ id }, index) => ({ role: "tool", tool_call_id: id, content: `result ${index}` })),
      ],
    };
  },
  async responses(root, isStreamed, { history, tools, choice, isSerial, onText }) {
    const body = {
      model: "any",
      input: history,
      tools: tools?.map(({ name, description, schema }) => ({
        type: "function",
        name,
        description,
        parameters: schema,
      })),
      tool_choice: choice?.name ? { type: "function", name: choice.name } : choice,
      parallel_tool_calls: isSerial ? false : undefined,
    };
    const { responses } = openai(root);
    const stream =
      isStreamed && responses.stream(body).on("response.output_text.delta", ({ delta }) => onText?.(delta));
    const { output, status, usage, error } = await (stream ? stream.finalResponse() : responses.create(body));
    if (error) throw new Error(error.message);
    const calls = output.filter(({ type }) => type === "function_call");
    return {
      text: joined(output, "message", ({ content }) => content[0].text),
      reasoning: joined(output, "reasoning", ({ summary }) => summary[0].text),
      calls: calls.map((own) => [own.name, JSON.parse(own.arguments)]),
      stop: status === "incomplete" ? "length" : calls.length > 0 ? "calls" : "done",
      tokens: [usage.input_tokens, usage.output_tokens],
      next: [
        ...history,
        ...output,
        ...calls.map(({ call_id }, index) => ({ type: "function_call_output", call_id, output: `result ${index}` })),
      ],
    };
  },
  async messages(root, isStreamed, { history, tools, choice = "auto", isSerial, onText }) {
    const body = {
      model: "any",
      max_tokens: 1000,
      messages: history,
      tools: tools?.map(({ name, description, schema }) => ({ name, description, input_schema: schema })),
      tool_choice: {
        type: choice.name ? "tool" : choice.replace("required", "any"),
        name: choice.name,
        disable_parallel_tool_use: isSerial,
      },
    };
    const { messages } = anthropic(root);
    const stream = isStreamed && messages.stream(body).on("text", (text) => onText?.(text));
    const { content, stop_reason, usage } = await (stream ? stream.finalMessage() : messages.create(body));
    const calls = content.filter(({ type }) => type === "tool_use");
    const results = calls.map(({ id }, index) => ({
      type: "tool_result",
      tool_use_id: id,
      content: [{ type: "text", text: `result ${index}` }],
    }));
    return {
      text: joined(content, "text", ({ text }) => text),
      reasoning: joined(content, "thinking", ({ thinking }) => thinking),
      calls: calls.map(({ name, input }) => [name, input]),
      stop: { end_turn: "done", tool_use: "calls", max_tokens: "length" }[stop_reason],
      tokens: [usage.input_tokens, usage.output_tokens],
      next: [...history, { role: "assistant", content }, { role: "user", content: results }],
    };
  },
};
const QUESTION = { history: [{ role: "user", content: "Hi" }], tools: [WEATHER, CLOCK] };
const promptsOfHistory = [];

for (const [format, send] of Object.entries(FORMATS)) {
  for (const isStreamed of [false, true]) {
    const name = `${format}, ${isStreamed ? "streamed" : "whole"}`;
    const start = async (t, ...replies) => {
      const { root, service } = await startProxy(t, replies);
      return { service, ask: (more) => send(root, isStreamed, { ...QUESTION, ...more }) };
    };
    const expect = ({ text, calls, stop }, ...expected) => assert.deepEqual([text, calls, stop], expected);

    test(`${name}: reasoning, prose and calls each have their place, and the next request only adds to the last`, async (t) => {
      const written = `I will look.\n${call(WEATHER.name, { city: "Zürich <b>", days: 3 })}\n${weather("007")}`;
      const { ask, service } = await start(t, `<think>Two cities.</think>\n${written}`, {
        reasoning: "Easy.",
        text: "Sunny.",
      });
      const first = await ask();
      expect(first, "I will look.", [[WEATHER.name, { city: "Zürich <b>", days: 3 }], asked("007")], "calls");
      const second = await ask({ history: first.next });
      expect(second, "Sunny.", [], "done");
      assert.deepEqual([first.reasoning, second.reasoning], ["Two cities.", "Easy."]);
      assert.ok(second.tokens[0] > first.tokens[0] && first.tokens[1] > 0);

      const [before, after] = service.requests.map(({ messages }) => messages);
      assert.deepEqual(after.slice(0, 3), [...before, { role: "assistant", content: written }]);
      assert.match(after[3].content, /^\[Call 1: weather.get-now\]\n<tool_result>\nresult 0\n[^]*Call 2[^]*result 1/);
      promptsOfHistory.push(after);
      assert.deepEqual(after, promptsOfHistory[0], "it is the same text in every format");
    });

    test(`${name}: a malformed call goes back unseen, and one that is cut off, quoted or thought is not delivered`, async (t) => {
      const wrong = `Let me look.\n${call(WEATHER.name, { city: "Oslo", days: "some" })}`;
      const quoted = `It would be:\n\n\`\`\`xml\n${weather("Oslo")}\n\`\`\`\n\nThat is the form.`;
      const cut = { text: `${weather("Oslo")}\n<${WEATHER.name}>\n<city>Ber`, finish: "length" };
      const { ask, service } = await start(
        t,
        wrong,
        `Let me look.\n${weather("Oslo")}`,
        quoted,
        `<think>${weather("Oslo")}</think>No.`,
        cut,
        wrong,
        wrong,
        wrong,
      );
      expect(await ask(), "Let me look.", [asked("Oslo")], "calls");
      assert.match(service.requests[1].messages.at(-1).content, /<days> must be of type integer/);
      expect(await ask(), quoted, [], "done");
      expect(await ask(), "No.", [], "done");
      expect(await ask(), "", [], "length");
      const hopeless = await ask();
      assert.match(hopeless.text, /^Let me look.\n\n\[Helve: The model gave no usable reply in 3 tries/);
      assert.deepEqual([hopeless.calls, service.requests.length], [[], 8]);
    });

    test(`${name}: the choice of tools is honoured`, async (t) => {
      const two = weather("Oslo") + weather("Rome");
      const { ask } = await start(t, two, two, "Fine.", "Sure.", two, two, "<clock></clock>", "No.", "No.", "No.");
      expect(await ask({ isSerial: true }), "", [asked("Oslo")], "calls");
      expect(await ask({ choice: "none" }), "Fine.", [], "done");
      assert.equal((await ask({ choice: "required" })).calls.length, 2);
      expect(await ask({ choice: CLOCK }), "", [["clock", {}]], "calls");
      await assert.rejects(ask({ choice: "required" }), /no usable reply/);
      await assert.rejects(ask({ choice: { name: "unknown" } }), { status: 400 });
    });

    test(`${name}: a malformed second call matters only if the client would get it`, async (t) => {
      const slipped = weather("Oslo") + call(WEATHER.name, { city: "Rome", days: "soon" });
      const { ask } = await start(t, slipped, slipped, weather("Lima"));
      expect(await ask({ isSerial: true }), "", [asked("Oslo")], "calls");
      expect(await ask(), "", [asked("Lima")], "calls");
    });

    test(`${name}: a used-up quota is no rate limit`, async (t) => {
      const { ask } = await start(t, { status: 429, message: "No credit", code: "insufficient_quota" });
      const { status, headers, error } = await ask().then(assert.fail, (error) => error);
      const { type, code } = error.error ?? error;
      assert.deepEqual([status, type, code], [429, "billing_error", "insufficient_quota"]);
      assert.equal(headers.get("x-should-retry"), "false");
    });

    test(`${name}: with no tools the text passes through untouched`, async (t) => {
      const text = `\n <think>a</think> <|im_end|>\n${weather("Oslo")}\n<tool_result>x</tool_result> \n`;
      const history = ["user", "assistant", "user"].map((role) => ({ role, content: text }));
      const { ask, service } = await start(t, text);
      expect(await ask({ history, tools: undefined }), text, [], "done");
      assert.deepEqual(service.requests[0].messages, history);
    });

    test(`${name}: errors keep their meaning, and never show the service's key`, async (t) => {
      const { ask, service } = await start(
        t,
        { status: 400, message: "This model's maximum context length is 8192 tokens. However, you requested 9001." },
        { status: 429, message: "Slow down", headers: { "retry-after": "7" } },
        { status: 401, message: `The key ${SERVICE_KEY} is wrong` },
        { status: 503, message: "Busy" },
        { text: `Half of it. <${WEATHER.name}>\n<city>Oslo</city>\n</${WEATHER.name}>`, finish: null },
      );
      const errors = [];
      for (let count = 0; count < 5; count++) errors.push(await ask().then(assert.fail, (error) => error));
      assert.deepEqual(
        errors.slice(0, 4).map(({ status }) => status),
        [400, 429, 401, 503],
      );
      const overflow = errors[0].error.error ?? errors[0].error;
      assert.deepEqual([overflow.type, overflow.code], ["invalid_request_error", "context_length_exceeded"]);
      assert.match(overflow.message, /^prompt is too long: \d+ tokens > 8192 maximum$/);
      assert.equal(errors[1].headers.get("retry-after"), "7");
      assert.doesNotMatch(errors[2].message, new RegExp(SERVICE_KEY));
      assert.match(errors[4].message, /ended before it was finished/);
      assert.equal(service.requests.length, 5);
    });
  }

  test(`${format}: prose arrives before the reply has ended`, async (t) => {
    const { promise: seen, resolve: onText } = Promise.withResolvers();
    const { root } = await startProxy(t, [
      async function* () {
        yield "First, this. ";
        await seen;
        yield "Then that.";
      },
    ]);
    assert.equal((await send(root, true, { ...QUESTION, onText })).text, "First, this. Then that.");
  });
}

const post = (root, path, body, more = {}) =>
  fetch(`${root}/${path}`, {
    method: "POST",
    body: JSON.stringify(body),
    headers: { authorization: `Bearer ${KEY}` },
    ...more,
  });

test("an edit's text keeps its line breaks and is never cut, whatever its arguments are called", async (t) => {
  const tools = [{ name: "Edit", description: "Edits.", schema: object({ new_string: { type: "string" } }) }];
  const exact = "<tool_call>Edit<arg_key>new_string</arg_key><arg_value>import b\n</arg_value></tool_call>";
  const closedTwice = "<Edit>\n<new_string>\na\n</new_string>\n</Edit>\nb\n</new_string>\n</Edit>";
  const { root } = await startProxy(t, [exact, closedTwice, call("Edit", { new_string: "whole" })]);
  const ask = async () =>
    (await FORMATS.completions(root, false, { history: [{ role: "user", content: "Go" }], tools })).calls;
  assert.deepEqual(await ask(), [["Edit", { new_string: "import b\n" }]]);
  assert.deepEqual(await ask(), [["Edit", { new_string: "whole" }]]);
});

test("a system message that stands alone is answered", async (t) => {
  const { root, service } = await startProxy(t, ["Hello."]);
  const history = [{ role: "system", content: "Greet me." }];
  assert.equal((await FORMATS.completions(root, false, { history })).text, "Hello.");
  assert.deepEqual(service.requests[0].messages, [{ role: "user", content: "Greet me." }]);
});

test("values get the types of any schema", async (t) => {
  const point = object({
    x: { type: "number" },
    tags: { type: "array", items: { type: "string" } },
    next: { $ref: "#/$defs/point" },
  });
  const nullable = (type) => ({ type: [type, "null"] });
  const cases = [
    [
      { ...object({ at: { $ref: "#/$defs/point" } }), $defs: { point } },
      { at: '{"x": "1.5", "tags": [7], "next": {"x": "2"}}' },
      { at: { x: 1.5, tags: ["7"], next: { x: 2 } } },
    ],
    [
      object({
        a: { anyOf: [{ type: "integer" }, { type: "string" }] },
        b: { type: ["integer", "string"] },
        c: { oneOf: [{ type: "boolean" }, { type: "array" }] },
      }),
      { a: 5, b: "007", c: "true" },
      { a: 5, b: "007", c: true },
    ],
    [
      object({ a: nullable("integer"), b: nullable("string"), c: nullable("string") }, ["a", "b", "c"]),
      { a: "null", b: "null" },
      { a: null, b: null, c: null },
    ],
    [
      {
        $ref: "#/definitions/all",
        definitions: { all: { allOf: [object({ a: { enum: [1, 2] } }), object({ b: { const: true } })] } },
      },
      { a: 2, b: true },
      { a: 2, b: true },
    ],
    [
      { anyOf: [object({ id: { type: "integer" } }, ["id"]), object({ name: { type: "string" } }, ["name"])] },
      { name: 12 },
      { name: "12" },
    ],
    [
      {
        ...object({ "-i": { type: "boolean" }, "a.b": { type: "number" } }),
        additionalProperties: { type: "integer" },
      },
      { "-i": "true", "a.b": 2, more: 3 },
      { "-i": true, "a.b": 2, more: 3 },
    ],
    [
      {
        oneOf: [
          object({ k: { const: "a" }, v: { type: "integer" } }),
          object({ k: { const: "b" }, v: { type: "string" } }),
        ],
      },
      { k: "b", v: 12 },
      { k: "b", v: "12" },
    ],
    [object({ list: { type: "array", items: { type: "string" } } }), { list: "[true, 7]" }, { list: ["true", "7"] }],
    [object({ newString: { type: "string" } }), { newString: "\na\n</think>\nb\n" }, { newString: "a\n</think>\nb" }],
    [
      object({ rows: { type: "array", items: object({ n: { type: "integer" } }) }, encoding: { type: "string" } }),
      { rows: '[{"n": 1.0}, {"n": "2"}]', encoding: "utf-8" },
      { rows: [{ n: 1 }, { n: 2 }], encoding: "utf-8" },
    ],
  ];
  const { root, service } = await startProxy(t, []);
  for (const [schema, written, expected] of cases) {
    service.replies.push(call("tool", written));
    const { calls } = await FORMATS.completions(root, false, { ...QUESTION, tools: [{ name: "tool", schema }] });
    assert.deepEqual(calls, [["tool", expected]]);
  }
  assert.match(
    service.requests[0].messages[0].content,
    /<at> point\n {2}point is \{"x"\?: number, "tags"\?: \[string, …\]/,
  );

  const tools = [
    { name: "think", schema: object({ mood: { enum: ["calm"] } }) },
    { name: "a/b:c", schema: object({ "two words": { type: "integer" } }) },
  ];
  service.replies.push(
    call("think_tool", { mood: "wild" }),
    `${call("think_tool", { mood: "calm" })}<a_b_c>{"two words": 2}</a_b_c>`,
  );
  const { calls } = await FORMATS.messages(root, false, { ...QUESTION, tools });
  assert.deepEqual(calls, [
    ["think", { mood: "calm" }],
    ["a/b:c", { "two words": 2 }],
  ]);
  assert.match(service.requests.at(-1).messages[0].content, /only with a JSON object:\n<a_b_c>\n\{"two words": …\}/);
});

test("half a character or an unreadable image in the history ends no conversation, and JSON mode is passed on", async (t) => {
  const { root, service } = await startProxy(t, ["{}"]);
  const content = [
    { type: "text", text: "cut \ud83d, whole 🐝, code \\ud83d" },
    { type: "image_url", image_url: { url: `data:image/svg+xml;base64,${btoa("<svg/>")}` } },
  ];
  const response_format = { type: "json_object" };
  await openai(root).chat.completions.create({ model: "any", messages: [{ role: "user", content }], response_format });
  assert.match(service.requests[0].messages[0].content, /^cut \ufffd, whole 🐝, code \\ud83d\s+\[An attachment/);
  assert.deepEqual(service.requests[0].response_format, response_format);
});

test("Responses has free-form tools and namespaces, leaves out hosted tools, and refuses what needs storage", async (t) => {
  const patch = "*** Begin Patch\n+<a>\n*** End Patch";
  const { root, service } = await startProxy(t, [
    call("apply_patch", { input: `\n${patch}\n` }) + call("agents.spawn", {}),
    "A summary.",
  ]);
  const tools = [
    { type: "web_search" },
    { type: "custom", name: "apply_patch", format: { type: "grammar", syntax: "lark", definition: "start: patch" } },
    { type: "namespace", name: "agents", tools: [{ type: "function", name: "spawn", parameters: object({}) }] },
  ];
  const { responses } = openai(root);
  const { output } = await responses
    .stream({ model: "any", input: "Patch it", tools, store: true, include: ["x"] })
    .finalResponse();
  assert.partialDeepStrictEqual(output, [
    { type: "custom_tool_call", name: "apply_patch", input: patch },
    { type: "function_call", name: "spawn", namespace: "agents", arguments: "{}" },
  ]);
  assert.match(service.requests[0].messages[0].content, /lark grammar:\nstart: patch/);
  assert.doesNotMatch(service.requests[0].messages[0].content, /web_search/);

  const input = [
    { role: "user", content: "Patch it" },
    output[0],
    { type: "custom_tool_call_output", call_id: output[0].call_id, output: "Patched" },
  ];
  assert.equal((await responses.create({ model: "any", input, tools: [] })).output_text, "A summary.");
  assert.match(JSON.stringify(service.requests[1].messages), /<apply_patch>.*Begin Patch.*<tool_result>\\nPatched/);

  const refused = {
    previous_response_id: "resp_1",
    conversation: "c",
    background: true,
    prompt: { id: "p" },
    tool_choice: { type: "web_search" },
  };
  for (const [field, value] of Object.entries(refused))
    await assert.rejects(responses.create({ model: "any", input: "Hi", tools, [field]: value }), {
      status: 400,
      message: new RegExp(field),
    });
  await assert.rejects(
    responses.create({ model: "any", input: [{ type: "item_reference", id: "a" }] }),
    /item_reference/,
  );
  await assert.rejects(FORMATS.completions(root, false, { ...QUESTION, n: 2 }), { status: 400, message: /`n`/ });
});

test("Messages counts calls and results, drops the billing line, and stops at a sequence", async (t) => {
  const { root, service } = await startProxy(t, ["One END two", "One."]);
  const { messages } = anthropic(root);
  const history = [{ role: "user", content: "Hi" }];
  const system = [
    { type: "text", text: "x-anthropic-billing-header: cch=1;" },
    { type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } },
  ];
  const reply = await messages.create({
    model: "any",
    max_tokens: 9,
    temperature: 0.5,
    system,
    messages: history,
    stop_sequences: ["END"],
  });
  assert.deepEqual([reply.content[0].text, reply.stop_reason, reply.stop_sequence], ["One ", "stop_sequence", "END"]);
  assert.partialDeepStrictEqual(service.requests[0], {
    model: "usual",
    max_tokens: 9,
    temperature: 0.5,
    messages: [{ content: "Be brief." }],
  });
  await messages.create({ model: "other", max_tokens: 9, system: "Be brief.", messages: history });
  assert.deepEqual([service.requests[1].model, service.requests[1].messages], ["other", service.requests[0].messages]);

  const count = async (...more) =>
    (await messages.countTokens({ model: "any", messages: [...history, ...more] })).input_tokens;
  const step = [
    {
      role: "assistant",
      content: [{ type: "tool_use", id: "a", name: "write", input: { text: "word ".repeat(1000) } }],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "word ".repeat(1000) }] },
  ];
  assert.ok((await count()) < 10 && (await count(...step)) > 2000);
  for (const client of [openai(root), anthropic(root)])
    assert.deepEqual(
      (await client.models.list()).data.map(({ id }) => id),
      ["usual", "other"],
    );
});

test("reasoning with no opening mark is taken back, and from then on held back", async (t) => {
  const text = "Hm, they greet me.\n</think>\n\nHello.";
  const { root } = await startProxy(t, [text, text]);
  for (const isStreamed of [false, true]) {
    const reply = await FORMATS.messages(root, isStreamed, QUESTION);
    assert.deepEqual([reply.reasoning.trim(), reply.text], ["Hm, they greet me.", "Hello."]);
  }
});

test("the stream is kept alive while a call is written, many run at once, and a hang-up cancels the request", async (t) => {
  const never = async function* () {
    yield `<${WEATHER.name}>\n<city>Os`;
    await new Promise(() => undefined);
  };
  const { root, service } = await startProxy(t, Array(4).fill(never));
  const hangUp = new AbortController();
  const { signal } = hangUp;
  const ask = (path, body) =>
    post(root, path, { stream: true, input: "Hi", messages: QUESTION.history, ...body }, { signal });
  const sees = async (path, tool, sign) => {
    let text = "";
    const reader = (await ask(path, { tools: [tool] })).body.pipeThrough(new TextDecoderStream()).getReader();
    while (!sign.test(text)) text += (await reader.read()).value;
    assert.doesNotMatch(text, /Os/);
  };
  const whole = ask("chat/completions", { stream: false }).catch(() => undefined);
  await Promise.all([
    sees("chat/completions", { type: "function", function: { name: WEATHER.name } }, /"delta":\{\}/),
    sees("responses", { type: "function", name: WEATHER.name }, /(event: response.in_progress[^]*){2}/),
    sees("messages", { name: WEATHER.name }, /event: ping/),
  ]);
  hangUp.abort();
  await whole;
  while (service.hangUps < 4) await setTimeout(10);
});

test("it needs its key and its own host and origin, and says what is wrong with a request", async (t) => {
  const { root, service } = await startProxy(t, []);
  const statusOf = async (headers, url = `${root}/models`, method = "GET") => {
    const sent = request(url, { method, headers, agent: false }).on("error", () => undefined);
    sent.flushHeaders();
    const [response] = await once(sent, "response");
    sent.destroy();
    return response.statusCode;
  };
  const key = { "x-api-key": KEY };
  const refusals = [
    {},
    { "x-api-key": SERVICE_KEY },
    { ...key, host: "rebound.example" },
    { ...key, origin: "http://127.0.0.1:1" },
    key,
  ];
  assert.deepEqual(await Promise.all(refusals.map((headers) => statusOf(headers))), [401, 401, 403, 403, 200]);
  assert.equal(await statusOf({ ...key, "content-length": 40 << 20 }, `${root}/messages`, "POST"), 413);
  const open = await startProxy(t, [], "--no-auth");
  assert.deepEqual(
    [await statusOf({}, `${open.root}/models`), await statusOf({ origin: "null" }, `${open.root}/models`)],
    [200, 403],
  );

  for (const body of [
    [],
    {},
    { messages: 1, input: 1 },
    { messages: [1], input: [1] },
    { messages: QUESTION.history, input: "Hi", tools: [{}] },
  ])
    for (const path of ["chat/completions", "responses", "messages", "messages/count_tokens"]) {
      const response = await post(root, path, body);
      assert.deepEqual(
        [response.status, (await response.json()).error.type],
        [400, "invalid_request_error"],
        JSON.stringify(body),
      );
    }
  assert.equal((await post(root, "embeddings", {})).status, 404);
  assert.equal(service.requests.length, 0);
});
