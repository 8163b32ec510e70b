// Real VS Code (code-server) with the .vsix installed, in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { chromium } from "playwright-core";

import { PATIENCE_MS, scratch } from "./scratch.js";
import { Window } from "./window.js";

const { HELVE_VSIX, HELVE_CODE_SERVER, HELVE_CHROMIUM } = process.env;

/** No dialog, toast or request that the tests did not cause. */
const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.editor.useModal": "off",
  "workbench.tips.enabled": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.enableExperiments": false,
  "workbench.colorTheme": "Default Dark Modern",
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoUpdate": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "git.enabled": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "remote.autoForwardPorts": false,
  "files.autoSave": "off",
  "security.workspace.trust.startupPrompt": "never",
};
export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
];

/** The settings that make `model` the provider. */
export const using = (model) => ({ "helve.providers": [{ name: "bench", baseUrl: model.baseUrl }] });

export async function startEditor({ files, settings = {}, env = {}, asksForTrust = false, page = {} }) {
  if (!HELVE_VSIX) throw new Error("Run these with scripts/test, which builds the extension and installs the editor.");
  const project = scratch(files);
  project.write("../editor/User/settings.json", { ...QUIET_SETTINGS, ...settings });
  const node = join(HELVE_CODE_SERVER, "bin/node");
  const common = [
    join(HELVE_CODE_SERVER, "share/code-server/out/node/entry.js"),
    ...["--config", project.path("../code-server.yaml"), "--disable-telemetry", "--disable-update-check"],
    ...["--user-data-dir", project.path("../editor"), "--extensions-dir", project.path("../extensions")],
  ];
  const options = { env: { ...project.env, TMPDIR: project.home, EXTENSIONS_GALLERY: "{}", ...env } };
  execFileSync(node, [...common, "--install-extension", HELVE_VSIX], { ...options, stdio: "pipe" });

  const flags = [
    "--auth",
    "none",
    "--bind-addr",
    "127.0.0.1:0",
    "--disable-getting-started-override",
    "--disable-proxy",
  ];
  if (!asksForTrust) flags.push("--disable-workspace-trust");
  const server = spawn(node, [...common, ...flags], {
    ...options,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(server, "exit");
  const end = () => server.exitCode ?? server.signalCode ?? process.kill(-server.pid, "SIGKILL");
  process.once("exit", end);
  const address = await new Promise((resolve, reject) => {
    server.stdout.on(
      "data",
      (text) => /listening on (http:\S+)/.test(text) && resolve(/listening on (http:\S+)/.exec(text)[1]),
    );
    exited.then(() => reject(new Error("code-server did not start")));
  });
  const browser = await chromium.launch({ executablePath: HELVE_CHROMIUM, args: CHROMIUM_FLAGS });
  const context = await browser.newContext({
    viewport: { width: 1400, height: 850 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...page,
  });
  context.setDefaultTimeout(PATIENCE_MS);

  return {
    project,
    /** In the editor, as code-server does not watch the file. */
    async configure(window, more) {
      const text = JSON.stringify({ ...QUIET_SETTINGS, ...settings, ...more });
      // Now and then the palette does not open the file at the first try.
      const open = async (options) => {
        await window.command("Preferences: Open User Settings (JSON)");
        await window.page.locator('.monaco-editor[data-uri$="settings.json"] .view-lines').click(options);
      };
      await open({ timeout: 10_000 }).catch(() => open());
      for (const key of ["Control+A", "Delete"]) await window.page.keyboard.press(key);
      await window.page.keyboard.insertText(text);
      await window.page.locator(".tab.dirty").waitFor();
      await window.page.keyboard.press("Control+S");
      await window.page.locator(".tab.dirty").waitFor({ state: "detached" });
    },
    remembered() {
      const folder = project.path("../editor/User/globalStorage/helve.helve/workspaces");
      return readdirSync(folder, { recursive: true })
        .filter((name) => name.endsWith(".json"))
        .map((name) => readFileSync(join(folder, name), "utf8"))
        .join();
    },
    /** The ids of the `helve acp` processes that this editor has started. */
    agents() {
      const rows = execFileSync("ps", ["-eo", "pid=,pgid=,args="], { encoding: "utf8" }).trim().split("\n");
      const own = rows.map((row) => row.trim().split(/\s+/)).filter(([, group]) => Number(group) === server.pid);
      return own
        .filter(([, , program, command]) => program.endsWith("/helve") && command === "acp")
        .map(([id]) => Number(id));
    },
    async open(query = { folder: project.path().replace(/\/$/, "") }) {
      const window = new Window(await context.newPage());
      await window.page.goto(`${address}?${new URLSearchParams(query)}`);
      await window.showPanel();
      return window;
    },
    async close() {
      await browser.close();
      end();
      await exited;
      project.remove();
    },
  };
}
