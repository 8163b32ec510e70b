// `helve serve` in real Chromium, behind a relay that can lose the connection.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

import { CHROMIUM_FLAGS } from "./editor.js";
import { PATIENCE_MS, scratch } from "./scratch.js";
import { Tab } from "./tab.js";

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = {
  viewport: { width: 390, height: 844 },
  deviceScaleFactor: 2,
  isMobile: true,
  hasTouch: true,
  userAgent: "Mozilla/5.0 (Linux; Android 15) AppleWebKit/537.36 Chrome/140.0.0.0 Mobile Safari/537.36",
};

export const launchBrowser = () =>
  chromium.launch({ executablePath: process.env.HELVE_CHROMIUM, args: CHROMIUM_FLAGS });

/** A browser profile of its own, which is what a device is. */
export async function openDevice(browser, address, device = DESKTOP) {
  const context = await browser.newContext({ ...device, reducedMotion: "reduce" });
  context.setDefaultTimeout(PATIENCE_MS);
  return Tab.open(context, address);
}

export async function startServer({ files, flags = [], settings, project = scratch(files) }) {
  if (settings) project.write("../helve/config.jsonc", settings);
  const options = { cwd: project.path(), env: project.env, stdio: ["ignore", "pipe", "ignore"] };
  const child = spawn(
    process.env.HELVE_BIN,
    ["serve", ...(flags.includes("--port") ? [] : ["--port", "0"]), ...flags],
    options,
  );
  const exited = once(child, "exit");
  const [link] = await once(createInterface(child.stdout), "line");
  const stop = async (signal = "SIGINT") => {
    child.kill(signal);
    await exited;
  };
  return { project, link, port: new URL(link).port, stop };
}

/** Like `ssh -L`, with another port than the server's. */
export async function startRelay(port) {
  const sockets = new Set();
  const relay = { isDown: false, isDeaf: false };
  const server = createServer((near) => {
    if (relay.isDown) return near.destroy();
    const far = connect(port, "127.0.0.1");
    for (const [socket, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(socket);
      socket.on("error", () => undefined).on("close", () => other.destroy());
      socket.on("data", (bytes) => socket.isFrozen || (socket === far && relay.isDeaf) || other.write(bytes));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    relay.isDown = true;
    for (const socket of sockets) socket.destroy();
  };
  return Object.assign(relay, {
    through: (link) => link.replace(`:${port}/`, `:${server.address().port}/`),
    cut,
    mend: () => Object.assign(relay, { isDown: false, isDeaf: false }),
    /** As when a phone sleeps: the connections look open, and carry nothing. */
    freeze: () => sockets.forEach((socket) => (socket.isFrozen = true)),
    close: () => cut(server.close()),
  });
}
