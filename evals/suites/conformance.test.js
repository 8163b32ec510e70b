// The official conformance scenarios that apply to a tools-only server, and the Inspector's strict listing.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { serve, token } from "./helve.js";

const scenarios = {
  "2025-11-25": [
    "server-initialize",
    "ping",
    "tools-list",
    "dns-rebinding-protection",
    "server-session-lifecycle",
    "server-sse-multiple-streams",
  ],
  "2026-07-28": [
    "tools-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
    "http-header-validation",
    "server-stateless",
    "caching",
  ],
};

function run(site, program, ...args) {
  const path = join(import.meta.dirname, "node_modules/.bin", program);
  const { status, stdout, stderr } = spawnSync(path, args, { cwd: site.folder, env: site.env, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

for (const [revision, names] of Object.entries(scenarios)) {
  for (const name of names) {
    test(`conformance ${revision}: ${name}`, async (t) => {
      // The suite cannot send a token.
      const site = await serve(t, "--no-auth");
      const excused = join(import.meta.dirname, "inapplicable-checks.yml");
      const flags = ["--url", site.url, "--spec-version", revision, "--scenario", name, "--expected-failures", excused];
      const [summary] = run(site, "conformance", "server", ...flags).match(/Passed: [1-9].*/);
      t.diagnostic(summary);
    });
  }
}

for (const era of ["legacy", "modern"]) {
  test(`Inspector, ${era}: the strict listing finds every schema portable`, async (t) => {
    const site = await serve(t);
    const flags = ["--method", "tools/list", "--strict", "--format", "json", "--protocol-era", era];
    const listing = run(site, "mcp-inspector", "--cli", site.url, ...flags, "--header", `Authorization: Bearer ${token}`);
    const { result, ...findings } = JSON.parse(listing);
    assert.ok(result.tools.some((tool) => tool.name === "edit_file"));
    assert.deepEqual(findings, {});
  });
}
