// `helve acp` with the official TypeScript client, which checks each message against the protocol's schema.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import * as acp from "@agentclientprotocol/sdk";

import { call, edit, held, startModel } from "./support/model.js";
import { eventually, scratch } from "./support/scratch.js";

const choose = (optionId) => () => ({ outcome: { outcome: "selected", optionId } });

/** The process starts outside the project, as an editor's does. */
async function start(t, { requests = {}, clientCapabilities = {}, files = {}, flags } = {}) {
  const model = await startModel({ names: ["small", "large"], contextSize: 9000 });
  const project = scratch({ "tide.txt": "low\r\nslack\r\n", ...files });
  const options = { cwd: project.home, env: project.env, stdio: ["pipe", "pipe", "inherit"] };
  const child = spawn(
    process.env.HELVE_BIN,
    ["acp", "--base-url", model.baseUrl, ...(flags?.(project) ?? [])],
    options,
  );
  const exited = once(child, "exit");
  t.after(async () => {
    child.stdin.end();
    await exited;
    model.close();
    project.remove();
  });
  const updates = [];
  const client = acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update));
  for (const [method, handle] of Object.entries(requests)) {
    if (method.startsWith("_")) client.onRequest(method, (params) => params, handle);
    else client.onRequest(method, handle);
  }
  const { agent } = client.connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request("initialize", { protocolVersion: 1, clientCapabilities });
  const place = { cwd: project.path(), mcpServers: [] };
  const open = async () => {
    const { sessionId, configOptions } = await agent.request("session/new", place);
    const prompt = (text, ...more) =>
      agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] });
    return { sessionId, configOptions, prompt };
  };
  const ofKind = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  const textOf = (kind) =>
    ofKind(kind)
      .map(({ content }) => content.text)
      .join("");
  return { model, project, child, exited, agent, place, open, updates, ofKind, textOf };
}

test("a turn streams, asks with a diff, writes, and can be listed, loaded and deleted", async (t) => {
  const asked = [];
  const accept = ({ params }) => asked.push(params.toolCall) && choose("accept")();
  const { model, project, agent, place, open, updates, ofKind, textOf } = await start(t, {
    requests: { "session/request_permission": accept },
  });
  const { sessionId, prompt } = await open();
  model.will(`<think>Hm.</think>${edit("tide.txt", "low", "high")}`, "Raised.");
  const link = { type: "resource_link", name: "tide.txt", uri: pathToFileURL(project.path("tide.txt")).href };
  assert.equal((await prompt("Raise", link)).stopReason, "end_turn");

  assert.match(model.requests[0].messages.at(-1).content, /^Raise @tide.txt[^]*slack/);
  assert.equal(project.read("tide.txt"), "high\r\nslack\r\n");
  assert.deepEqual(asked[0].content, [
    { type: "diff", path: project.path("tide.txt"), oldText: "low\nslack\n", newText: "high\nslack\n" },
  ]);
  assert.partialDeepStrictEqual(ofKind("tool_call"), [{ toolCallId: asked[0].toolCallId, kind: "edit" }]);
  assert.equal(ofKind("tool_call_update").at(-1).status, "completed");
  assert.deepEqual([textOf("agent_thought_chunk"), textOf("agent_message_chunk")], ["Hm.", "Raised."]);
  assert.equal(ofKind("usage_update").at(-1).size, 9000);
  assert.ok(ofKind("available_commands_update")[0].availableCommands.some(({ name }) => name === "undo"));

  const list = async () => (await agent.request("session/list", { cwd: place.cwd })).sessions;
  assert.partialDeepStrictEqual(await list(), [{ sessionId, title: "Raise @tide.txt" }]);
  updates.length = 0;
  await agent.request("session/load", { ...place, sessionId });
  assert.deepEqual([textOf("user_message_chunk"), textOf("agent_message_chunk")], ["Raise @tide.txt", "Raised."]);
  await prompt("/undo");
  assert.match(textOf("agent_message_chunk"), /Restored tide.txt/);
  await agent.request("session/delete", { sessionId });
  assert.deepEqual(await list(), []);
  await assert.rejects(prompt("Hello"), /No session/);
});

test("the editor's MCP servers serve the session that brought them, and no other", async (t) => {
  const { model, project, child, place, open } = await start(t, {
    requests: { "session/request_permission": choose("accept") },
    files: { "helve.jsonc": '{ "mcpServers": { "twin": { "command": "false" } } }' },
  });
  const without = await open();
  const env = [{ name: "HELVE_HOME", value: project.path("../other-home") }];
  const server = { command: child.spawnfile, args: ["mcp", "--stdio"], env };
  place.mcpServers.push({ name: "lent", ...server }, { name: "twin", ...server });
  const withServer = await open();
  model.will('<lent__read_file>{"path": "tide.txt"}</lent__read_file>', "Read.", "Hello.");
  await withServer.prompt("Read it");
  await without.prompt("Hello");

  assert.match(model.requests[1].messages.at(-1).content, /slack/);
  assert.match(model.requests[0].messages[0].content, /- lent:/);
  assert.doesNotMatch(model.requests[2].messages[0].content, /- lent:/);

  model.will('<twin__read_file>{"path": "tide.txt"}</twin__read_file>', "Read.");
  await withServer.prompt("Use the one whose name the project has taken");
  assert.match(model.requests[4].messages.at(-1).content, /slack/);
});

test("a rejection writes nothing, and a cancel withdraws the request and the prompts that wait", async (t) => {
  const signals = [];
  const answers = [
    choose("reject"),
    ({ signal }) => signals.push(signal) && once(signal, "abort").then(choose("accept")),
  ];
  const { model, project, agent, open } = await start(t, {
    requests: { "session/request_permission": (context) => answers.shift()(context) },
  });
  const { sessionId, prompt } = await open();
  model.will(edit("tide.txt", "low", "high"), call("run_command", { command: "touch ran" }));
  const ends = [prompt("One"), prompt("Two")];
  await eventually(() => assert.equal(signals.length, 1));
  assert.match(model.heard(), /rejected/);
  await agent.notify("session/cancel", { sessionId });
  assert.deepEqual(
    (await Promise.all(ends)).map(({ stopReason }) => stopReason),
    ["cancelled", "cancelled"],
  );
  await eventually(() => assert.ok(signals[0].aborted));
  assert.deepEqual(
    [project.read("tide.txt"), project.has("ran"), model.requests.length],
    ["low\r\nslack\r\n", false, 2],
  );
});

test("the agent is a config option, which an approved plan changes, and a subagent asks in its own name", async (t) => {
  const asked = [];
  const approve = ({ params }) => {
    asked.push(params.toolCall.title);
    return choose("accept")();
  };
  const { model, project, agent, open, ofKind } = await start(t, {
    requests: { "session/request_permission": approve },
  });
  const { sessionId, configOptions, prompt } = await open();
  const agentIn = (options) => options.find(({ id }) => id === "agent");
  assert.deepEqual(
    agentIn(configOptions).options.map(({ value }) => value),
    ["build", "plan"],
  );
  const set = (value) => agent.request("session/set_config_option", { sessionId, configId: "agent", value });
  await assert.rejects(set("explore"), /Use one of: build, plan/);
  assert.equal(agentIn((await set("plan")).configOptions).currentValue, "plan");
  model.will(edit("tide.txt", "low", "high"), "I may not.");
  await prompt("Raise it");
  assert.match(model.heard(), /read-only/);

  const task = call("delegate", { agent: "general", task: "Raise it" });
  model.will("1. Raise it.", task, edit("tide.txt", "low", "high"), "Raised.", "Done.");
  await prompt("/plan a higher tide");
  assert.deepEqual(asked, ["Carry out this plan", "general agent: Edit tide.txt"]);
  assert.equal(project.read("tide.txt"), "high\r\nslack\r\n");
  await eventually(() =>
    assert.equal(agentIn(ofKind("config_option_update").at(-1).configOptions).currentValue, "build"),
  );
});

test("the model and the effort are config options, and limits and failures are told apart", async (t) => {
  const { model, agent, open } = await start(t, { flags: () => ["--model", "large", "--max-steps", "1"] });
  const { sessionId, configOptions, prompt } = await open();
  assert.deepEqual(
    configOptions.map(({ currentValue }) => currentValue),
    ["large", "default", "build", "ask"],
  );
  await agent.request("session/set_config_option", { sessionId, configId: "model", value: "small" });
  await agent.request("session/set_config_option", { sessionId, configId: "effort", value: "high" });
  model.will(call("list_files", {}), 400);
  assert.equal((await prompt("List")).stopReason, "max_turn_requests");
  assert.partialDeepStrictEqual(model.requests[0], { model: "small", reasoning_effort: "high" });
  await assert.rejects(prompt("Again"), /the script says no/);
  await assert.rejects(prompt(" "), /The message is empty/);
  await assert.rejects(agent.request("_helve/unknown", {}), { code: -32601 });
  await assert.rejects(agent.request("_helve/configure", { access: 1 }), { code: -32602 });
});

test("a question is a form where the editor has forms, and else a choice", async (t) => {
  const form = { "elicitation/create": () => ({ action: "accept", content: { answer: "Flood" } }) };
  for (const setUp of [
    { requests: form, clientCapabilities: { elicitation: { form: {} } } },
    { requests: { "session/request_permission": choose("1") } },
  ]) {
    const { model, open } = await start(t, setUp);
    model.will(call("ask_user", { question: "Which?", choices: '["Ebb", "Flood"]' }), "Thanks.");
    await (await open()).prompt("Ask");
    assert.match(model.heard(), /answered: Flood/);
  }
});

test("when stdin closes in mid-reply, what was said is saved", async (t) => {
  const { model, project, child, exited, open, textOf } = await start(t);
  model.will(held("Half of it"));
  const { sessionId, prompt } = await open();
  prompt("Go").catch(() => undefined);
  await eventually(() => assert.equal(textOf("agent_message_chunk"), "Half of it"));
  child.stdin.end();
  assert.deepEqual(await exited, [0, null]);
  const shown = execFileSync(process.env.HELVE_BIN, ["history", "show", sessionId], {
    cwd: project.path(),
    env: project.env,
    encoding: "utf8",
  });
  assert.match(shown, /Half of it \[stopped\]\nInterrupted/);
});

test("an amendment that changes nothing, or that rests on a guessed encoding, is not written", async (t) => {
  const texts = ["café\n", "caf€ 潮\n", "thé\nmore\n"];
  const requests = {
    "_helve/approve": () => ({ decision: "amend", text: texts.shift() }),
    "_helve/beforeWrite": () => ({ hasUnsavedEdits: false }),
    "_helve/afterWrite": () => ({ errors: [] }),
  };
  const files = { "menu.txt": Buffer.from("café\r\n", "latin1") };
  const { model, project, agent, open } = await start(t, {
    requests,
    files,
    flags: (project) => ["--root", project.path()],
  });
  await agent.request("_helve/configure", { access: "trusted" });
  const replace = call("write_file", { path: "menu.txt", content: "all\n" });
  model.will(...["a", "b", "c"].map((letter) => edit("menu.txt", "caf", letter)), replace, "Done.");
  await (await open()).prompt("Edit @menu.txt");
  const results = model.requests.slice(1).map(({ messages }) => messages.at(-1).content);
  assert.match(results[0], /reverted every part/);
  assert.match(results[1], /only a guess, so nothing was written. The file has no '€'/);
  assert.match(results[3], /has changed since it was read/, "the model may not replace the user's edits unread");
  assert.equal(project.read("menu.txt", "latin1"), "thé\r\nmore\r\n");
});
