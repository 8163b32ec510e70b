import assert from "node:assert/strict";
import { after, test } from "node:test";

import { startModel } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { suite } from "./support/suite.js";

const gateway = await startModel({ names: ["small", "large"], key: "right-key" });
const neighbours = [await startModel({ key: "first-key" }), await startModel({})];
after(() => [gateway, ...neighbours].forEach((model) => model.close()));
const {
  model: ollama,
  editor,
  window,
  project,
  page,
  panel,
} = await suite({
  service: { names: ["llama:latest"], isOllama: true },
  settings: () => ({}),
  env: (model) => {
    model.isUp = false;
    return { OLLAMA_HOST: model.address };
  },
});

test("a local service is found by itself, and History works once it is gone", async () => {
  await panel.getByRole("heading", { name: "Connect a model" }).waitFor();
  ollama.isUp = true;
  await panel.getByText("Using llama:latest on Ollama.").waitFor();
  ollama.will("Local here.");
  await window.send("Hello, local");
  await window.answered("Local here.");

  ollama.isUp = false;
  await window.button("New chat").click();
  await window.command("Helve: Restart");
  await panel.getByRole("heading", { name: "Connect a model" }).waitFor();
  await window.button("History").click();
  await panel.getByText("Hello, local").click();
  await window.answered("Local here.");
  await window.button("Set one up").waitFor();
});

test("provider, key, model: no JSON, and the key is in no settings file", async () => {
  await window.button("Set one up").click();
  await window.button("Another OpenAI-compatible service").click();
  await panel.getByLabel("Base URL").fill(gateway.address);
  await panel.getByLabel("Name").fill("work");
  await panel.getByLabel("API key").fill("wrong-key");
  await window.button("Connect").click();
  await panel.getByText("work refused this key").waitFor();
  await panel.getByLabel("API key").fill("right-key");
  await page.keyboard.press("Enter");
  await panel.locator("form select").selectOption("large");
  await window.button("Start chatting").click();

  gateway.will("Gateway here.");
  await window.send("Hello, gateway");
  await window.answered("Gateway here.");
  assert.equal(gateway.requests.at(-1).model, "large");
  const saved = project.read("../editor/User/settings.json");
  assert.match(saved, /work\/large/);
  assert.doesNotMatch(saved, /right-key/);
});

test("an empty key clears it, and a refused one can be set from the error", async () => {
  await window.command("Helve: Set API key");
  await page.locator(".quick-input-widget input[type=password]").press("Enter");
  await eventually(async () => assert.equal(await panel.getByRole("option", { name: "small" }).count(), 0));
  await window.send("Without a key");
  await window.answered("answered 401");
  await window.button("Set API key").click();
  await window.type("right-key");
  await panel.getByRole("option", { name: "small" }).waitFor({ state: "attached" });
  gateway.will("With the key.");
  await window.button("Retry").click();
  await window.answered("With the key.");
});

test("two unnamed providers on one host both stay, and a key goes only to its own address", async () => {
  for (const neighbour of neighbours) {
    await panel.getByLabel("Model", { exact: true }).selectOption({ label: "Add a provider…" });
    await window.button("Another OpenAI-compatible service").click();
    await panel.getByLabel("Base URL").fill(neighbour.baseUrl);
    await panel.getByLabel("API key").fill(neighbour.key ?? "");
    await window.button("Connect").click();
    await window.button("Start chatting").click();
    neighbour.will(`Here at ${neighbour.address}.`);
    await window.send("Hello, neighbour");
    await window.answered(`Here at ${neighbour.address}.`);
  }
  const saved = JSON.parse(project.read("../editor/User/settings.json"))["helve.providers"];
  assert.deepEqual(
    saved.map(({ name }) => name),
    ["work", "127.0.0.1", "127.0.0.1-2"],
  );

  const moved = [{ name: "127.0.0.1", baseUrl: neighbours[1].baseUrl }];
  await editor.configure(window, { "helve.providers": moved, "helve.model": "127.0.0.1/moved" });
  await panel.getByRole("option", { name: "moved" }).waitFor({ state: "attached" });
  neighbours[1].will("Moved here.");
  await window.send("Hello again");
  await window.answered("Moved here.");
  assert.deepEqual(
    neighbours.map(({ keysSeen }) => [...keysSeen]),
    [["Bearer first-key"], []],
  );
});

test("a new provider without a key asks for one, and is reached through http.proxy", async () => {
  const providers = [{ name: "far", baseUrl: "http://models.invalid/v1" }];
  await editor.configure(window, {
    "helve.providers": providers,
    "helve.model": "far/large",
    "http.proxy": `http://${gateway.address}`,
  });
  await page.locator(".quick-input-title", { hasText: "API key for far" }).waitFor();
  await window.type("right-key");
  await panel.getByRole("option", { name: "small" }).waitFor({ state: "attached" });
  gateway.will("By proxy.");
  await window.send("Hello, proxy");
  await window.answered("By proxy.");
  assert.equal(gateway.requests.at(-1).host, "models.invalid");
});

test("a provider can be removed", async () => {
  const names = () =>
    JSON.parse(project.read("../editor/User/settings.json"))["helve.providers"].map(({ name }) => name);
  const [name, ...others] = names();
  await window.command("Helve: Remove a provider");
  await page.getByText("Remove this provider").waitFor();
  await window.pick(name);
  await eventually(() => assert.deepEqual(names(), others));
});

test("a mistake in the settings is named", async () => {
  await editor.configure(window, { "helve.providers": [{ name: "typo", baseUrl: "localhost:1" }] });
  await panel.getByText("helve.providers[0].baseUrl must start with http").waitFor();
});
