// A server on the version of the TypeScript SDK that its argument names. A tool whose description starts with "Bug"
// has one.

import { z } from "zod";

const modules =
  process.argv[2] === "1"
    ? ["@modelcontextprotocol/sdk/server/mcp.js", "@modelcontextprotocol/sdk/server/stdio.js"]
    : ["@modelcontextprotocol/server", "@modelcontextprotocol/server/stdio"];
const [{ McpServer }, { StdioServerTransport }] = await Promise.all(modules.map((name) => import(name)));

const server = new McpServer({ name: "planted", version: "1" });
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const structured = (value) => ({ ...text(JSON.stringify(value)), structuredContent: value });
const refuse = (reason) => ({ ...text(reason), isError: true });

function tool(name, description, input, handler, output) {
  const schemas = { inputSchema: z.object(input), outputSchema: output && z.object(output) };
  server.registerTool(name, { description, ...schemas, annotations: { readOnlyHint: true } }, handler);
}

const numbers = z.array(z.number());
const stock = { tea: 3, rice: 8 };

tool("sync", "Bug: it always throws.", { folder: z.string() }, async () => {
  throw new Error("not implemented");
});
tool("price", "Bug: one choice is not in the table.", { plan: z.enum(["free", "team", "school"]) }, ({ plan }) =>
  text({ free: { cents: 0 }, team: { cents: 900 } }[plan].cents),
);
tool(
  "area",
  "Bug: one choice throws.",
  { shape: z.enum(["square", "circle"]), size: z.number() },
  ({ shape, size }) => {
    if (shape === "square") return text(size * size);
    throw new Error("unreachable");
  },
);
tool("slug", "Bug: the optional argument is needed.", { title: z.string(), prefix: z.string().optional() }, (input) =>
  text(input.prefix.toLowerCase() + input.title),
);
tool("sum", "Bug: an empty list.", { numbers }, async ({ numbers }) => text(numbers.reduce((a, b) => a + b)));
tool(
  "average",
  "Bug: an empty list gives NaN, which breaks its outputSchema.",
  { numbers },
  ({ numbers }) => structured({ average: numbers.reduce((a, b) => a + b, 0) / numbers.length }),
  { average: z.number() },
);
tool("size", "Bug: it gives no structured result.", { word: z.string() }, ({ word }) => text(word.length), {
  size: z.number(),
});
tool("rule", "Bug: a negative width.", { width: z.number().int().max(80) }, ({ width }) => text("-".repeat(width)));
tool("first_word", "Bug: a text with no word.", { line: z.string() }, ({ line }) => text(line.match(/\w+/)[0]));
tool("owner", "Bug: null is allowed.", { user: z.object({ name: z.string() }).nullable() }, ({ user }) =>
  text(user.name),
);
tool("depth", "Bug: endless recursion below zero.", { n: z.number().int().min(-9).max(9) }, function depth({ n }) {
  return n === 0 ? text("flat") : depth({ n: n - 1 });
});
tool("shelf", "Bug: its own handler hides a crash.", { index: z.number().int() }, ({ index }) => {
  try {
    return text(["tea", "rice", "oil", "salt", "jam"][index].toUpperCase());
  } catch (error) {
    return refuse(`Failed: ${error.message}`);
  }
});
tool("save", "Bug: it returns nothing.", { line: z.string() }, () => undefined);
tool("wave", "Bug: one choice throws, beside a text.", { to: z.string(), hand: z.enum(["left", "right"]) }, (input) => {
  if (input.hand === "left") throw new Error("oops");
  return text(input.to);
});
tool("count", "Bug: its result is one too small, which no schema shows.", { numbers }, ({ numbers }) =>
  text(numbers.length - 1),
);

tool("echo", "Repeats.", { line: z.string() }, ({ line }) => text(line));
tool("in_stock", "Throws for an item that it does not know.", { item: z.string().default("tea") }, ({ item }) => {
  if (!Object.hasOwn(stock, item)) throw new Error(`There is no item ${item}`);
  return text(stock[item]);
});
tool("least", "Refuses an empty list.", { numbers }, ({ numbers }) =>
  numbers.length > 0 ? text(Math.min(...numbers)) : refuse("Give at least one number."),
);
tool("factorial", "Throws a RangeError on purpose.", { n: z.number().int() }, ({ n }) => {
  if (n < 0 || n > 20) throw new RangeError("n must be from 0 to 20");
  return text(Array.from({ length: n }, (_, index) => index + 1).reduce((a, b) => a * b, 1));
});
tool("invite", "Needs formats.", { to: z.email(), link: z.url(), at: z.iso.datetime(), id: z.uuid() }, ({ to }) =>
  text(to),
);
tool("red", "Needs a pattern.", { colour: z.string().regex(/^#[0-9a-f]{6}$/) }, ({ colour }) =>
  text(parseInt(colour.slice(1, 3), 16)),
);
tool("find", "Needs one of two arguments.", { id: z.number().optional(), name: z.string().optional() }, (input) => {
  if (input.id === undefined && input.name === undefined) throw new Error("Give an id or a name.");
  return text("nobody");
});
tool(
  "note",
  "Only one choice looks an id up.",
  { action: z.enum(["add", "get"]), id: z.string() },
  ({ action, id }) => {
    if (action === "get" && !Object.hasOwn(stock, id)) throw new Error("No such note");
    return text("queued");
  },
);
tool(
  "measure",
  "Takes a union.",
  {
    shape: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("circle"), radius: z.number().positive() }),
      z.object({ kind: z.literal("box"), sides: z.array(z.number()).length(2) }),
    ]),
  },
  ({ shape }) => structured({ size: shape.kind === "circle" ? shape.radius : shape.sides[0] }),
  { size: z.number() },
);
tool("is_json", "Catches its own exception.", { source: z.string() }, ({ source }) => {
  try {
    return text(JSON.parse(source) !== undefined);
  } catch {
    return text(false);
  }
});
tool("big", "Returns what the language says of a value.", { n: z.number() }, ({ n }) => {
  try {
    return text(BigInt(n));
  } catch (error) {
    return refuse(error.message);
  }
});
tool("top", "Takes its default for a bad value.", { limit: z.number().int().min(1).max(9).catch(5) }, ({ limit }) =>
  text(limit),
);
tool("sheet", "Needs two patterns.", { file: z.string().startsWith("ab").endsWith(".csv") }, ({ file }) => text(file));
tool("round", "Takes a multiple.", { minutes: z.number().multipleOf(15).min(15) }, ({ minutes }) => text(minutes / 15));

await server.connect(new StdioServerTransport());
