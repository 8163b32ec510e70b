// Tries to break the real binary. HELVE_STRESS=full runs each at its full size, which takes some minutes.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { chatEvents, endpoint, helve, memoryMib, seeded, service, site, textCall } from "../speed/support.js";

const isFull = process.env.HELVE_STRESS === "full";
const [KILLS, CLIENTS, CALLS] = isFull ? [1000, 64, 100_000] : [40, 64, 1920];
const MIB = 1 << 20;

const run = (place, ...words) => spawnSync(helve, words, { ...place, encoding: "utf8" });
const filesIn = (folder) => readdirSync(folder, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());

test(`kill -9 at ${KILLS} moments leaves every file whole, no temporary file, and every conversation readable`, async (t) => {
  const version = (mark) => `${mark}\n${"the same line of text\n".repeat(2000)}${mark}\n`;
  const names = ["a.txt", "b.txt", "deep/c.txt"];
  const place = site(Object.fromEntries(names.map((name) => [name, version("v0")])));
  const markOf = (name) => readFileSync(join(place.cwd, name), "utf8").split("\n", 1)[0];
  const random = seeded(10);
  let [marks, onRequest, caught] = [0, () => {}, { writes: 0, undos: 0, leftovers: 0 }];
  const model = await service(() => {
    onRequest();
    const edit = (path) =>
      textCall("edit_file", { path, old_text: markOf(path), new_text: `v${++marks}`, replace_all: true });
    return chatEvents({ content: `Changing them.\n${names.map(edit).join("\n")}` });
  });
  t.after(model.close);
  const agent = ["run", "Go", "--base-url", model.url, "--model", "m", "--allow", "writes", "--max-steps"];
  const leftovers = () => [...filesIn(place.cwd), ...filesIn(place.home)].filter(({ name }) => /tmp/.test(name));

  // The least of three, since after one slow sample most kills would come too late.
  const timeOf = async (...words) => {
    let least = Infinity;
    for (let sample = 0; sample < 3; sample++) {
      const started = performance.now();
      await once(spawn(helve, words, { ...place, stdio: "ignore" }), "exit");
      least = Math.min(least, performance.now() - started);
    }
    return least;
  };
  const [turnMs, undoMs] = [await timeOf(...agent, "1"), await timeOf("undo")];
  for (let kill = 0; kill < KILLS; kill++) {
    const isUndo = kill % 4 === 3;
    const marksBefore = names.map(markOf);
    const child = spawn(helve, isUndo ? ["undo", "--force"] : [...agent, "50"], { ...place, stdio: "ignore" });
    const exited = once(child, "exit");
    if (!isUndo) await Promise.race([exited, new Promise((asked) => (onRequest = asked))]);
    await sleep(random() * (isUndo ? undoMs : turnMs));
    child.kill("SIGKILL");
    if ((await exited)[1] === "SIGKILL") caught[isUndo ? "undos" : "writes"]++;
    caught.leftovers += Math.sign(leftovers().length);

    const listed = run(place, "history", "list", "--json");
    assert.deepEqual(leftovers(), []);
    assert.equal(filesIn(place.cwd).length, names.length);
    for (const name of names) assert.equal(readFileSync(join(place.cwd, name), "utf8"), version(markOf(name)));
    const conversations = JSON.parse(listed.stdout);
    assert(conversations.every(({ problem }) => !problem));
    if (isUndo) continue;

    // The other turns are only opened, which leaves something for the undos.
    const isRewound = kill % 4 === 0;
    const opened = run(place, "run", isRewound ? "/rewind 1" : "/rewind", "--resume", conversations[0].id);
    assert.equal(opened.status, 0, opened.stderr);
    if (isRewound) assert.deepEqual(names.map(markOf), marksBefore);
  }
  assert(caught.writes > KILLS / 2);
  t.diagnostic(
    `killed in ${caught.writes} turns and ${caught.undos} undos; ${caught.leftovers} left something to sweep`,
  );
});

const canMount = spawnSync("unshare", ["--map-root-user", "--mount", "true"]).status === 0;
const FAILING_DISKS = {
  "a full workspace": [
    "mount -t tmpfs -o size=64k none $PWD; cd $PWD; echo old >a.txt; cat /dev/zero >fill || true",
    /space/i,
  ],
  "a full data folder": ["mount -t tmpfs -o size=64k none $HOME; cat /dev/zero >$HOME/fill || true", /space/i],
  "a read-only workspace": ["mount --bind -o ro $PWD $PWD; cd $PWD", /read-only/i],
};
for (const [name, [prepare, cause]] of Object.entries(FAILING_DISKS)) {
  test(`${name} gives a clear error and loses nothing`, { skip: !canMount && "it needs user namespaces" }, () => {
    const script = `${prepare}; "$@" || echo "status $?"; cat a.txt; ls -A | grep -v fill`;
    const write = [helve, "tools", "call", "write_file", '{"path": "a.txt", "content": "new"}', "--allow", "writes"];
    const words = ["--map-root-user", "--mount", "sh", "-ec", script, "sh", ...write];
    const { stdout } = spawnSync("unshare", words, { ...site({ "a.txt": "old\n" }), encoding: "utf8" });
    assert.match(stdout, cause);
    assert.match(stdout, /\nstatus 1\nold\na.txt\n$/);
  });
}

async function post(url, body, headers = {}, agent = undefined) {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const sending = request(url, { method: "POST", agent, headers: { ...usual, ...headers } });
  const [response] = await once(sending.on("error", () => {}).end(body), "response");
  return { status: response.statusCode, session: response.headers["mcp-session-id"], body: await text(response) };
}

const message = (method, params, id = 1) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const initialize = message("initialize", {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "s", version: "1" },
});

/** Returns a function that calls a tool, in a session or else statelessly. */
async function client(url, hasSession) {
  const agent = new Agent({ keepAlive: true });
  const version = hasSession ? "2025-11-25" : "2026-07-28";
  const headers = { "mcp-protocol-version": version };
  if (hasSession) {
    headers["mcp-session-id"] = (await post(url, initialize, {}, agent)).session;
    await post(url, JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" }), headers, agent);
  }
  const meta = { "io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {} };
  let id = 1;
  return async (name, input) => {
    const body = message("tools/call", { name, arguments: input, _meta: hasSession ? undefined : meta }, ++id);
    const reply = await post(url, body, { ...headers, "mcp-method": "tools/call", "mcp-name": name }, agent);
    const { result, error } = JSON.parse(/^(?:data: )?(\{.*)$/m.exec(reply.body)[1]);
    return { isError: result?.isError ?? Boolean(error), text: result?.content[0].text ?? error.message };
  };
}

test(`${CLIENTS} clients make ${CALLS} mixed calls with no lost update, in flat memory`, async (t) => {
  const slots = Array.from({ length: CLIENTS }, (_, n) => n);
  const place = site({ "shared.txt": slots.map((n) => `<${n}: 0>\n`).join(""), "a.txt": "tide\n".repeat(800) });
  const { child, url } = await endpoint(place, ["--allow", "writes"]);
  t.after(() => child.kill());
  const [memory, each, started] = [[], Math.ceil(CALLS / CLIENTS), performance.now()];
  let made = 0;
  const work = async (n) => {
    const [call, random] = [await client(url, n % 2 === 0), seeded(n + 1000)];
    let count = 0;
    for (let step = 0; step < each; step++) {
      const edit = () =>
        call("edit_file", { path: "shared.txt", old_text: `<${n}: ${count}>`, new_text: `<${n}: ${++count}>` });
      const reads = [
        () => call("read_file", { path: "a.txt" }),
        () => call("read_file", { path: "shared.txt" }),
        () => call("list_files", {}),
        () => call("search", { pattern: `<${n}:` }),
      ];
      const result = await (random() < 0.05 ? edit() : reads[Math.floor(random() * reads.length)]());
      assert(!result.isError, result.text);
      if (++made % Math.floor(CALLS / 5) === 0) memory.push(Math.round(memoryMib(child.pid, "VmRSS")));
    }
    return `<${n}: ${count}>\n`;
  };
  const expected = (await Promise.all(slots.map(work))).join("");
  assert.equal(readFileSync(join(place.cwd, "shared.txt"), "utf8"), expected);
  t.diagnostic(`${Math.round((performance.now() - started) / 1000)} s; MiB after each fifth: ${memory.join(", ")}`);
  if (isFull) assert(memory[4] < memory[1] * 1.25);
});

test("each limit refuses under a memory cap, and ten times the usual size works", async (t) => {
  const lines = (count, mark = "") =>
    Array.from({ length: count }, (_, n) => `line ${n}${mark} of a source file\n`).join("");
  const place = site({ "huge/line.txt": "x".repeat(80 * MIB), "big.txt": lines(20_000) });
  const { child, url } = await endpoint(
    place,
    ["--allow", "writes,commands", "--pending-after", "0.2"],
    // This counts the untouched stacks of threads too, and a busy machine makes Tokio start up to 512 of 2 MiB each.
    ["prlimit", `--data=${2048 * MIB}`],
  );
  t.after(() => child.kill());
  const call = await client(url, false);
  const timed = async (name, work) => {
    const started = performance.now();
    const result = await work();
    t.diagnostic(
      `${name}: ${Math.round(performance.now() - started)} ms, peak ${Math.round(memoryMib(child.pid))} MiB`,
    );
    return result;
  };
  const says = async (name, pattern, ...words) => assert.match((await timed(name, () => call(...words))).text, pattern);

  await says("editing 20,000 lines", /Edited/, "edit_file", {
    path: "big.txt",
    old_text: "line 19999 ",
    new_text: "end ",
  });
  await says("replacing all 20,000", /Replaced/, "write_file", { path: "big.txt", content: lines(20_000, "!") });
  await says("a pattern", /pattern/, "search", { pattern: "a".repeat(10_001) });
  await says("a compiled pattern", /limit|large/, "search", { pattern: "(\\w{999}){999}" });
  await says("a line", /1 file.*(read|search)/s, "search", { pattern: "y", path: "huge" });
  await says("a file to write", /16 MiB/, "write_file", { path: "new.txt", content: "x".repeat(17 * MIB) });
  const deep = message("tools/list", {}).replace("{}", "[".repeat(1e6) + "]".repeat(1e6));
  assert((await timed("JSON depth", () => post(url, deep))).status >= 400);
  // One byte too many. With more unread, closing the socket would reset it before the status could be read.
  // It gets a connection of its own, which no later request can find half closed.
  const body = await timed("a request body", () => post(url, "x".repeat(32 * MIB + 1), {}, false));
  assert.equal(body.status, 413);
  const sleeps = () => Array.from({ length: 65 }, (_, n) => call("run_command", { command: `sleep 20 # ${n}` }));
  const pending = await timed("pending calls", () => Promise.all(sleeps()));
  assert.equal(pending.filter(({ text }) => /already pending/.test(text)).length, 1);
  const opening = async () => {
    for (let sessions = 0; sessions <= 2000; sessions++)
      if ((await post(url, initialize)).status === 503) return sessions;
  };
  assert.equal(await timed("sessions", opening), 1000);
  assert.match((await call("list_files", {})).text, /big.txt/);
  assert(memoryMib(child.pid) < 512);

  const model = await service(() =>
    Array.from({ length: 9 }, () => chatEvents({ content: "word ".repeat(MIB / 5) })[0]),
  );
  t.after(model.close);
  const words = [
    `--data=${768 * MIB}`,
    helve,
    "run",
    "Hi",
    "--base-url",
    model.url,
    "--model",
    "m",
    "--token-budget",
    "0",
  ];
  const agent = spawn("prlimit", words, { ...place, stdio: ["ignore", "ignore", "pipe"] });
  assert.match(await timed("a reply", () => text(agent.stderr)), /8 MiB/);
});
