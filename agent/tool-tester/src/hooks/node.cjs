// Records each exception of a server that is under test, since the SDK keeps only its message. See exceptions.rs.

const { appendFileSync } = require("node:fs");
const { Session } = require("node:inspector");

const FAULTS = ["TypeError", "ReferenceError"];
const ABOUT_VALUES = ["RangeError", "SyntaxError", "URIError"];
const BRANCHING = /\b(if|for|while|switch|catch|return)\b|&&|\|\||\?/;

const file = process.env.HELVE_EXCEPTIONS;
const session = new Session();
const urls = new Map();
const sources = new Map();

/** A session on its own thread answers at once. */
function ask(method, params) {
  let answer;
  session.post(method, params, (_, result) => (answer = result));
  return answer;
}

function linesOf({ scriptId }) {
  if (!sources.has(scriptId))
    sources.set(scriptId, ask("Debugger.getScriptSource", { scriptId }).scriptSource.split("\n"));
  return sources.get(scriptId);
}

function between(start, end) {
  const lines = linesOf(end).slice(start.lineNumber, end.lineNumber + 1);
  lines.push(lines.pop().slice(0, end.columnNumber));
  return lines.join("\n").slice(start.columnNumber);
}

function kindOf({ className }, [{ location, functionLocation }, caller]) {
  const isThrown = linesOf(location)[location.lineNumber].startsWith("throw", location.columnNumber);
  if (urls.get(location.scriptId)?.startsWith("node:")) return "other";
  if (!isThrown) return FAULTS.includes(className) ? "fault" : ABOUT_VALUES.includes(className) ? "value" : "other";
  if (["McpError", "ProtocolError"].includes(className)) return "refusal";
  const isInSdk = (at) => /@modelcontextprotocol\/(sdk|server|core)\//.test(urls.get(at?.scriptId) ?? "");
  const isTool = isInSdk(caller?.location) && !isInSdk(location);
  return isTool && !BRANCHING.test(between(functionLocation, location)) ? "fault" : "other";
}

function record({ params: { data, callFrames } }) {
  if (!data || callFrames.length === 0) return;
  const reading = { objectId: data.objectId, functionDeclaration: "function () { return `${this.message}`; }" };
  const message = data.objectId ? ask("Runtime.callFunctionOn", reading)?.result.value : String(data.value);
  if (!message) return;
  const isOwn = (line) => !/^\s+at .*(\bnode:|@modelcontextprotocol\/(sdk|server|core)\/)/.test(line);
  const traceback = (data.description ?? message).split("\n").filter(isOwn).join("\n");
  appendFileSync(file, `${JSON.stringify({ kind: kindOf(data, callFrames), message, traceback })}\n`);
}

// npm and npx only start the server, and throw much while they do.
if (!/[\\/]np[mx](-cli\.js)?$/.test(process.argv[1] ?? "")) {
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
  session.on("Debugger.paused", (event) => {
    try {
      record(event);
    } catch {
      // The server must run as it would without this file.
    }
  });
  ask("Debugger.enable");
  ask("Debugger.setPauseOnExceptions", { state: "all" });
  appendFileSync(file, "\n");
}
