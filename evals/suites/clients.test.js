// The official TypeScript clients: SDK 1, which keeps a session, and SDK 2 on the stateless revision.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import * as sdk2 from "@modelcontextprotocol/client";
import * as sdk2Stdio from "@modelcontextprotocol/client/stdio";
import * as sdk1 from "@modelcontextprotocol/sdk/client/index.js";
import * as sdk1Stdio from "@modelcontextprotocol/sdk/client/stdio.js";
import * as sdk1Http from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { binary, serve, token, workspace } from "./helve.js";

const eras = {
  session: { ...sdk1, ...sdk1Http, ...sdk1Stdio, elicitation: ElicitRequestSchema, options: {} },
  stateless: {
    ...sdk2,
    ...sdk2Stdio,
    elicitation: "elicitation/create",
    options: { versionNegotiation: { mode: { pin: "2026-07-28" } } },
  },
};

const edit = { name: "edit_file", arguments: { path: "tide.txt", old_text: "low\n", new_text: "high\nebb\n" } };
const [before, after] = ["low\r\nslack\r\n", "high\r\nebb\r\nslack\r\n"];

async function connect(t, era, transportName, flags, onElicit) {
  const site = transportName === "HTTP" ? await serve(t, ...flags) : workspace(t);
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  const transport = site.url
    ? new era.StreamableHTTPClientTransport(new URL(site.url), { requestInit })
    : new era.StdioClientTransport({ command: binary, args: ["mcp", "--stdio", ...flags], cwd: site.root, env: site.env });
  const capabilities = onElicit ? { elicitation: { form: {} } } : {};
  const client = new era.Client({ name: "test", version: "1" }, { ...era.options, capabilities });
  if (onElicit) client.setRequestHandler(era.elicitation, onElicit);
  await client.connect(transport);
  t.after(() => client.close());
  return { client, site };
}

for (const [eraName, era] of Object.entries(eras)) {
  for (const transport of ["HTTP", "stdio"]) {
    test(`${eraName} client over ${transport}: lists, edits and reads a file`, async (t) => {
      const { client, site } = await connect(t, era, transport, ["--allow", "writes"]);
      assert.ok((await client.listTools()).tools.some((tool) => tool.name === "edit_file"));
      assert.equal((await client.callTool(edit)).isError, false);
      assert.equal(site.tide(), after);
      const read = await client.callTool({ name: "read_file", arguments: { path: "tide.txt" } });
      assert.deepEqual(read.content, [{ type: "text", text: "high\nebb\nslack\n" }]);
    });

    test(`${eraName} client over ${transport}: decides by elicitation`, async (t) => {
      const answers = [
        { action: "decline" },
        { action: "cancel" },
        { action: "accept", content: { reject_because: "Too early." } },
        { action: "accept", content: {} },
      ];
      const shown = [];
      const { client, site } = await connect(t, era, transport, ["--elicit"], ({ params }) => {
        shown.push(params.message);
        return answers.shift();
      });
      for (const expected of [/rejected/, /rejected/, /Too early\./]) {
        assert.match((await client.callTool(edit)).content[0].text, expected);
        assert.equal(site.tide(), before);
      }
      assert.equal((await client.callTool(edit)).isError, false);
      assert.equal(site.tide(), after);
      assert.match(shown[0], /^Edit tide\.txt\?.*\n-low\n\+high\n\+ebb\n/s);
    });
  }

  test(`${eraName} client: is not asked unless the user turned that on`, async (t) => {
    const { client, site } = await connect(t, era, "HTTP", [], () => ({ action: "accept", content: {} }));
    assert.match((await client.callTool(edit)).content[0].text, /--elicit/);
    assert.equal(site.tide(), before);
  });
}

test("session client: a slow answer comes after pending, and still writes", async (t) => {
  const answer = Promise.withResolvers();
  const flags = ["--elicit", "--pending-after", "0.5"];
  const { client, site } = await connect(t, eras.session, "HTTP", flags, () => answer.promise);
  const [, handle] = (await client.callTool(edit)).content[0].text.match(/pending.*handle "(.+)"/);
  answer.resolve({ action: "accept", content: {} });
  let text = "pending";
  while (text.includes("pending")) text = (await client.callTool({ name: "wait", arguments: { handle } })).content[0].text;
  assert.match(text, /^Edited tide.txt/);
  assert.equal(site.tide(), after);
});

test("session client: its form is taken back when the proposal expires", async (t) => {
  const takenBack = Promise.withResolvers();
  let forms = 0;
  const { client, site } = await connect(t, eras.session, "stdio", ["--elicit", "--expire-after", "1"], async (_, { signal }) => {
    // This SDK ignores the cancellation of request 0, so the first form is only there to use up that id.
    if (forms++ === 0) return { action: "decline" };
    if (!signal.aborted) await once(signal, "abort");
    takenBack.resolve();
    return { action: "accept", content: {} };
  });
  await client.callTool(edit);
  assert.match((await client.callTool(edit)).content[0].text, /expired/);
  await takenBack.promise;
  assert.equal(site.tide(), before);
});
