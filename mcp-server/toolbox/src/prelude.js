// Runs before a saved tool. It gives the functions by which the engine calls the tool, and gives the tool its `tools`.

(bridge, log) => {
  const { parse, stringify } = JSON;
  const show = (value) => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return stringify(value);
    } catch {
      return String(value);
    }
  };
  const print = (...values) => log(values.map(show).join(" "));
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };

  const toolNamed = (tool) =>
    async function (args = {}) {
      if (args?.constructor !== Object) throw new TypeError(`${tool} takes one object of arguments`);
      const answer = parse(bridge(stringify({ Call: { tool, arguments: args } })));
      if ("Err" in answer) throw new Error(`${tool}: ${answer.Err}`);
      return answer.Ok;
    };
  // With a `then`, it would pass for a promise.
  const tools = new Proxy(
    {},
    { get: (_, name) => (typeof name === "string" && name !== "then" ? toolNamed(name) : undefined) },
  );

  return {
    async describe({ description, inputSchema, tests, default: run }) {
      if (typeof run !== "function") throw "It has no `export default async function (input, tools)`";
      return stringify({ description, inputSchema, tests });
    },
    async run(exports, input) {
      return stringify((await exports.default(parse(input), tools)) ?? null) ?? "null";
    },
  };
};
