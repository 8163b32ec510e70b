// The built page that is committed for the binary.

import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { BUILT, buildPage, hasDrifted } from "../tools/page.js";

test("the committed page is what its source builds", async () => {
  const files = await buildPage();
  const drifted = [...files].filter(([name, bytes]) => hasDrifted(name, bytes)).map(([name]) => name);
  assert.deepEqual(drifted, [], "Run scripts/generate.");
  assert.equal(readdirSync(BUILT).length, files.size);
});

test("all that the chat needs is at most 250 KB", () => {
  const needed = readdirSync(BUILT).filter((name) => !/^(editor|licenses|icon-)/.test(name));
  const bytes = needed.reduce((sum, name) => sum + statSync(join(BUILT, name)).size, 0);
  assert.ok(bytes <= 250_000, `${bytes} bytes`);
});
