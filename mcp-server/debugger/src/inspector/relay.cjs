// Gives Helve Node's inspector over stdin and stdout, a message on each line. Unlike --inspect, it opens no port that
// other programs could use. This file runs three times: as the launcher, before the program, and as a thread in it.

const { ChildProcess, spawnSync } = require("node:child_process");
const { writeSync } = require("node:fs");
const inspector = require("node:inspector");
const { syncBuiltinESMExports } = require("node:module");
const { Socket } = require("node:net");
const { createInterface } = require("node:readline");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");

const { describe, fileOf } = require("./scripts.cjs");

const [REQUESTS, REPLIES] = workerData?.helvePipes ?? JSON.parse(process.env.HELVE_PIPES ?? "[3, 4]");

/** @param {number} fd @param {object} message */
function send(fd, message) {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let sent = 0; sent < bytes.length;) sent += writeSync(fd, bytes, sent);
}

function launch() {
  const stdio = ["ignore", 2, 2, 0, 1];
  const { HELVE_PROGRAM_VARIABLES: pairs, ...inherited } = process.env;
  const wanted = Object.entries({ ...inherited, ...Object.fromEntries(JSON.parse(pairs)) });
  const env = Object.fromEntries(wanted.filter(([, value]) => value !== null));
  const words = ["--require", __filename, ...process.argv.slice(2)];
  const { status, signal } = spawnSync(process.execPath, words, { stdio, env });
  if (signal) writeSync(2, `[It was ended by ${signal}.]\n`);
  send(1, { method: "Helve.exited", params: { status } });
}

/** vitest cannot run a test in its own process, so the first one that it forks is debugged in its place. */
function followFork() {
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    if (!Array.isArray(options.stdio) || !options.stdio.includes("ipc")) return spawn.call(this, options);
    ChildProcess.prototype.spawn = spawn;
    const { args, stdio, envPairs } = options;
    return spawn.call(this, {
      ...options,
      args: [args[0], "--require", __filename, ...args.slice(1)],
      stdio: [...stdio, REQUESTS, REPLIES],
      envPairs: [...envPairs, `HELVE_PIPES=[${stdio.length}, ${stdio.length + 1}]`],
    });
  };
}

function holdProgram() {
  // Programs ask this to learn whether they are being debugged. Only then does vitest give source maps.
  inspector.url = () => "ws://helve.invalid";
  syncBuiltinESMExports();
  // Tells Helve that an exception which seemed to be caught is ending the program.
  process.on("uncaughtExceptionMonitor", function helveSeesCrash(error) {
    debugger; // eslint-disable-line no-debugger
    return error;
  });
  const helveGate = new Int32Array(new SharedArrayBuffer(4));
  const workerData = { helveGate, helvePipes: [REQUESTS, REPLIES] };
  const thread = new Worker(__filename, { workerData, execArgv: [] });
  thread.unref();
  const waitForHelve = () => {
    Atomics.wait(helveGate, 0, 0);
    Atomics.store(helveGate, 0, 0);
  };
  waitForHelve();

  // Only a session on this thread hears of a script before it runs. Helve then places its breakpoints in it, and those
  // requests are handled as soon as this thread runs on.
  const session = new inspector.Session();
  session.connect();
  session.post("Debugger.enable");
  session.post("Debugger.setSkipAllPauses", { skip: true });
  session.post("Debugger.setBlackboxPatterns", { patterns: ["."] });
  session.on("Debugger.scriptParsed", ({ params: script }) => {
    // A runner that transforms a library gives it an inline map.
    const isPlainLibrary = script.url.includes("/node_modules/") && !script.sourceMapURL?.startsWith("data:");
    if (!fileOf(script.url) || isPlainLibrary) return;
    let params;
    session.post("Debugger.getScriptSource", script, (_, result) => (params = describe(script, result?.scriptSource)));
    if (!params) return;
    thread.postMessage({ method: "Helve.held", params });
    waitForHelve();
  });
}

/** @param {Int32Array} gate */
function relay(gate) {
  const session = new inspector.Session();
  session.connectToMainThread();
  session.on("inspectorNotification", (notification) => {
    // An inline map may be very long.
    delete notification.params?.sourceMapURL;
    send(REPLIES, notification);
  });
  parentPort.on("message", (message) => send(REPLIES, message));
  const requests = createInterface({ input: new Socket({ fd: REQUESTS, writable: false }) });
  requests.on("close", () => process.kill(process.pid, "SIGKILL"));
  requests.on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method !== "Helve.run")
      return session.post(method, params, (error, result) => send(REPLIES, { id, result, error: error?.message }));
    send(REPLIES, { id, result: {} });
    Atomics.store(gate, 0, 1);
    Atomics.notify(gate, 0);
  });
}

function beforeProgram() {
  const { HELVE_FOLLOWS_FORK: followsFork } = process.env;
  // Otherwise each process that the program forks would do this too.
  process.execArgv.splice(0, 2);
  delete process.env.HELVE_FOLLOWS_FORK;
  delete process.env.HELVE_PIPES;
  return followsFork ? followFork() : holdProgram();
}

if (workerData?.helveGate) relay(workerData.helveGate);
else if (require.main === module) launch();
else if (isMainThread) beforeProgram();
