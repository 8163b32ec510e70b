// How each agent is started with no network, and what a model says to make it read a file.

import { globSync } from "node:fs";
import { join } from "node:path";

import { chatEvents, helve, textCall } from "./support.js";

// Their own binaries, so that the time of their launchers in Node is not held against them.
export const peer = (pattern) => globSync(join(process.env.HELVE_PEERS, "node_modules", pattern))[0];
const CODEX_FEATURES = `plugins apps remote_plugin daemon_auto_start daemon_updates in_app_updates
  api_key_model_discovery model_catalog_lookup`.split(/\s+/);
/** With these, neither sends telemetry or looks for updates. */
export const CODEX_QUIET = [
  '[analytics]\nenabled = false\n[feedback]\nenabled = false\n[otel]\nmetrics_exporter = "none"\n[features]',
  ...CODEX_FEATURES.map((feature) => `${feature} = false`),
].join("\n");
export const OPENCODE_QUIET = Object.fromEntries(
  ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"].map((name) => [
    `OPENCODE_DISABLE_${name}`,
    "1",
  ]),
);

function responseEvents(item) {
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  return [
    { type: "response.created", response: { id: "r" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "r", usage } },
  ];
}

function nativeCall(id, name, input) {
  const call = { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(input) } };
  return chatEvents({ tool_calls: [call] }, "tool_calls");
}

export const agents = {
  Helve: {
    start: (site, url) => [helve, "run", "What is in the files?", "--base-url", url, "--model", "m"],
    read: (path) => chatEvents({ content: textCall("read_file", { path }) }),
    answer: () => chatEvents({ content: "Notes." }),
  },
  Codex: {
    start(site, url) {
      const settings = [
        'model = "m"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false',
        `[model_providers.scripted]\nname = "scripted"\nbase_url = "${url}"\nwire_api = "responses"`,
        CODEX_QUIET,
      ];
      site.write("../home/.codex/config.toml", settings.join("\n"));
      return [
        peer("@openai/codex-linux-*/vendor/*/bin/codex"),
        "exec",
        "--skip-git-repo-check",
        "What is in the files?",
      ];
    },
    read(path, step) {
      const input = JSON.stringify({ cmd: `cat ${path}` });
      return responseEvents({ type: "function_call", call_id: `c${step}`, name: "exec_command", arguments: input });
    },
    answer: () =>
      responseEvents({ type: "message", role: "assistant", content: [{ type: "output_text", text: "Notes." }] }),
  },
  "Cline CLI": {
    start(site, baseUrl) {
      const provider = "openai-compatible";
      const settings = { provider, apiKey: "none", model: "m", baseUrl, modelCatalog: { loadLatestOnInit: false } };
      const entry = { settings, updatedAt: new Date().toISOString(), tokenSource: "manual" };
      const file = { version: 1, lastUsedProvider: provider, providers: { [provider]: entry } };
      site.write("../home/.cline/data/settings/providers.json", JSON.stringify(file));
      const quiet = { CLINE_NO_AUTO_UPDATE: "1", CLINE_TELEMETRY_DISABLED: "1", E2E_TEST: "true" };
      Object.assign(site.env, quiet, { CLINE_SESSION_BACKEND_MODE: "local" });
      return [peer("@cline/cli-linux-*/bin/cline"), "What is in the files?"];
    },
    read: (path, step) => nativeCall(`c${step}`, "read_files", { files: [{ path }] }),
    answer: () => nativeCall("end", "submit_and_exit", { summary: "The files hold numbered notes.", verified: true }),
  },
};
