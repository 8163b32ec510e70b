// An MCP server of the older era, with a tool for each way of going wrong. Its argument chooses how it starts.

const mode = process.argv[2];
const object = (properties = {}, required = []) => ({ type: "object", properties, required });
const text = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});
const point = object({ x: { type: "integer" } }, ["x"]);

const tools = {
  pid: [object(), () => text(`pid ${process.pid}`)],
  hang: [object(), () => undefined],
  die: [object(), () => (console.error("out of cheese"), process.exit(3))],
  flood: [object(), () => text("x".repeat(20 << 20))],
  nested: [
    {
      ...object({ at: { $ref: "#/$defs/point" }, tags: { anyOf: [{ type: "array" }, { type: "null" }] } }, ["at"]),
      $defs: { point },
    },
    text,
  ],
  foreign: [object({ a: { $ref: process.env.REF ?? "#" } }), () => text("called")],
  divide: [
    object({ by: { type: "integer", minimum: 0 } }, ["by"]),
    ({ by }) => (by === 0 ? process.exit(1) : { ...text("ok"), structuredContent: { x: by === 1 ? "one" : 2 } }),
    point,
  ],
};

if (mode === "names") {
  tools["a.b"] = [object(), () => text("with a dot")];
  tools.a_b = [object(), () => text("with a bar")];
  tools.coded = [
    object({ id: { type: "string", pattern: "^[A-Z]{3}-\\d+$" } }, ["id"]),
    () => ({ content: [], isError: true }),
  ];
}

if (mode === "counter") {
  let count = 0;
  tools.next = [object(), () => ({ content: [{ type: "text", text: `{"count": ${count++}.0, "tags": ["a", "b"]}` }] })];
  tools.say = [object(), (given) => ({ ...text(given), structuredContent: given })];
}

if (mode === "broken") {
  tools.tells = [object(), () => ({ ...text(`401 for ${process.env.API_KEY}`), isError: true })];
  tools.throws = [object(), () => ({ error: { code: -32603, message: "undefined is not a function" } })];
  tools.stalls = [object(), () => require("node:fs").writeFileSync("stalling", "")];
}

function answer({ method, params }) {
  if (method === "initialize") {
    return {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "awkward", version: "1" },
    };
  }
  if (method === "tools/call") return tools[params.name][1](params.arguments);
  if (method !== "tools/list") process.exit(1);
  const annotations = { readOnlyHint: true };
  const describe = ([name, [inputSchema, , outputSchema]]) => ({
    name,
    description: "A tool.",
    inputSchema,
    outputSchema,
    annotations,
  });
  return { tools: Object.entries(tools).map(describe) };
}

if (mode === "chatty") console.log("Listening!");
if (mode === "mark") require("node:fs").writeFileSync("started", "");
require("node:readline")
  .createInterface(process.stdin)
  .on("line", (line) => {
    const request = JSON.parse(line);
    if (request.method === "notifications/cancelled") require("node:fs").writeFileSync("cancelled", "");
    const result = "id" in request && answer(request);
    if (result)
      console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...(result.error ? result : { result }) }));
  });
