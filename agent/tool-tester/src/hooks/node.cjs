// Records each exception of a server that is under test, since the SDK keeps only its message. See exceptions.rs.

const { appendFileSync } = require("node:fs");
const { Session } = require("node:inspector");

const FAULTS = ["TypeError", "ReferenceError"];
const ABOUT_VALUES = ["RangeError", "SyntaxError", "URIError"];
const SDK = /@modelcontextprotocol\/(sdk|server|core)\//;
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

const urlOf = (frame) => urls.get(frame?.location.scriptId) ?? "";
const codeBefore = ({ functionLocation, location }) => between(functionLocation, location);
const isAtThrow = ({ location }) => linesOf(location)[location.lineNumber].startsWith("throw", location.columnNumber);

function isInTry(frame) {
  const count = (word) => codeBefore(frame).split(word).length;
  return !SDK.test(urlOf(frame)) && count(/\btry\s*\{/) > count(/\}\s*(?:catch|finally)\b/);
}

function kindOf({ className }, frames) {
  const [top, caller] = frames;
  if (urlOf(top).startsWith("node:")) return "other";
  if (isAtThrow(top)) {
    if (["McpError", "ProtocolError"].includes(className)) return "refusal";
    const isTool = SDK.test(urlOf(caller)) && !SDK.test(urlOf(top));
    return isTool && !BRANCHING.test(codeBefore(top)) ? "fault" : "other";
  }
  if (FAULTS.includes(className)) return "fault";
  if (!ABOUT_VALUES.includes(className)) return "other";
  return frames.slice(0, 2).some(isInTry) ? "refusal" : "value";
}

function record({ params: { data, callFrames } }) {
  if (!data || callFrames.length === 0) return;
  const [top] = callFrames;
  const reading = { objectId: data.objectId, functionDeclaration: "function () { return `${this.message}`; }" };
  const message = data.objectId ? ask("Runtime.callFunctionOn", reading).result.value : String(data.value);
  // No message matches every result, so only the server's own code may throw without one.
  if (!message && /^node:|node_modules/.test(urlOf(top))) return;
  const isOwn = (line) => !/^\s+at /.test(line) || !(SDK.test(line) || /\bnode:/.test(line));
  const traceback = (data.description ?? message).split("\n").filter(isOwn).join("\n");
  const before = isAtThrow(top) ? codeBefore(top).slice(-1000) : undefined;
  appendFileSync(file, `${JSON.stringify({ kind: kindOf(data, callFrames), message, traceback, before })}\n`);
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
