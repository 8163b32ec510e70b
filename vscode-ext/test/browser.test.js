// The panel in a browser, on a desktop and on a phone.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import jsQR from "jsqr";

import { call, edit, held, startModel } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { DESKTOP, PHONE, launchBrowser, openDevice, startRelay, startServer } from "./support/served.js";
import { Tab } from "./support/tab.js";

const LINES = Array.from({ length: 30 }, (_, index) => `value_${index} = ${index}`);
const REWRITE = call("write_file", {
  path: "values.py",
  content: `\n${LINES.with(1, "value_1 = 'one'").with(14, "value_14 = 'half'").with(28, "value_28 = 'last'").join("\n")}\n`,
});

const browser = await launchBrowser();
after(() => browser.close());

async function start(t, { device, service, hasProvider = true, provider, settings = {}, flags } = {}) {
  const model = await startModel({ contextSize: 32_768, ...service });
  const providers = hasProvider ? [{ name: "bench", baseUrl: model.baseUrl, ...provider }] : undefined;
  const files = { "values.py": `${LINES.join("\r\n")}\r\n`, "tide.txt": "low\n" };
  const server = await startServer({ files, flags, settings: providers && { providers, ...settings } });
  const relay = await startRelay(server.port);
  const tabs = [];
  const open = async (link, device) => tabs[tabs.push(await openDevice(browser, link, device)) - 1];
  t.after(async () => {
    for (const tab of tabs) {
      if (!tab.page.isClosed()) await tab.recordIfFailed(t);
      await tab.page.context().close();
    }
    relay.close();
    await server.stop();
    model.close();
    server.project.remove();
    assert.deepEqual(
      tabs.flatMap((tab) => tab.complaints),
      [],
    );
  });
  return { model, server, project: server.project, relay, open, tab: await open(relay.through(server.link), device) };
}

test("a user with no settings adds a provider and works, and the key goes into no file", async (t) => {
  const { model, project, tab } = await start(t, {
    hasProvider: false,
    service: { key: "sk-hush-12345", names: ["a", "b"] },
  });
  const { page } = tab;
  assert.equal(new URL(page.url()).hash, "");
  await tab.button("Another OpenAI-compatible service").click();
  await page.getByLabel("Base URL").fill(model.address);
  await page.getByLabel("API key").fill("sk-hush-12345");
  await tab.button("Connect").click();
  await tab.button("Start chatting").click();
  await page.getByText("kept only until Helve stops").waitFor();
  await page.getByText("Using a on").waitFor();
  await page.getByRole("combobox", { name: "Model" }).selectOption({ label: "b" });
  await page.getByText("Using b on").waitFor();

  model.will("It says [low](tide.txt).");
  await tab.compose("Read @tid");
  await page.getByRole("option", { name: "tide.txt" }).click();
  await tab.box.press("Enter");
  await tab.answered("It says");
  assert.match(model.heard(), /<attached path="tide.txt">[^]*low/);
  assert.equal(model.requests[0].model, "b");
  await tab.button("low").click();
  await page.getByRole("dialog", { name: "tide.txt" }).getByText("low").waitFor();
  await page.keyboard.press("Escape");

  await tab.button("Change").click();
  await page.getByRole("dialog").getByRole("textbox").fill("64k");
  await page.keyboard.press("Enter");
  await page.getByText("/ 64k").waitFor();
  assert.deepEqual(JSON.parse(project.read("../helve/config.jsonc")), {
    providers: [{ name: "127.0.0.1", baseUrl: model.baseUrl, apiKeyEnv: "HELVE_127_0_0_1_KEY" }],
    model: "127.0.0.1/b",
    contextSizes: { "127.0.0.1/b": 64_000 },
  });
  await page.getByRole("combobox", { name: "Model" }).selectOption({ label: "Remove a provider…" });
  await tab.button("127.0.0.1").click();
  await page.getByText("No model is set up.").waitFor();
});

for (const [name, device, sides] of [
  ["desktop", DESKTOP, 2],
  ["phone", PHONE, 1],
]) {
  test(`on a ${name}, a diff is taken hunk by hunk and edited, outlasts a reload, and can be undone`, async (t) => {
    const { model, project, tab } = await start(t, { device });
    const { page, approval } = tab;
    model.will(REWRITE, "Rewritten.");
    await tab.send("Rewrite @values.py");
    await approval.locator(".hljs-string").first().waitFor();
    assert.equal(await approval.locator(".cm-editor").count(), sides);
    await tab.button("Accept hunk").first().press("Enter");
    await approval.getByText("2 hunks left").waitFor();
    await tab.button("Reject hunk").first().click();
    await approval.getByText("1 hunk left").waitFor();
    await approval.getByRole("textbox", { name: "The new text" }).getByText("'last'").click();
    await page.keyboard.press("End");
    await page.keyboard.type("  # mine");
    await page.reload();
    await approval.getByText("# mine").first().waitFor();
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      assert.deepEqual(await tab.accessibilityFaults(), [], colorScheme);
    }
    if (device === PHONE) assert.deepEqual(await tab.touchFaults(), []);

    await tab.button("Accept").click();
    await tab.answered("Rewritten.");
    const expected = LINES.with(1, "value_1 = 'one'").with(28, "value_28 = 'last'  # mine");
    assert.equal(project.read("values.py"), `${expected.join("\r\n")}\r\n`);
    await page.getByTitle("Open the diff of values.py").click();
    await page.getByRole("dialog").getByText("# mine").waitFor();
    await tab.button("Close").click();
    await tab.button("Undo").click();
    await tab.button("Undo changes").click();
    await eventually(() => assert.equal(project.read("values.py"), `${LINES.join("\r\n")}\r\n`));
    await tab.answered("Restored");
    await tab.button("Rewind to here").click();
    await tab.button("Rewind").click();
    await eventually(async () => assert.equal(await tab.box.inputValue(), "Rewrite @values.py"));
  });
}

test("on a phone every page fits a thumb, and the message box stays above the keyboard", async (t) => {
  const { model, tab } = await start(t, { device: PHONE });
  const { page } = tab;
  const fits = async (what) =>
    assert.deepEqual([...(await tab.touchFaults()), ...(await tab.accessibilityFaults())], [], what);
  await fits("the empty chat");
  model.will(
    call("delegate", { agent: "explore", task: "Find the tide." }),
    "In tide.txt.",
    `1. Serve it.\n\n| a | b |\n|---|---|\n| ${"wide ".repeat(9).replaceAll(" ", "")} | ${"x".repeat(60)} |\n\n${"long".repeat(40)}`,
    call("set_todos", { list: "- [x] Plan\n- [>] Serve" }) +
      call("run_command", { command: "echo up; sleep 600", background: true }),
    "Serving.",
  );
  await tab.send("/plan a server");
  await tab.button("Approve and build").waitFor();
  await fits("a plan");
  await tab.button("Approve and build").tap();
  await tab.approval.getByText("sleep 600").first().waitFor();
  await fits("a command");
  await tab.box.blur();
  await tab.button("Accept").tap();
  await tab.answered("Serving.");
  assert.equal(await page.evaluate(() => document.activeElement.tagName), "BODY", "no keyboard comes up unasked");
  await page.reload();
  await page.getByRole("region", { name: "Todo list" }).waitFor();
  await page.getByRole("region", { name: "Background commands" }).waitFor();
  await fits("a long job");
  await tab.button("Stop echo up; sleep 600").tap();
  await page.getByRole("region", { name: "Background commands" }).waitFor({ state: "detached" });
  for (const name of ["History", "Permissions", "Settings"]) {
    await tab.button(name).tap();
    await page.getByRole("heading", { name, exact: true }).waitFor();
    await fits(name);
  }
  await tab.button("Back to the chat").tap();

  // Android shrinks the page, and Safari only the part of it that is seen.
  const bottom = async () => (({ y, height }) => y + height)(await tab.box.boundingBox());
  await page.setViewportSize({ width: 390, height: 500 });
  await eventually(async () => assert.ok((await bottom()) <= 500));
  await page.evaluate(() => {
    Object.defineProperty(visualViewport, "height", { value: 420 });
    visualViewport.dispatchEvent(new Event("resize"));
  });
  assert.ok((await bottom()) <= 420);
});

test("a pasted image and a photo reach the model, the photo scaled down", async (t) => {
  const { model, tab } = await start(t, { device: PHONE });
  const { page } = tab;
  const picture = (width, type) =>
    page.evaluate(
      ([width, type]) => Object.assign(document.createElement("canvas"), { width, height: 900 }).toDataURL(type),
      [width, type],
    );
  const [small, photo] = [await picture(30, "image/png"), await picture(4000, "image/jpeg")];
  const bytesOf = (url) => Buffer.from(url.split(",")[1], "base64");
  await tab.box.evaluate(
    (box, bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], "shot.png", { type: "image/png" }));
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    },
    [...bytesOf(small)],
  );
  await page.getByAltText("Image 1").waitFor();
  const pick = async (name, buffer) => {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), tab.button("Attach an image").tap()]);
    await chooser.setFiles({ name, mimeType: "image/jpeg", buffer });
  };
  await pick("broken.jpg", Buffer.from("no picture"));
  await page.getByText("broken.jpg is not an image").waitFor();
  await pick("photo.jpg", bytesOf(photo));
  await page.getByAltText("Image 2").waitFor();
  await page.reload();
  await eventually(async () =>
    assert.equal(await page.getByAltText("Image 2").evaluate((image) => image.naturalWidth), 1568),
  );

  model.will("Two squares.");
  await tab.button("Send").tap();
  await tab.answered("Two squares.");
  await tab.lastTurn.getByText("2 images").waitFor();
  const urls = model.heard().flatMap((part) => part.image_url?.url ?? []);
  assert.deepEqual([urls[0], urls[1].slice(0, 15)], [small, "data:image/jpeg"]);
});

test("a turn goes on when its tab closes, the first answer counts, and the others see who gave it", async (t) => {
  const { model, project, open, tab: first } = await start(t);
  const { link } = await first.invite();
  const reply = held("Raising it.\n", edit("tide.txt", "low", "high"));
  model.will(reply, "Raised.");
  await first.send("Raise @tide.txt");
  await first.lastTurn.getByText("Raising it.").waitFor();
  const address = first.page.url();
  await first.page.close();
  reply.release();

  const phone = await open(link, PHONE);
  const desk = await Tab.open(first.page.context(), address);
  await desk.approval.getByRole("textbox", { name: "The new text" }).fill("my own tide\n");
  await eventually(async () => assert.match(await phone.page.title(), /^Waiting for you · project/));
  await phone.button("Accept").tap();
  await desk.answered("Raised.");
  await desk.lastTurn.getByText("Accepted from Chrome on Android: Edit tide.txt").waitFor();
  assert.match(await desk.page.title(), /^Finished/);
  assert.equal(project.read("tide.txt"), "high\n");
  await desk.button("Show it").click();
  await desk.page.getByRole("dialog").getByText("my own tide").waitFor();
  await desk.button("Close").click();

  await phone.page.getByRole("combobox", { name: "Approvals" }).selectOption("acceptEdits");
  await desk.page.locator(".picker.acceptEdits").waitFor();
  await desk.newChat();
  model.will(call("ask_user", { question: "Which tide?", choices: '["Ebb", "Flood"]' }), "Noted.");
  await desk.send("Ask me");
  await phone.page.getByText("Another chat is waiting for you: Ask me").waitFor();
  await phone.button("Open it").tap();
  await phone.button("Flood").tap();
  await desk.answered("Noted.");
});

test("a phone that loses its network catches up, and no message is sent twice or lost", async (t) => {
  const { model, relay, tab } = await start(t, { device: PHONE });
  const lost = tab.page.getByText("The connection to Helve is lost");
  const reply = held("One, two, ", "three.");
  model.will(reply, "Second.", "Third.");
  await tab.send("Count");
  await tab.lastTurn.getByText("One, two,").waitFor();
  relay.cut();
  await lost.waitFor();
  reply.release();
  relay.mend();
  await tab.answered("three.");

  // Helve gets this one, and the page never hears so.
  relay.isDeaf = true;
  await tab.send("Again");
  await eventually(() => assert.equal(model.requests.length, 2));
  relay.cut();
  await lost.waitFor();
  await tab.send("Again");
  await eventually(async () => assert.equal(await tab.page.getByText("Sending: Again").count(), 2));
  relay.mend();
  await tab.answered("Third.");
  assert.deepEqual(await tab.said(), ["Count", "One, two, three.", "Again", "Second.", "Again", "Third."]);

  // It sleeps while its message waits, and the turn before that fails.
  const { promise: failing, resolve: fail } = Promise.withResolvers();
  model.will(async function* () {
    yield "Hm, let me see.\n";
    await failing;
    yield call("list_files", {});
  }, 400);
  await tab.send("Fail");
  await tab.lastTurn.getByText("Hm").waitFor();
  await tab.send("/plan the rest");
  await tab.page.getByRole("list", { name: "Queued messages" }).waitFor();
  relay.freeze();
  fail();
  await tab.answered("the script says no");
  await eventually(async () => assert.equal(await tab.box.inputValue(), "/plan the rest"));
  assert.equal(model.requests.length, 5);
});

test("two tabs keep each other's unsent messages", async (t) => {
  const { relay, tab } = await start(t);
  const other = await Tab.open(tab.page.context(), tab.page.url());
  relay.cut();
  for (const [one, text] of [
    [tab, "Low tide"],
    [other, "High tide"],
  ]) {
    await one.page.getByText("The connection to Helve is lost").waitFor();
    await one.send(text);
    await one.page.getByText(`Sending: ${text}`).waitFor();
  }
  const stored = await tab.page.evaluate(() => Object.entries(localStorage).find(([key]) => key.endsWith(":outbox")));
  assert.match(stored[1], /Low tide.*High tide/);
});

test("a tab on another chat leaves a queued message out of its chat's draft", async (t) => {
  const { model, tab } = await start(t, { provider: { maxConcurrent: 2 } });
  const reply = held("Half of it");
  model.will(reply, "Elsewhere.", "Both done.");
  await tab.send("Go");
  await tab.lastTurn.getByText("Half").waitFor();
  const other = await Tab.open(tab.page.context(), tab.page.url());
  await other.lastTurn.getByText("Half").waitFor();
  await other.newChat();
  await other.send("Something else");
  await other.answered("Elsewhere.");

  await tab.send("And then");
  await tab.page.getByRole("list", { name: "Queued messages" }).waitFor();
  await other.page.reload();
  await other.answered("Elsewhere.");
  assert.equal(await other.page.getByText("Sending:").count(), 0);
  reply.release();
  await tab.answered("Both done.");
  await tab.page.reload();
  await tab.answered("Both done.");
  assert.equal(await tab.box.inputValue(), "");
});

test("after Helve is killed and started again, the chat is back and a message that waited is in the box", async (t) => {
  const { model, server, project, tab } = await start(t);
  model.will(held("Half of it"));
  await tab.send("Go");
  await tab.lastTurn.getByText("Half").waitFor();
  await tab.send("And then");
  await tab.page.getByRole("list", { name: "Queued messages" }).waitFor();
  await server.stop("SIGKILL");
  server.stop = (await startServer({ project, flags: ["--port", server.port] })).stop;
  await eventually(async () => assert.equal(await tab.box.inputValue(), "And then"));
  assert.deepEqual([(await tab.said())[0], model.requests.length], ["Go", 1]);
});

test("a typed code and a QR code pair a device, and revoking it ends its page", async (t) => {
  const { server, open, tab } = await start(t);
  const stranger = await open(server.link, PHONE);
  await stranger.page.getByText("wrong, used or too old").waitFor();
  assert.deepEqual([...(await stranger.touchFaults()), ...(await stranger.accessibilityFaults())], []);

  await tab.button("Settings").click();
  await tab.button("Pair a device").click();
  const card = tab.page.getByRole("group", { name: "Invitation" });
  const pixels = await card.getByRole("img").evaluate(async (svg) => {
    const image = Object.assign(new Image(), {
      src: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`,
    });
    await image.decode();
    const context = new OffscreenCanvas(200, 200).getContext("2d");
    context.drawImage(image, 0, 0, 200, 200);
    return [...context.getImageData(0, 0, 200, 200).data];
  });
  assert.equal(jsQR(Uint8ClampedArray.from(pixels), 200, 200).data, await card.getByRole("link").getAttribute("href"));
  await stranger.page.getByLabel("Pairing code").fill((await card.locator("code").innerText()).toLowerCase());
  await stranger.page.getByLabel("Name of this device").fill("<b>Tablet</b>");
  await stranger.button("Pair").tap();
  await stranger.box.fill("A private draft");

  await card.waitFor({ state: "detached" });
  await tab.button("Revoke <b>Tablet</b>").click();
  await tab.button("Revoke").click();
  await stranger.page.getByText("Pair this browser").waitFor();
  assert.equal(await stranger.page.evaluate(() => localStorage.length), 0);
});

test("a model's markup stays text, and a page from another port gets nothing", async (t) => {
  const { model, tab } = await start(t);
  const seen = [];
  const other = createServer((request, response) => {
    seen.push([request.url, request.headers.cookie]);
    response.setHeader("content-type", "text/html").end('<link rel="icon" href="data:,">');
  });
  await once(other.listen(0, "127.0.0.1"), "listening");
  t.after(() => other.close().closeAllConnections());
  const outside = `http://127.0.0.1:${other.address().port}`;
  model.will(
    `<img src="${outside}/a" onerror="document.title='x'">\n\n![b](${outside}/b) [c](javascript:alert(1)) End.`,
  );
  await tab.send("Show");
  await tab.answered("End.");
  assert.equal(await tab.lastTurn.locator("img, [href^=javascript]").count(), 0);

  const page = await tab.page.context().newPage();
  await page.goto(outside);
  const credential = await tab.page.evaluate(() => localStorage.getItem("helve:credential"));
  const knock = ([address, credential]) =>
    new Promise((resolve) => {
      const socket = new WebSocket(`${address.replace("http", "ws")}acp`, ["acp", `credential.${credential}`]);
      for (const type of ["open", "error"]) socket.addEventListener(type, () => resolve([type, localStorage.length]));
    });
  assert.deepEqual(await page.evaluate(knock, [tab.page.url(), credential]), ["error", 0]);
  assert.equal((await tab.page.evaluate(knock, [tab.page.url(), credential]))[0], "open");
  assert.deepEqual(seen, [["/", undefined]]);
  const policy = (await page.goto(tab.page.url())).headers()["content-security-policy"];
  assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
});

test("an MCP client's change waits for whoever comes, with a notification, and the page can be installed", async (t) => {
  const { project, open, tab } = await start(t, { settings: { mcp: { port: 0, authToken: "for-the-client" } } });
  const { page } = tab;
  await page.context().grantPermissions(["notifications"]);
  await page.evaluate(() => (document.hasFocus = () => false));
  const { link } = await tab.invite();
  await tab.button("Settings").click();
  await tab.button("Start the endpoint").click();
  const [url] = /http\S+mcp/.exec(await page.getByText("Other agents reach").innerText());
  await tab.button("Back to the chat").click();
  const client = new Client({ name: "outsider", version: "1" });
  const requestInit = { headers: { Authorization: "Bearer for-the-client" } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  const calling = client.callTool({ name: "write_file", arguments: { path: "new.txt", content: "from outside\n" } });
  await tab.approval.getByText("from outside").waitFor();
  const notified = async () => (await (await navigator.serviceWorker.ready).getNotifications()).map(({ body }) => body);
  await eventually(async () => assert.deepEqual(await page.evaluate(notified), ["Waiting for you: Create new.txt"]));

  const phone = await open(link, PHONE);
  await phone.button("Accept").tap();
  await calling;
  await client.close();
  assert.equal(project.read("new.txt"), "from outside\n");
  await page.getByText("Accepted from Chrome on Android: Create new.txt").waitFor();
  const { installabilityErrors } = await (
    await page.context().newCDPSession(page)
  ).send("Page.getInstallabilityErrors");
  assert.deepEqual(
    installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"),
    [],
  );
});

test("a goal shows its agents' cards and its report on a phone", async (t) => {
  const { model, tab } = await start(t, { device: PHONE, flags: ["--allow", "writes,commands"] });
  await tab.page.getByRole("combobox", { name: "Effort" }).selectOption("ultra");
  await tab.page.getByTitle(/^Ultra is/).waitFor();
  const components = JSON.stringify([
    { id: "coupons", task: "Add them", scope: ["coupons.txt"], checks: ["test -f coupons.txt"] },
  ]);
  const worker = held("Writing.\n", call("write_file", { path: "coupons.txt", content: "none" }));
  model.will(call("set_plan", { brief: "Cents.", components }), "Planned.", worker, "Written.");
  await tab.send("Add coupons");
  await tab.page.getByRole("group", { name: "Worker Coupons" }).waitFor();
  assert.deepEqual(await tab.touchFaults(), []);
  worker.release();
  await tab.button("Show report").tap();
  await tab.page.getByRole("region", { name: "Report" }).getByText("coupons").first().waitFor();
  assert.deepEqual(await tab.touchFaults(), []);
});
