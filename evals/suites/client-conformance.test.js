// Helve as an MCP client, in the official client and OAuth scenarios, with a real keychain.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { binary, succeeds, workspace } from "./helve.js";

const auth = (names) => names.split(" ").map((name) => `auth/${name}`);
const scenarios = {
  "2025-03-26": auth("2025-03-26-oauth-metadata-backcompat 2025-03-26-oauth-endpoint-fallback"),
  "2025-11-25": [
    ...["initialize", "tools_call", "sse-retry", "json-schema-2020-12-preservation"],
    ...auth("metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd pre-registration"),
    ...auth("scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined scope-step-up"),
    ...auth("scope-retry-limit token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none"),
  ],
  "2026-07-28": [
    ...["tools_call", "request-metadata", "http-standard-headers", "http-custom-headers", "http-invalid-tool-headers"],
    ...["json-schema-ref-no-deref"],
    ...auth("metadata-default scope-step-up resource-mismatch offline-access-scope offline-access-not-supported"),
    ...auth("authorization-server-migration iss-supported iss-not-advertised iss-supported-missing iss-wrong-issuer"),
    ...auth("iss-unexpected iss-normalized metadata-issuer-mismatch"),
  ],
};
const WITH_KEYCHAIN = 'printf password | gnome-keyring-daemon --unlock --components=secrets >/dev/null; exec "$@"';
const hasKeychain = succeeds("gnome-keyring-daemon", "--version") && succeeds("dbus-run-session", "--version");

for (const [revision, names] of Object.entries(scenarios)) {
  for (const name of names) {
    const skip = name.startsWith("auth/") && !hasKeychain && "it needs gnome-keyring";
    test(`client conformance ${revision}: ${name}`, { skip }, (t) => {
      const site = workspace(t);
      const client = `node ${join(import.meta.dirname, "conformance-client.js")}`;
      const suite = join(import.meta.dirname, "node_modules/.bin/conformance");
      const words = [suite, "client", "--command", client, "--spec-version", revision, "--scenario", name];
      if (name.startsWith("auth/")) words.unshift("dbus-run-session", "--", "sh", "-c", WITH_KEYCHAIN, "sh");
      const env = { ...site.env, HELVE_BIN: binary, XDG_RUNTIME_DIR: site.folder };
      const { status, stdout, stderr } = spawnSync(words[0], words.slice(1), { cwd: site.root, env, encoding: "utf8" });
      assert.equal(status, 0, stdout + stderr);
      t.diagnostic((stdout + stderr).match(/Passed: [1-9].*/)[0]);
    });
  }
}
