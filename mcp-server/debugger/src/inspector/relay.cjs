// Gives Helve Node's inspector over stdin and stdout, a message on each line. Unlike --inspect, it opens no port that
// other programs could use. This file runs three times: as the launcher, before the program, and as a thread in it.

const { spawnSync } = require("node:child_process");
const { writeSync } = require("node:fs");
const { Session } = require("node:inspector");
const { Socket } = require("node:net");
const { createInterface } = require("node:readline");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

const [REQUESTS, REPLIES] = [3, 4];

/** @param {number} fd @param {object} message */
function send(fd, message) {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let sent = 0; sent < bytes.length;) sent += writeSync(fd, bytes, sent);
}

function launch() {
  const stdio = ["ignore", 2, 2, 0, 1];
  const { HELVE_PROGRAM_VARIABLES: pairs, ...inherited } = process.env;
  const env = { ...inherited, ...Object.fromEntries(JSON.parse(pairs)) };
  const words = ["--require", __filename, ...process.argv.slice(2)];
  const { status, signal } = spawnSync(process.execPath, words, { stdio, env });
  if (signal) writeSync(2, `[It was ended by ${signal}.]\n`);
  send(1, { method: "Helve.exited", params: { status } });
}

function holdProgram() {
  // Otherwise each process that the program forks would load this too.
  process.execArgv.splice(0, 2);
  // Tells Helve that an exception which seemed to be caught is ending the program.
  process.on("uncaughtExceptionMonitor", function helveSeesCrash(error) {
    debugger; // eslint-disable-line no-debugger
    return error;
  });
  const helveGate = new Int32Array(new SharedArrayBuffer(4));
  new Worker(__filename, { workerData: { helveGate }, execArgv: [] }).unref();
  Atomics.wait(helveGate, 0, 0);
}

/** @param {Int32Array} gate */
function relay(gate) {
  const session = new Session();
  session.connectToMainThread();
  session.on("inspectorNotification", (notification) => send(REPLIES, notification));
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

if (workerData?.helveGate) relay(workerData.helveGate);
else if (require.main === module) launch();
else if (isMainThread) holdProgram();
