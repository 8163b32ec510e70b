// The official Python client. MCP_PYTHON is a Python that has it.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { binary, serve, workspace } from "./helve.js";

const python = process.env.MCP_PYTHON;

for (const transport of ["HTTP", "stdio"]) {
  test(`Python client over ${transport}: lists, edits and reads a file`, { skip: !python }, async (t) => {
    const site = transport === "HTTP" ? await serve(t, "--no-auth", "--allow", "writes") : workspace(t);
    const target = site.url ? [site.url] : [binary, "mcp", "--stdio", "--allow", "writes"];
    const script = join(import.meta.dirname, "python_client.py");
    const { stdout } = await promisify(execFile)(python, [script, ...target], { cwd: site.root, env: site.env });
    const { tools, results } = JSON.parse(stdout);
    assert.ok(tools.includes("edit_file"));
    assert.equal(site.tide(), "high\r\nslack\r\n");
    assert.deepEqual(results[0].content, [{ type: "text", text: "high\nslack\n" }]);
    assert.equal(results[1].isError, true);
  });
}
