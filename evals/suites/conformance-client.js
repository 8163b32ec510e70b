// What the conformance suite runs as its client: the commands that a user would type, against the address it gives.

import { spawnSync } from "node:child_process";
import { join } from "node:path";

const url = process.argv.at(-1);
const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: given, HELVE_BIN: binary } = process.env;
const context = JSON.parse(given ?? "{}");
const env = { ...process.env, BROWSER: join(import.meta.dirname, "browser.js") };
if (context.client_secret) env.HELVE_CLIENT_SECRET = context.client_secret;
const clientId =
  scenario === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : context.client_id;
let loginsLeft = 3;

/** Logs in whenever Helve says to, as often as a person might. */
function helve(...words) {
  const { stdout, stderr } = spawnSync(binary, words, { env, encoding: "utf8" });
  console.error(`helve ${words.join(" ")}\n${stdout}${stderr}`);
  const advice = /helve servers login s(?: --scope '?([^'`]+)'?)?`/.exec(stdout + stderr);
  if (!advice || words[1] === "login" || loginsLeft-- <= 0) return stdout;
  helve(
    "servers",
    "login",
    "s",
    ...(advice[1] ? ["--scope", advice[1]] : []),
    ...(clientId ? ["--client-id", clientId] : []),
  );
  return helve(...words);
}

helve("servers", "add", "s", "--url", url);
const tools = JSON.parse(helve("tools", "list", "--json", "--server", "s") || "[]");
const samples = {
  add_numbers: { a: 2, b: 3 },
  json_schema_echo: { schema: tools.find(({ name }) => name !== "json_schema_echo")?.inputSchema },
};
for (const { name, arguments: input } of context.toolCalls ?? tools) {
  helve("tools", "call", name, JSON.stringify(input ?? samples[name] ?? {}), "--server", "s", "--allow", "commands");
}
if (scenario === "auth/authorization-server-migration") helve("tools", "list", "--server", "s");
