import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

import { using } from "./support/editor.js";
import { call, edit } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { PHONE, openDevice } from "./support/served.js";
import { suite } from "./support/suite.js";

const { model, editor, window, project, page, panel } = await suite({
  settings: (model) => ({ ...using(model), "helve.mcp.port": 24923 }),
  files: { "a.txt": "one\n", "b.txt": "one\n", "c.txt": "one\n", "../other/a.txt": "other\n" },
});
const status = (window) => window.page.locator('[id="helve.helve.helve.mcp"]');
const change = (path) => ({ name: "edit_file", arguments: { path, old_text: "one", new_text: "two" } });

async function copiedConfiguration(window) {
  await window.command("Helve: Copy MCP client configuration");
  await window.pick("Cursor");
  await window.toast("Copied").waitFor();
  return JSON.parse(await window.page.evaluate(() => navigator.clipboard.readText())).mcpServers.helve;
}

async function connect({ url, headers }) {
  const client = new Client({ name: "Harbour", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  return client;
}

await window.command("Helve: Start MCP endpoint");
await status(window).getByText("127.0.0.1:24923").waitFor();
const configuration = await copiedConfiguration(window);
const client = await connect(configuration);
after(() => client.close());

test("the official client writes through the diff while the panel is hidden, and changes queue", async () => {
  await page.locator('.activitybar [aria-label^="Explorer"]').first().click();
  const first = client.callTool(change("a.txt"));
  await window.tab('a.txt (change by MCP client "Harbour")').waitFor();
  const second = client.callTool(change("b.txt"));
  await page.locator(".activitybar .badge-content", { hasText: "2" }).waitFor();
  await page.locator(".statusbar").getByText("Helve: 2 waiting").waitFor();
  assert.equal(await window.tab("b.txt").count(), 0);
  assert.equal(project.read("a.txt"), "one\n");

  await window.titleButton("Accept change").click();
  assert.equal((await first).isError, false);
  assert.equal(project.read("a.txt"), "two\n");
  await window.tab("b.txt (change by").waitFor();
  await window.titleButton("Reject change").click();
  await window.type("Not b");
  assert.match((await second).content[0].text, /rejected.*Not b/);
  assert.equal(project.read("b.txt"), "one\n");

  await window.showPanel();
  await page.getByRole("treeitem", { name: /edit_file a.txt[^]*\+1 −1[^]*Harbour/ }).waitFor();
});

test("a client's change stays when the chat's own is withdrawn", async () => {
  model.will(edit("b.txt", "one", "three"));
  await window.send("Change b");
  await window.diffIsShown();
  const outside = client.callTool(change("c.txt"));
  const card = window.approval.filter({ hasText: "Harbour" });
  await card.waitFor();
  await window.newChat();
  await window.tab("c.txt (change by").waitFor();
  assert.equal(await window.tab("b.txt").count(), 0);
  await window.button("Accept", card).click();
  assert.equal((await outside).isError, false);
  assert.deepEqual([project.read("b.txt"), project.read("c.txt")], ["one\n", "two\n"]);
});

test("a client's command can be allowed until Helve exits", async () => {
  const touch = (name) => client.callTool({ name: "run_command", arguments: { command: `touch ${name}` } });
  const first = touch("first");
  await window.approval.getByRole("textbox", { name: "Rule" }).fill("touch *");
  await window.button("Allow until Helve exits").click();
  await first;
  await touch("second");
  assert.deepEqual([project.has("first"), project.has("second")], [true, true]);
});

test("the endpoint comes back after a crash", async () => {
  process.kill(editor.agents()[0], "SIGKILL");
  await panel.getByText("has been restarted").waitFor();
  await (await eventually(() => connect(configuration))).close();
});

test("a second window takes another port and token, and remembers the port", async () => {
  const second = await editor.open({ folder: project.path("../other") });
  await second.command("Helve: Start MCP endpoint");
  await second.toast("Port 24923 is taken").waitFor();
  const own = await copiedConfiguration(second);
  assert.notEqual(own.url, configuration.url);
  await assert.rejects(connect({ url: own.url, headers: configuration.headers }), /another project's|401|nauthorized/);

  const connected = await connect(configuration);
  const waiting = connected.callTool(change("b.txt")).catch(() => undefined);
  await window.diffIsShown();
  await window.command("Helve: Stop MCP endpoint");
  await status(window).waitFor({ state: "hidden" });
  await window.diff.waitFor({ state: "detached" });
  // The port stays open for a moment, so that the waiting call gets its answer.
  await eventually(() => assert.rejects(connected.listTools()));
  await connected.close();
  await waiting;

  await editor.configure(second, { "helve.mcp.autoStart": true });
  await second.reload();
  await status(second).getByText(new URL(own.url).host).waitFor();
  const other = await connect(own);
  assert.match((await other.callTool({ name: "read_file", arguments: { path: "a.txt" } })).content[0].text, /other/);
  await other.close();
});

test("the endpoint outlasts a reload, and to stop it answers a waiting client", async (t) => {
  await page.bringToFront();
  await editor.configure(window, { "helve.mcp.autoStart": false });
  await window.command("Helve: Start MCP endpoint");
  await status(window).waitFor();
  await window.reload();
  await status(window).getByText("127.0.0.1:24923").waitFor();
  const waiting = await connect(configuration);
  t.after(() => waiting.close());
  const call = waiting.callTool({ name: "write_file", arguments: { path: "new.txt", content: "x" } });
  await window.tab("new.txt").waitFor();
  await window.command("Helve: Stop MCP endpoint");
  assert.match((await call).content[0].text, /cancelled/);
});

test("a command serves the window's chat to a phone, whose answer closes the editor's diff", async (t) => {
  model.will(call("write_file", { path: "served.txt", content: "from the desk" }), "Written.", "Heard.");
  await window.send("Write it");
  await window.diffIsShown();
  await window.command("Helve: Serve this chat");
  const link = await window.panel.getByRole("link", { name: "Open the link" }).getAttribute("href");
  const phone = await openDevice(window.page.context().browser(), link, PHONE);
  t.after(() => phone.page.context().close());
  await phone.approval.getByText("from the desk").waitFor();
  await phone.button("Accept").tap();
  await window.panel.getByRole("list", { name: "Paired devices" }).getByText("Chrome on Android").waitFor();
  await window.diff.waitFor({ state: "detached" });
  await phone.answered("Written.");
  await phone.send("From afar");
  await phone.answered("Heard.");

  await window.button("Stop serving").click();
  await phone.page.getByText("The connection to Helve is lost").waitFor();
  await window.button("Back to the chat").click();
  await window.answered("Heard.");
  await window.panel.getByText("Accepted from Chrome on Android").waitFor();
});
